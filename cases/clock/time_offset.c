// SPDX-License-Identifier: GPL-2.0
/* Enabled time computed from the mmap page agrees with read(). */
#include "cases/clock/readings.h"

CASE(clock_time_offset) = {
	.name = "clock-time-offset",
	.claim = "time_offset extends time_enabled to the present",
	.needs = NEED_USER_TIME,
	.variant = &(const struct reading_conditions){ 0 },
	.record = record_readings,
	.judge = judge_enabled,
};

CASE(clock_time_offset_sleep) = {
	.name = "clock-time-offset-sleep",
	.claim = "time_offset extends time_enabled after the task has slept",
	.needs = NEED_USER_TIME,
	.variant = &(const struct reading_conditions){ .sleeps = true },
	.record = record_readings,
	.judge = judge_enabled,
};

CASE(clock_time_offset_multiplex) = {
	.name = "clock-time-offset-multiplex",
	.claim = "time_offset extends time_enabled of events that wait for a PMU counter",
	.needs = NEED_USER_TIME | NEED_CYCLES,
	.variant = &(const struct reading_conditions){ .sleeps = true, .multiplexed = true },
	.record = record_readings,
	.judge = judge_enabled,
};
