// SPDX-License-Identifier: GPL-2.0
/* An event that joins a running group of another software PMU counts from then on. */
#include "cases/stat/program_case.h"

static bool is_of_other_pmu(const struct event_state *leader, int64_t kind)
{
	return !leader->on_core_pmu && !kind_is_hardware(kind) &&
	       !kinds_share_pmu(kind, leader->attr.kind);
}

static bool is_triggered(const struct program_state *state, const struct op *op)
{
	if (op->type == OP_OPEN)
		return op->leader && !(op->flags & FLAG_DISABLED) &&
		       may_be_enabled(&state->events[op->leader]) &&
		       is_of_other_pmu(&state->events[op->leader], op->kind);
	for_each_event(e) {
		int64_t leader = state->events[e].leader;

		if (op_enables(state, op, e) &&
		    (may_be_enabled(&state->events[leader]) || op_enables(state, op, leader)) &&
		    is_of_other_pmu(&state->events[leader], state->events[e].attr.kind))
			return true;
	}
	return false;
}

PROGRAM_CASE(sibling_of_other_pmu, "sibling-of-other-pmu",
	     "page-faults counts as soon as it joins the running group of a task-clock", 0,
	     is_triggered, { OP_OPEN, .event = 1, .kind = KIND_TASK_CLOCK },
	     { OP_OPEN, .event = 2, .leader = 1, .kind = KIND_PAGE_FAULTS }, { USUAL_WORK },
	     { OP_READ, .event = 2 });
