// SPDX-License-Identifier: GPL-2.0
/* A child that exits passes on all its time_enabled, also of an event that was not running. */
#include "cases/stat/program_case.h"

static bool is_triggered(const struct program_state *state, const struct op *op)
{
	for_each_event(e) {
		const struct event_state *event = &state->events[e];

		if (op_ends_task(op) && event->is_open && event->was_inherited &&
		    event->has_instance[op->target] && may_be_enabled(event) &&
		    (event->is_multiplexed ||
		     (event->attr.cpu && event->attr.cpu != state->tasks[op->target].cpu)))
			return true;
	}
	return false;
}

/* The event that is not inherited keeps the kernel from swapping the two contexts. */
PROGRAM_CASE(
	exit_while_inactive, "exit-while-inactive",
	"time_enabled includes a child that worked on another CPU than the event's, and exited",
	NEED_TWO_CPUS, is_triggered,
	{ OP_OPEN, .event = 1, .cpu = SECOND_CPU, .flags = FLAG_INHERIT }, { OP_OPEN, .event = 2 },
	{ OP_FORK, .target = 1 }, { OP_READ, .event = 1 }, { LONG_WORK, .task = 1 },
	{ LONG_WORK, .task = 1 }, { OP_EXIT, .target = 1 }, { OP_READ, .event = 1 });
