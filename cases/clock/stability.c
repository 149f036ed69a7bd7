// SPDX-License-Identifier: GPL-2.0
/*
 * The page's parameters at the start still convert correctly at the end. perf writes them into a
 * recording once, so a later drift or step is an error in every trace.
 */
#include "cases/clock/timestamps.h"

#define ROUNDS 32

static int record(struct evidence *out, const struct plan *plan, struct error *error)
{
	return record_timestamps(out, plan, ROUNDS,
				 plan->duration_ns ? plan->duration_ns : NS_PER_S, error);
}

static void judge(struct evidence *in, struct result *result)
{
	judge_timestamps(in, "time from the mmap page's initial values", true, result);
}

CASE(clock_stability) = {
	.name = "clock-stability",
	.claim = "one conversion holds for a whole run, with no drift or step",
	.needs = NEED_TIME_ZERO,
	.record = record,
	.judge = judge,
};
