// SPDX-License-Identifier: GPL-2.0
/* The mmap page agrees with read() for events that are not simply the task's own. */
#include "cases/clock/readings.h"
#include "cases/stat/program_case.h"

static void judge(struct evidence *in, struct result *result)
{
	judge_enabled(in, result);
	if (result->status != STATUS_PASS)
		return;
	result_reset(result);
	judge_running(in, result);
}

#define PAGE_CASE(id, suffix, what, needed, whose)                                                 \
	CASE(id) = {                                                                               \
		.name = "stat-page-" suffix,                                                       \
		.claim = "time_enabled and time_running from the mmap page of " what               \
			 " agree with read()",                                                     \
		.needs = NEED_USER_TIME | (needed),                                                \
		.variant = &(const struct reading_conditions){ .sleeps = true, .owner = (whose) }, \
		.record = record_readings,                                                         \
		.judge = judge,                                                                    \
	}

PAGE_CASE(stat_page_cpu_wide, "cpu-wide", "a CPU's event", NEED_SYSTEM_WIDE, OWNER_CPU);
PAGE_CASE(stat_page_cgroup, "cgroup", "a cgroup's event", NEEDS_OF_CGROUP, OWNER_CGROUP);
PAGE_CASE(stat_page_inherited, "inherited", "an inherited event", 0, OWNER_FAMILY);
