// SPDX-License-Identifier: GPL-2.0
/* PERF_EVENT_IOC_RESET also clears what children counted before they exited. */
#include "cases/stat/program_case.h"

static bool is_triggered(const struct program_state *state, const struct op *op)
{
	for_each_event(e)
		if (op->type == OP_RESET && op_reaches(state, op, e) &&
		    state->events[e].has_lost_child)
			return true;
	return false;
}

/* The event that is not inherited keeps the kernel from swapping the two contexts. */
PROGRAM_CASE(reset_after_exit, "reset-after-exit",
	     "PERF_EVENT_IOC_RESET clears the counts of children that have exited", 0, is_triggered,
	     { OP_OPEN, .event = 1, .flags = FLAG_INHERIT }, { OP_OPEN, .event = 2 },
	     { OP_FORK, .target = 1 }, { USUAL_WORK, .task = 1 }, { OP_EXIT, .target = 1 },
	     { OP_RESET, .event = 1 }, { OP_READ, .event = 1 });
