// SPDX-License-Identifier: GPL-2.0
/* A cgroup's time is right when its CPU's first cgroup event starts, or its last one stops. */
#include "cases/stat/program_case.h"

/* Whether the CPU certainly has a cgroup event that is enabled, or certainly has none. */
static enum certainty has_cgroup_event(const struct program_state *state, int64_t cpu,
				       bool on_core_pmu)
{
	enum certainty has_one = NO;

	for_each_event(e) {
		const struct event_state *event = &state->events[e];

		if (event->is_open && event->attr.scope == SCOPE_CGROUP && event->attr.cpu == cpu &&
		    event->on_core_pmu == on_core_pmu)
			has_one = MAX(has_one, event->enabled[0]);
	}
	return has_one;
}

/* Before Linux 6.2 hardware and software events had a context each. */
static bool changes(const struct program_state *before, const struct program_state *after,
		    int64_t cpu, bool on_core_pmu)
{
	enum certainty had_one = has_cgroup_event(before, cpu, on_core_pmu);

	return had_one == MAYBE || had_one != has_cgroup_event(after, cpu, on_core_pmu);
}

static bool is_triggered(const struct program_state *state, const struct op *op)
{
	struct program_state after = *state;

	state_apply(&after, op);
	for_each_task(t) {
		const struct task_state *task = &after.tasks[t];

		if (task->is_alive && task->cgroup &&
		    (changes(state, &after, task->cpu, false) ||
		     changes(state, &after, task->cpu, true)))
			return true;
	}
	return false;
}

PROGRAM_CASE(
	first_cgroup_event, "first-cgroup-event",
	"the time_enabled of a CPU's first cgroup event starts from 0, beside an event of the task",
	NEEDS_OF_CGROUP, is_triggered, { OP_OPEN, .event = 1 }, { OP_ENTER_CGROUP, .target = 1 },
	{ OP_OPEN, .event = 2, .scope = SCOPE_CGROUP, .target = 1, .cpu = FIRST_CPU },
	{ USUAL_WORK }, { OP_READ, .event = 2 });
