// SPDX-License-Identifier: GPL-2.0
/* The events of a software group stay enabled, or disabled, when a hardware event joins it. */
#include "cases/stat/program_case.h"

static bool is_triggered(const struct program_state *state, const struct op *op)
{
	if (op->type != OP_OPEN || !op->leader || !kind_is_hardware(op->kind))
		return false;
	for_each_event(e) {
		const struct event_state *event = &state->events[e];

		if (event->is_open && event->leader == op->leader && !event->on_core_pmu &&
		    (event->attr.flags & FLAG_DISABLED ? may_be_enabled : may_be_disabled)(event))
			return true;
	}
	return false;
}

PROGRAM_CASE(moved_group, "moved-group",
	     "an enabled software leader goes on counting when cycles joins its group", NEED_CYCLES,
	     is_triggered, { OP_OPEN, .event = 1, .flags = FLAG_DISABLED },
	     { OP_ENABLE, .event = 1 }, { OP_OPEN, .event = 2, .leader = 1, .kind = KIND_CYCLES },
	     { USUAL_WORK }, { OP_READ, .event = 1 });
