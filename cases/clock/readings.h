/* SPDX-License-Identifier: GPL-2.0 */
/* An event's enabled and running time from its mmap page, between two read()s of it. */
#pragma once

#include "api/case.h"

enum event_owner {
	OWNER_TASK,
	OWNER_CPU,
	OWNER_CGROUP,
	OWNER_FAMILY, /* the task, and a child that sleeps: the page leaves out children's time */
};

/* A case's variant. */
struct reading_conditions {
	enum event_owner owner;
	bool sleeps;	  /* before each reading, which stops a task's enabled time */
	bool multiplexed; /* more cycles events than counters, in place of one software event */
};

struct reading_row {
	int64_t cpu;
	uint64_t ticks;
	uint64_t page_enabled_ns, page_running_ns;
	uint64_t first_enabled_ns, first_running_ns, second_enabled_ns, second_running_ns;
	uint64_t time_offset, time_mult, time_shift, time_cycles;
};

extern const struct table_type reading_table;

int record_readings(struct evidence *out, const struct plan *plan, struct error *error);
void judge_enabled(struct evidence *in, struct result *result);
void judge_running(struct evidence *in, struct result *result);
