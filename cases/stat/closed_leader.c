// SPDX-License-Identifier: GPL-2.0
/* A sibling whose disabled leader is closed counts from then on, and gains no time from before. */
#include "cases/stat/program_case.h"

static bool is_triggered(const struct program_state *state, const struct op *op)
{
	const struct event_state *closed = &state->events[op->event];

	for_each_event(e)
		if (op->type == OP_CLOSE && e != op->event && state->events[e].is_open &&
		    state->events[e].leader == op->event && may_be_disabled(closed) &&
		    may_be_enabled(&state->events[e]))
			return true;
	return false;
}

PROGRAM_CASE(
	closed_leader, "closed-leader",
	"a sibling's time_enabled leaves out the time for which its closed leader was disabled", 0,
	is_triggered, { OP_OPEN, .event = 1, .flags = FLAG_DISABLED },
	{ OP_OPEN, .event = 2, .leader = 1 }, { USUAL_WORK }, { OP_CLOSE, .event = 1 },
	{ USUAL_WORK }, { OP_READ, .event = 2 });
