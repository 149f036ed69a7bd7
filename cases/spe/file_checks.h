/* What analyze finds wrong in any SPE recording counts in every live case too. */
#pragma once

#include "analyze/analyze.h"
#include "judge/evidence.h"

enum file_checks {
	CHECK_TRACE,	      /* spe-decode and spe-order: it is whole, and in order */
	CHECK_TRACE_AND_TIME, /* spe-alignment too, for a case whose claim is about time */
};

typedef void spe_judge_fn(struct evidence *in, const struct analysis *analysis,
			  struct result *result);

/*
 * Calls the case's own judge with the analysis of its perf.data. Unless that judge finds a failure
 * itself, a failure or an anomaly of those checks becomes the result.
 */
void judge_with_file_checks(struct evidence *in, spe_judge_fn *judge, enum file_checks checks,
			    struct result *result);
