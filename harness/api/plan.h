/* SPDX-License-Identifier: GPL-2.0 */
/* What the user and the machine decide about a recording. */
#pragma once

#include "base/cpus.h"

/* Where a runner has put the perf that it sent, for a board with none of its own. */
#define SENT_PERF_VARIABLE "PERFPROOF_SENT_PERF"

struct plan {
	struct cpus cpus;      /* online, inside our cpuset, and in --cpus; never empty */
	uint64_t seed;	       /* differs for each case and each repeat */
	int64_t duration_ns;   /* 0: as short as gives a verdict. Else spread the work over this */
	const char *perf;      /* the perf under test */
	const char *spe_terms; /* or NULL */
	bool intrusive;
	bool trace_named;      /* the user asked for CoreSight cases by name */
	bool in_pid_namespace; /* a case may ask that perf record run in a new one, which takes root
				*/
	const void *variant;   /* the case's own */
};
