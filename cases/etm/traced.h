/* SPDX-License-Identifier: GPL-2.0 */
/* What the etm-* cases share: `perf record -e cs_etm/timestamp=1/` of the hopping workload. */
#pragma once

#include "api/case.h"
#include "check/etm/etm.h"

#define TRACED_NEEDS (NEED_ETM | NEED_PERF_TOOL)
#define TRACED_REPRODUCE                                                          \
	"perf record -e cs_etm/timestamp=1/ -e page-faults/period=1/u -T -- ls\n" \
	"perf report -D | grep -E 'I_TIMESTAMP|PERF_RECORD_(AUX|ITRACE_START|SAMPLE)'"

/* A case's variant: what its claim needs of the trace units. */
struct traced_needs {
	bool virtual_counter, two_cpus;
};

extern const struct witness etm_witnesses[];

int record_traced(struct evidence *out, const struct plan *plan, struct error *error);
void judge_traced(struct evidence *in, etm_verdict_fn *verdict, struct result *result);
