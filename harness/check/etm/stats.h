/* SPDX-License-Identifier: GPL-2.0 */
/* What one pass over a recording gathers about its CoreSight trace, for the verdicts in etm.h. */
#pragma once

#include <stdio.h>

#include "check/etm/curve.h"
#include "check/etm/gaps.h"
#include "check/time/order.h"
#include "check/time/timing.h"
#include "decode/etm.h"
#include "perfdata/aux.h"

/* What a live case knows beyond the file. Zeroed, it is nothing. */
struct etm_knowledge {
	const struct cpus *cpus;	 /* the workload ran on each of these */
	const struct cpus *virtual_cpus; /* where sysfs gave ts_source 1 */
	/* Gives the times between which the CPU ran the code at this address, if it ran it once. */
	bool (*bracket)(const void *context, int32_t cpu, uint64_t address, uint64_t *after_ns,
			uint64_t *before_ns);
	/* For a claim of the case's own: it sees each packet. The CPU is -1 if it is not known. */
	void (*packet)(void *context, int32_t cpu, const struct etm_packet *packet);
	void *context;
	const struct time_conv *page; /* as the mmap page had it */
	uint64_t untraced_rounds;     /* of the workload to a CPU that left no trace, and where */
	const struct cpus *untraced_cpus;
	uint64_t began_ns, ended_ns; /* its first and its last marker */
};

struct etm_cpu_stats {
	int32_t cpu; /* -1 for raw trace whose CPU the recording does not give */
	uint64_t packets, branches, bad_packets, overflows;
	uint64_t timestamps, zeros;
	uint64_t followed; /* timestamps that were held against their neighbours */
	uint64_t aux_records, zero_aux_records; /* with any timestamp, and with a zero */
	uint64_t backwards, worst_backwards_ticks;
	uint64_t stuck;		    /* repeats beyond what one tick can hold */
	uint64_t first_ticks;	    /* the first timestamp that is not zero */
	bool varies;		    /* some other timestamp differs from that */
	uint64_t first_ns, last_ns; /* of the AUX records; 0 if they have no times */
	struct etm_gaps gaps;
	struct etm_curve curve;
};

struct etm_stats {
	const struct recording *recording;
	struct etm_knowledge knowledge;
	struct etm_info info;
	char *trouble; /* why the trace cannot be decoded, or NULL */

	/* One for each unit of the info, and a last for the unknown CPU. */
	struct etm_cpu_stats *per_cpu;
	size_t per_cpu_count;
	uint64_t promised_bytes, bytes, truncated_aux_records;
	uint64_t unexplained_bad_packets; /* where an AUX record vouches for the bytes */
	struct cpus bad_cpus;
	uint64_t
		outer_timestamps; /* from before a live workload's first marker or after its last */
	uint64_t unknown_timestamps;  /* zeros at the start of trace, which count nowhere else */
	struct aux_coverage coverage; /* once finished */
	bool has_other_clock;
	struct violation first_zeros[DETAIL_VIOLATIONS];
	size_t first_zero_count;
	struct timing *timing;		    /* of the CPUs whose time is the virtual counter */
	const struct order_findings *order; /* once finished */

	struct etm_pass *pass;
};

struct etm_stats *etm_stats_new(const struct recording *recording, int64_t bound_ns,
				const struct etm_knowledge *knowledge);
void etm_stats_record(void *context, const struct record *record);
void etm_stats_trace(void *context, const struct aux_piece *piece);
void etm_stats_finish(struct etm_stats *stats, const struct aux_coverage *coverage);
void etm_stats_free(void *context);
/* Whether alignment is owed on a CPU; for -1, on all of them. */
bool etm_is_virtual(const struct etm_stats *stats, int32_t cpu);
