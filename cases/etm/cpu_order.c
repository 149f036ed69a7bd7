// SPDX-License-Identifier: GPL-2.0
/* Whatever their clock, ETM timestamps put the trace of different CPUs in its true order. */
#include "cases/etm/traced.h"

static void judge(struct evidence *in, struct result *result)
{
	judge_traced(in, etm_judge_cpu_order, result);
}

CASE(etm_cpu_order) = {
	.name = "etm-cpu-order",
	.claim = "ETM timestamps give the order of trace across CPUs",
	.needs = TRACED_NEEDS | NEED_TWO_CPUS,
	.reproduce = TRACED_REPRODUCE,
	.wrong_output = TRACED_WRONG_OUTPUT,
	.witnesses = etm_witnesses,
	.variant = &(const struct traced_shape){ .two_cpus = true },
	.record = record_traced,
	.judge = judge,
};
