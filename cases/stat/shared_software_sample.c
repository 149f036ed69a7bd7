// SPDX-License-Identifier: GPL-2.0
/* When two events sample one software event, each one's samples carry its own id. */
#include "cases/stat/program_case.h"

static bool is_triggered(const struct program_state *state, const struct op *op)
{
	if (op->type != OP_OPEN || !op->amount ||
	    (op->kind != KIND_PAGE_FAULTS && op->kind != KIND_CONTEXT_SWITCHES))
		return false;
	for_each_event(e)
		if (state->events[e].is_open && state->events[e].attr.kind == op->kind &&
		    state->events[e].period)
			return true;
	return false;
}

PROGRAM_CASE(shared_software_sample, "shared-software-sample",
	     "two events that sample the same page faults each get samples with their own id", 0,
	     is_triggered, { OP_OPEN, .event = 1, .flags = FLAG_MMAP, .amount = 1 },
	     { OP_OPEN, .event = 2, .flags = FLAG_MMAP, .amount = 1 }, { USUAL_WORK },
	     { OP_READ, .event = 1 }, { OP_READ, .event = 2 });
