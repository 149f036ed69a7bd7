/* The defects of an ETM timestamp source, and the groups of CPUs that verdicts speak of. */
#pragma once

#include "base/units.h"
#include "check/etm/stats.h"

#define SOURCE_SUSPECTS (SUSPECT_HARDWARE | SUSPECT_FIRMWARE | SUSPECT_KERNEL)
#define TRACE_SUSPECTS (SUSPECT_HARDWARE | SUSPECT_KERNEL)
#define MIN_STAMPS 8

/* Some of the CPUs, and their totals. */
struct etm_group {
	size_t count;
	struct cpus cpus;
	struct etm_tally sum;
};

typedef bool etm_tally_test(const struct etm_survey *survey, const struct etm_tally *tally);

/* Those that pass the test. */
struct etm_group etm_gather(const struct etm_survey *survey, etm_tally_test *test);
bool etm_has_trace(const struct etm_survey *survey, const struct etm_tally *tally);
bool etm_owes_stamps(const struct etm_survey *survey, const struct etm_tally *tally);
/* A live case ran its workload there. */
bool etm_is_required(const struct etm_survey *survey, const struct etm_tally *tally);
/* Enough stamps, and nothing wrong with them. */
bool etm_is_sound(const struct etm_survey *survey, const struct etm_tally *tally);
/* Fails the result for zero, missing, stuck or backwards stamps, which void every use of them. */
bool etm_source_fails(const struct etm_survey *survey, struct result *result);
