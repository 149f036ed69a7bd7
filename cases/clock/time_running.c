// SPDX-License-Identifier: GPL-2.0
/* Running time computed from the mmap page agrees with read(). */
#include "cases/clock/readings.h"

CASE(clock_time_running_sleep) = {
	.name = "clock-time-running-sleep",
	.claim = "time_offset extends time_running after the task has slept",
	.needs = NEED_USER_TIME,
	.variant = &(const struct reading_conditions){ .sleeps = true },
	.record = record_readings,
	.judge = judge_running,
};

CASE(clock_time_running_multiplex) = {
	.name = "clock-time-running-multiplex",
	.claim = "time_running on the page is right for events on and off a PMU counter",
	.needs = NEED_USER_TIME | NEED_CYCLES,
	.variant = &(const struct reading_conditions){ .sleeps = true, .multiplexed = true },
	.record = record_readings,
	.judge = judge_running,
};
