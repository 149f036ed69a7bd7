/* SPDX-License-Identifier: GPL-2.0 */
/* What one pass over a recording gathers about its SPE trace, for the verdicts in spe.c. */
#pragma once

#include "check/spe/markers.h"
#include "check/spe/order.h"
#include "check/spe/slices.h"
#include "perfdata/walk.h"

/* Of one AUX record, so many are held against time slices. */
#define MAX_USER_RECORDS 262144

/* In attr.config. */
#define CONFIG_TS_ENABLE (UINT64_C(1) << 0)
#define CONFIG_PCT_ENABLE (UINT64_C(1) << 2)

/* What the SPE events of a recording ask for. */
struct spe_config {
	uint64_t all, any; /* the config bits that every event has set, and that any has */
	uint64_t least_period;
};

/* What a live case adds to the pass. Zeroed, it is nothing. */
struct spe_knowledge {
	const struct spe_phases *phases;
	/* For a claim of the case's own: these see each record of the file, and of the trace. */
	record_fn *record;
	void (*sample)(void *context, const struct spe_sample *sample);
	void *context;
};

/* For one that wants to know more of the timestamps than a verdict says. */
struct spe_listener {
	void (*records)(void *context, int32_t cpu, const struct aux_piece *piece,
			const struct spe_record *records, size_t count);
	slice_limit_fn *limit; /* comes after the records of its AUX record; may be NULL */
	void *context;
};

struct spe_stats {
	const struct recording *recording;
	struct spe_knowledge knowledge;
	const struct spe_listener *listener; /* or NULL */
	struct spe_markers *markers;	     /* if the phases are known */
	struct aux_coverage coverage;	     /* once finished */
	struct spe_totals totals;
	uint64_t bad_bytes; /* where the kernel vouched for whole records */
	struct cpus bad_cpus;
	uint64_t bytes, uncovered_records, kernel_records;
	uint64_t aux_records, truncated, partial, collisions, snapshot_aux_records, snapshot_wraps,
		auxtraces;

	uint64_t with_timestamp, zeros, bracketed;
	struct spe_order order;

	struct timing *by_aux;			/* AUX records alone */
	struct slice_check by_slices;		/* those, and the schedule */
	uint64_t with_context, without_context; /* EL0 records */
	uint64_t past_user_records;		/* of those, the ones beyond the limit */
	bool sees_kernel_threads;		/* so its tids are those of the first namespace */
	bool has_other_clock;

	struct spe_pass *pass;
};

struct spe_config spe_config(const struct recording *recording);
struct spe_stats *spe_stats_new(const struct recording *recording,
				const struct spe_knowledge *knowledge);
void spe_stats_listen(struct spe_stats *stats, const struct spe_listener *listener);
void spe_stats_record(void *context, const struct record *record);
void spe_stats_trace(void *context, const struct aux_piece *piece);
/* Completes the totals. */
void spe_stats_finish(struct spe_stats *stats, const struct aux_coverage *coverage);
void spe_stats_free(void *context);
