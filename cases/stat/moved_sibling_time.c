// SPDX-License-Identifier: GPL-2.0
/* A software sibling gains no time when a hardware event joins its group. */
#include "cases/stat/program_case.h"

#define ON_FIRST_CPU .scope = SCOPE_CPU, .cpu = FIRST_CPU

static bool is_triggered(const struct program_state *state, const struct op *op)
{
	for_each_event(e)
		if (op->type == OP_OPEN && kind_is_hardware(op->kind) && e != op->leader &&
		    state->events[e].is_open && state->events[e].leader == op->leader &&
		    !state->events[e].on_core_pmu)
			return true;
	return false;
}

PROGRAM_CASE(moved_sibling_time, "moved-sibling-time",
	     "a software sibling's time_enabled does not jump when cycles joins its group",
	     NEED_CYCLES | NEED_SYSTEM_WIDE, is_triggered,
	     { OP_OPEN, .event = 1, .kind = KIND_CYCLES, ON_FIRST_CPU },
	     { OP_OPEN, .event = 2, ON_FIRST_CPU },
	     { OP_OPEN, .event = 3, .leader = 2, ON_FIRST_CPU }, { USUAL_SLEEP },
	     { OP_OPEN, .event = 4, .leader = 2, .kind = KIND_CYCLES, ON_FIRST_CPU },
	     { OP_READ, .event = 3 });
