/* What one pass over a recording gathers about its SPE trace, for the verdicts in spe.c. */
#pragma once

#include "analyze/spe_turns.h"
#include "trace/aux.h"
#include "trace/spe.h"

/*
 * SPE and the kernel read one counter, but one of them may see an update first. The architecture's
 * slowest counter is updated once a microsecond; this also covers the rounding of the conversion.
 */
#define COUNTER_STEP_NS NS_PER_US
/* At 256 operations a sample, no core writes this many records within one such step. */
#define STUCK_RECORDS 256

struct spe_survey {
	const struct recording *recording;
	struct spe_totals totals;
	uint64_t bad_bytes; /* where the kernel vouched for whole records */
	struct cpus bad_cpus;
	uint64_t bytes, uncovered_records, kernel_records;
	uint64_t windows, truncated, partial, collisions, snapshot_windows, snapshot_wraps,
		auxtraces;

	uint64_t stamped, unstamped, zeros, bracketed;
	uint64_t advances, backwards, longest_repeat;
	struct cpus unstamped_cpus, zero_cpus, backwards_cpus, stuck_cpus;
	struct {
		int32_t cpu;
		uint64_t earlier_ticks, from_ticks, to_ticks; /* three stamps in a row */
	} worst_backwards;
	uint64_t spikes; /* steps back from one lone late stamp */
	struct violation first_backwards[DETAIL_VIOLATIONS];

	struct timing *by_windows;		/* AUX windows alone */
	struct turn_check by_turns;		/* those, and the schedule */
	uint64_t with_context, without_context; /* EL0 records */
	bool sees_kernel_threads;		/* so its tids are those of the first namespace */
	bool has_other_clock;

	struct spe_pass *pass;
};

struct spe_survey *spe_survey_new(const struct recording *recording);
void spe_survey_record(struct spe_survey *survey, const struct record *record);
void spe_survey_trace(struct spe_survey *survey, const struct aux_piece *piece);
/* Completes the totals. */
void spe_survey_finish(struct spe_survey *survey);
void spe_survey_free(struct spe_survey *survey);
