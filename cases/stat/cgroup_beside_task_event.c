// SPDX-License-Identifier: GPL-2.0
/* A cgroup event's time is right although its tasks have events of their own. */
#include "cases/stat/program_case.h"

/* With one task in the cgroup, a switch is one of cgroups too, which sets the timestamps right. */
static bool may_start_context(const struct op *op)
{
	if (op->type == OP_OPEN)
		return op->scope == SCOPE_TASK || op->flags & FLAG_PINNED || op->leader;
	return op->type != OP_WORK && op->type != OP_READ && op->type != OP_SLEEP;
}

static bool is_triggered(const struct program_state *state, const struct op *op)
{
	bool has_cgroup_event = false, has_task_event;
	size_t members = 0;
	struct program_state after = *state;

	state_apply(&after, op);
	has_task_event = after.filler.type == OP_FILL_PMU && !after.filler.cpu;
	for_each_event(e) {
		has_cgroup_event |=
			after.events[e].is_open && after.events[e].attr.scope == SCOPE_CGROUP;
		has_task_event |=
			after.events[e].is_open && after.events[e].attr.scope == SCOPE_TASK;
	}
	for_each_task(t)
		members += after.tasks[t].is_alive && after.tasks[t].cgroup;
	return has_cgroup_event && has_task_event && members > !may_start_context(op);
}

PROGRAM_CASE(cgroup_beside_task_event, "cgroup-beside-task-event",
	     "a cgroup's time is counted once when one of its tasks opens an event of its own",
	     NEEDS_OF_CGROUP, is_triggered,
	     { OP_OPEN, .event = 1, .scope = SCOPE_CGROUP, .target = 1, .cpu = FIRST_CPU },
	     { OP_ENTER_CGROUP, .target = 1 }, { OP_READ, .event = 1 }, { OP_OPEN, .event = 2 },
	     { USUAL_WORK }, { OP_CLOSE, .event = 2 }, { OP_OPEN, .event = 3 },
	     { OP_READ, .event = 1 });
