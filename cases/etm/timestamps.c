// SPDX-License-Identifier: GPL-2.0
/* On every CPU, ETM timestamps are there when asked for, are not zero, advance and never fall. */
#include "cases/etm/traced.h"

static void judge(struct evidence *in, struct result *result)
{
	judge_traced(in, etm_judge_timestamps, result);
}

CASE(etm_timestamps) = {
	.name = "etm-timestamps",
	.claim = "ETM timestamps are present, non-zero, advancing and monotonic",
	.needs = TRACED_NEEDS,
	.reproduce = TRACED_REPRODUCE,
	.wrong_output = TRACED_WRONG_OUTPUT,
	.witnesses = etm_witnesses,
	.variant = &(const struct traced_shape){ 0 },
	.record = record_traced,
	.judge = judge,
};
