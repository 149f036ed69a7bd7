/* SPDX-License-Identifier: GPL-2.0 */
/* Follows each buffer's SPE timestamps from record to record: zeros, repeats and steps back. */
#pragma once

#include "check/time/timing.h"
#include "decode/spe.h"

/*
 * SPE and the kernel read one counter, but one of them may see an update first. The architecture's
 * slowest counter is updated once a microsecond; this also covers the rounding of the conversion.
 */
#define COUNTER_STEP_NS NS_PER_US
#define SAMPLED_ADVANCES 1024

/* Where a batch of records comes from. Both times are open if its AUX record gives no bracket. */
struct spe_source {
	int32_t cpu;
	uint64_t after_ns, before_ns;
};

/* The timestamps of one AUX record. */
struct spe_timestamps {
	uint64_t count, zeros, least, greatest;
	bool is_disordered;
};

/* One buffer. Zeroed, no record has come yet. */
struct spe_sequence {
	struct spe_timestamps timestamps;
	struct spe_record previous;
	uint64_t earlier_ticks; /* before that */
	uint64_t previous_after_ns;
	uint64_t repeats, outside_in_a_row;
	/* The previous timestamp stepped back, and the next tells whether only one was wrong. */
	struct step_back {
		uint64_t earlier_ticks, from_ticks, to_ticks; /* three timestamps in a row */
		uint64_t after_ns, before_ns;		      /* around the last two */
		int64_t allowance_ns;
	} pending;
};

/* Holds the error of each of some timestamps. Zeroed, there are none. */
struct error_span {
	uint64_t count;
	int64_t low_ns, high_ns;
	bool is_open; /* some have no limit */
};

struct spe_order {
	const struct time_conv *conv;
	uint64_t interval; /* operations from one sample to the next, at least; 0 if not known */

	uint64_t without_timestamp, advances, longest_repeat;
	struct cpus cpus_without_timestamp, zero_cpus, backwards_cpus, stuck_cpus, copy_cpus,
		wild_cpus;

	uint64_t backwards;
	uint64_t spikes; /* steps back that one wrong timestamp explains */
	struct error_span backwards_error;
	struct error_span lone_error; /* the same, if each is the only wrong one near it */
	struct step_back worst_backwards;
	struct violation first_backwards[DETAIL_VIOLATIONS];

	/* Timestamps outside their AUX record's bracket; a wild one by more than its length. */
	uint64_t outside, longest_outside;
	struct error_span wild_error;

	uint64_t copies;	   /* records that equal one just before them, timestamp and all */
	uint64_t equal_timestamps; /* other records that have the timestamp of the one before */
	uint64_t close_same_pc;	   /* records a counter step at most after one with the same PC */
	uint64_t sampled_advances[SAMPLED_ADVANCES];
	size_t sampled_count;
};

/* By how much a record may seem to come before the one that it follows. */
static inline int64_t spe_order_allowance_ns(const struct spe_record *record,
					     uint16_t earlier_latency_cycles)
{
	return COUNTER_STEP_NS +
	       ((int64_t)record->latency_cycles + earlier_latency_cycles) * SLOWEST_CYCLE_NS;
}

void spe_order_add(struct spe_order *order, struct spe_sequence *sequence,
		   const struct spe_source *source, const struct spe_record *records, size_t count);
/* The buffer ends here, or goes on with records that may be older. */
void spe_order_break(struct spe_order *order, struct spe_sequence *sequence);
/* How many copies a coarse counter and a tight loop could explain; -1 if they could not at all. */
int64_t spe_order_chance_copies(const struct spe_order *order);
