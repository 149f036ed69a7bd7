/* What one pass over a recording gathers about its SPE trace, for the verdicts in spe.c. */
#pragma once

#include "analyze/spe_order.h"
#include "analyze/spe_turns.h"
#include "trace/aux.h"

/* What the SPE events of a recording ask for. */
struct spe_config {
	uint64_t all, any; /* the config bits that every event has set, and that any has */
	uint64_t least_period;
};

struct spe_survey {
	const struct recording *recording;
	struct spe_totals totals;
	uint64_t bad_bytes; /* where the kernel vouched for whole records */
	struct cpus bad_cpus;
	uint64_t bytes, uncovered_records, kernel_records;
	uint64_t windows, truncated, partial, collisions, snapshot_windows, snapshot_wraps,
		auxtraces;

	uint64_t stamped, zeros, bracketed;
	struct spe_order order;

	struct timing *by_windows;		/* AUX windows alone */
	struct turn_check by_turns;		/* those, and the schedule */
	uint64_t with_context, without_context; /* EL0 records */
	bool sees_kernel_threads;		/* so its tids are those of the first namespace */
	bool has_other_clock;

	struct spe_pass *pass;
};

struct spe_config spe_config(const struct recording *recording);
struct spe_survey *spe_survey_new(const struct recording *recording);
void spe_survey_record(struct spe_survey *survey, const struct record *record);
void spe_survey_trace(struct spe_survey *survey, const struct aux_piece *piece);
/* Completes the totals. */
void spe_survey_finish(struct spe_survey *survey);
void spe_survey_free(struct spe_survey *survey);
