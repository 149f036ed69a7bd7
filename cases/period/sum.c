// SPDX-License-Identifier: GPL-2.0
/* The periods of an event's samples add up to what read() says, at every sample. */

#include "cases/period/sampler.h"

static const struct sampled long_cycles = { "64-bit cycles", SOURCE_COUNTER, PERF_TYPE_HARDWARE,
					    PERF_COUNT_HW_CPU_CYCLES, CONFIG1_LONG };

#define SUM_CASE(id, suffix, what, need, ...)                               \
	static const struct sampler_config config_##id = { __VA_ARGS__ };   \
	CASE(period_sum_##id) = {                                           \
		.name = "period-sum-" suffix,                               \
		.claim = "the sample periods of " what " add up to read()", \
		.needs = (need),                                            \
		.variant = &config_##id,                                    \
		.record = sampler_record,                                   \
		.judge = samples_judge,                                     \
	}

SUM_CASE(cycles, "cycles", "cycles", NEED_CYCLES, &sampled_cycles, .period = USUAL_PERIOD);
SUM_CASE(cycles_64, "cycles-64", "a 64-bit cycle counter", NEED_ARM64 | NEED_CYCLES, &long_cycles,
	 .period = USUAL_PERIOD);
SUM_CASE(cycles_freq, "cycles-freq", "cycles in frequency mode", NEED_CYCLES, &sampled_cycles,
	 .hz = USUAL_HZ, .samples = 64);
SUM_CASE(instructions, "instructions", "instructions", NEED_INSTRUCTIONS, &sampled_instructions,
	 .period = USUAL_PERIOD);
SUM_CASE(instructions_freq, "instructions-freq", "instructions in frequency mode",
	 NEED_INSTRUCTIONS, &sampled_instructions, .hz = USUAL_HZ, .samples = 64);
SUM_CASE(cpu_clock, "cpu-clock", "cpu-clock", 0, &sampled_cpu_clock, .period = USUAL_PERIOD);
SUM_CASE(cpu_clock_freq, "cpu-clock-freq", "cpu-clock in frequency mode", 0, &sampled_cpu_clock,
	 .hz = USUAL_HZ);
SUM_CASE(task_clock, "task-clock", "task-clock", 0, &sampled_task_clock, .period = USUAL_PERIOD);
SUM_CASE(page_faults, "page-faults", "page faults", 0, &sampled_page_faults, .period = 7);
SUM_CASE(page_faults_freq, "page-faults-freq", "page faults in frequency mode", 0,
	 &sampled_page_faults, .hz = 4 * USUAL_HZ);
