// SPDX-License-Identifier: GPL-2.0
/* A cgroup event that is opened for another CPU does not count the tasks of other cgroups there. */
#include "cases/stat/program_case.h"

static bool is_triggered(const struct program_state *state, const struct op *op)
{
	const struct task_state *caller = &state->tasks[op->task];

	return op->type == OP_OPEN && op->scope == SCOPE_CGROUP && op->leader && caller->cgroup &&
	       op->cpu != caller->cpu && may_be_disabled(&state->events[op->leader]);
}

PROGRAM_CASE(remote_cgroup_sibling, "remote-cgroup-sibling",
	     "a cgroup's group that one of its tasks opens for another CPU counts nothing there",
	     NEED_TWO_CPUS | NEEDS_OF_CGROUP, is_triggered,
	     { OP_OPEN, .event = 1, .scope = SCOPE_CGROUP, .target = 1, .cpu = SECOND_CPU,
	       .flags = FLAG_DISABLED },
	     { OP_ENTER_CGROUP, .target = 1 },
	     { OP_OPEN, .event = 2, .leader = 1, .kind = KIND_TASK_CLOCK, .scope = SCOPE_CGROUP,
	       .target = 1, .cpu = SECOND_CPU },
	     { OP_ENABLE, .event = 1 }, { USUAL_WORK }, { OP_READ, .event = 2 });
