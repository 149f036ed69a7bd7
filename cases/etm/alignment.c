// SPDX-License-Identifier: GPL-2.0
/* Where ts_source is 1, each ETM timestamp lies between the software events around it. */
#include "cases/etm/traced.h"

static void judge(struct evidence *in, struct result *result)
{
	judge_traced(in, etm_judge_alignment, result);
}

CASE(etm_alignment) = {
	.name = "etm-alignment",
	.claim = "ETM timestamps line up with software events",
	.needs = TRACED_NEEDS | NEED_TIME_ZERO,
	.reproduce = TRACED_REPRODUCE,
	.wrong_output = TRACED_WRONG_OUTPUT,
	.witnesses = etm_witnesses,
	.variant = &(const struct traced_shape){ .virtual_counter = true },
	.record = record_traced,
	.judge = judge,
};
