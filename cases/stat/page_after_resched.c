// SPDX-License-Identifier: GPL-2.0
/* An event's mmap page stays right when other events of its task or its CPU are rescheduled. */
#include "cases/stat/program_case.h"

/* Before Linux 6.12 time also stops when an event is enabled, and then cannot be scheduled in. */
static bool may_stop_time(const struct event_state *event)
{
	if (event->attr.scope != SCOPE_TASK)
		return event->attr.flags & FLAG_PINNED;
	return event->was_enabled_by_call && (event->attr.cpu || event->attr.leader);
}

static bool is_triggered(const struct program_state *state, const struct op *op)
{
	bool has_stopped = state->has_had_pinned_fillers ||
			   state->events[state->events[op->event].leader].attr.flags & FLAG_PINNED;

	for_each_event(e)
		has_stopped = has_stopped || (e != op->event && may_stop_time(&state->events[e]));
	return has_stopped && op_reads_page(state, op);
}

/* Before Linux 6.12 each new event of the task stops its time too. */
PROGRAM_CASE(page_after_resched, "page-after-resched",
	     "time_enabled from the mmap page agrees with read() after other events have started",
	     NEED_SYSTEM_WIDE | NEED_CYCLES | NEED_USER_TIME, is_triggered,
	     { OP_OPEN, .event = 1, .flags = FLAG_PINNED | FLAG_MMAP }, { OP_OPEN, .event = 2 },
	     { OP_OPEN, .event = 3 }, { OP_OPEN, .event = 4 }, { OP_OPEN, .event = 5 },
	     { OP_FILL_PMU, .scope = SCOPE_CPU, .cpu = FIRST_CPU, .flags = FLAG_PINNED },
	     { USUAL_WORK }, { OP_READ, .event = 1 });
