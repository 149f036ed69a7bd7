// SPDX-License-Identifier: GPL-2.0
/* A counter value converted with the mmap page falls between the software events around it. */
#include "cases/clock/timestamps.h"

#define ROUNDS 16

static int record(struct evidence *out, const struct plan *plan, struct error *error)
{
	return record_timestamps(out, plan, ROUNDS, plan->duration_ns, error);
}

static void judge(struct evidence *in, struct result *result)
{
	judge_timestamps(in, "time from time_zero", false, result);
}

CASE(clock_time_zero) = {
	.name = "clock-time-zero",
	.claim = "time_zero converts the counter to perf time",
	.needs = NEED_TIME_ZERO,
	.record = record,
	.judge = judge,
};
