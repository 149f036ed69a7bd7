// SPDX-License-Identifier: GPL-2.0
/* With inherit_stat, each event keeps its own count when parent and child swap their contexts. */
#include "cases/stat/program_case.h"

/* A context is swapped only if the child inherited all of it. */
static bool is_swapped(const struct program_state *state, bool has_hardware, bool has_software)
{
	int64_t flags_of_any = 0, flags_of_all = ~0, count = 0;

	for_each_event(e) {
		const struct event_state *event = &state->events[e];

		if (!event->is_open || event->attr.scope != SCOPE_TASK || !event->has_instance[0] ||
		    !(event->on_core_pmu ? has_hardware : has_software))
			continue;
		flags_of_any |= event->attr.flags;
		flags_of_all &= event->attr.flags;
		count++;
	}
	return count > 1 && flags_of_any & FLAG_INHERIT_STAT && flags_of_all & FLAG_INHERIT;
}

/* Before Linux 6.2 a task has one context for hardware events, and another for software events. */
static bool is_triggered(const struct program_state *state, const struct op *op)
{
	return op_starts_task(op) &&
	       (is_swapped(state, true, true) || is_swapped(state, true, false) ||
		is_swapped(state, false, true));
}

/* The child gets the pinned event first, though the parent opened it last. */
PROGRAM_CASE(inherit_stat, "inherit-stat",
	     "with inherit_stat, page-faults and task-clock do not get each other's counts", 0,
	     is_triggered, { OP_OPEN, .event = 1, .flags = FLAG_INHERIT | FLAG_INHERIT_STAT },
	     { OP_OPEN, .event = 2, .kind = KIND_TASK_CLOCK,
	       .flags = FLAG_INHERIT | FLAG_INHERIT_STAT | FLAG_PINNED },
	     { OP_FORK, .target = 1 }, { USUAL_WORK, .task = 1 }, { OP_READ, .event = 1 });
