// SPDX-License-Identifier: GPL-2.0
/* Quotations are from perf_event_open(2), unless they name a function of kernel/events/core.c. */
#include "check/stat/state.h"

void state_init(struct program_state *state, int64_t counters)
{
	*state = (struct program_state){
		.counters = counters,
		.tasks[0] = { .was_started = true, .is_alive = true, .cpu = FIRST_CPU },
	};
}

/* "while the group leader is disabled, none of the counters in the group will count" */
enum certainty state_enabled(const struct program_state *state, int64_t event, int64_t task)
{
	const struct event_state *own = &state->events[event];
	const struct event_state *leader = &state->events[own->leader];

	if (!own->is_open || !own->has_instance[task])
		return NO;
	return leader->has_instance[task] ? MIN(own->enabled[task], leader->enabled[task])
					  : own->enabled[task];
}

static bool is_in_group(const struct program_state *state, int64_t event, int64_t member)
{
	return state->events[event].is_open &&
	       state->events[event].leader == state->events[member].leader;
}

bool op_reaches(const struct program_state *state, const struct op *op, int64_t event)
{
	if (!state->events[event].is_open)
		return false;
	/* The manual says only leaders, but perf_event_task_enable() takes all that a task opened.
	 */
	if (op->type == OP_PRCTL_ENABLE || op->type == OP_PRCTL_DISABLE)
		return state->events[event].owner == op->task;
	/* "all events in a group are enabled, even if the event specified is not the group leader"
	 */
	return op->flags & FLAG_GROUP ? is_in_group(state, event, op->event) : event == op->event;
}

/* perf_event_for_each_child() takes an ioctl to every instance. */
static void set_enabled(struct event_state *event, bool is_enabled)
{
	/*
	 * A refreshed event is disabled when its overflows run out. What becomes of an event whose
	 * CPU went offline is documented nowhere: __perf_event_exit_context() takes it out for
	 * good.
	 */
	bool is_unsure = event->is_unplugged ||
			 (is_enabled && (event->may_be_in_error || event->overflow_limit));

	for_each_task(t)
		event->enabled[t] = is_unsure ? MAYBE : is_enabled ? YES : NO;
	event->was_enabled_by_call |= is_enabled;
	event->is_past_limit |= is_enabled && event->overflow_limit;
}

static void lose_certainty(struct event_state *event)
{
	for_each_task(t)
		event->enabled[t] = MIN(event->enabled[t], MAYBE);
}

static void make_compete(struct program_state *state, int64_t competitor)
{
	struct event_state *event = &state->events[competitor];

	event->is_multiplexed = true;
	event->may_be_in_error |= event->attr.flags & FLAG_PINNED && event->leader == competitor;
	if (event->may_be_in_error)
		lose_certainty(event);
}

/*
 * Pinned groups get counters first, and one that gets none "goes into an 'error' state". An
 * exclusive group may never run, even alone. Once others had to wait they stay multiplexed here,
 * since closing an event does not reschedule the rest.
 */
static void share_counters(struct program_state *state)
{
	int64_t all = state->filler.type == OP_FILL_PMU ? state->counters : 0;
	int64_t pinned = state->filler.flags & FLAG_PINNED ? all : 0;
	bool has_exclusive = false;

	for_each_event(e) {
		const struct event_state *event = &state->events[e];

		if (!event->is_open || !kind_is_hardware(event->attr.kind))
			continue;
		/* Before FEAT_PMUv3p5, a long event takes a chained pair at an even index. */
		int64_t counters = event->attr.flags & FLAG_LONG ? 3 : 1;

		all += counters;
		pinned += state->events[event->leader].attr.flags & FLAG_PINNED ? counters : 0;
		/* To be read in user space it needs the one cycle counter
		 * (armv8pmu_get_event_idx()). */
		has_exclusive |= event->attr.flags & FLAG_EXCLUSIVE ||
				 !(~event->attr.flags & (FLAG_LONG | FLAG_RDPMC));
	}
	for_each_event(e) {
		const struct event_state *event = &state->events[e];
		bool is_pinned = state->events[event->leader].attr.flags & FLAG_PINNED;

		if (event->is_open && event->on_core_pmu &&
		    (has_exclusive || (is_pinned ? pinned : all) > state->counters))
			make_compete(state, e);
	}
}

static void open_event(struct program_state *state, const struct op *op)
{
	struct event_state *event = &state->events[op->event];
	bool on_core_pmu = kind_is_hardware(op->kind) || state->events[op->leader].on_core_pmu;

	*event = (struct event_state){
		.attr = *op,
		.is_open = true,
		.leader = op->leader ?: op->event,
		.owner = op->task,
		.is_multiplexed = state->events[op->leader].is_multiplexed,
		.is_unplugged = state->events[op->leader].is_unplugged,
		.ring = op->flags & FLAG_MMAP ? op->event : 0,
		.period = op->amount,
		.least_period = op->amount,
		.most_period = op->amount,
	};
	event->has_instance[op->scope == SCOPE_TASK ? op->target : 0] = true;
	set_enabled(event, !(op->flags & FLAG_DISABLED));
	event->was_enabled_by_call = false;
	for_each_event(e)
		if (is_in_group(state, e, op->event))
			state->events[e].on_core_pmu = on_core_pmu;
}

/* perf_group_detach(): "upgrade the siblings to singleton events" */
static void close_event(struct program_state *state, int64_t closed)
{
	/* A trace event is unmapped first, and then fails to start, as do the groups behind it. */
	for_each_event(e)
		if (kind_is_trace(state->events[closed].attr.kind) &&
		    (is_in_group(state, e, closed) ||
		     (state->events[e].on_core_pmu && state->events[closed].on_core_pmu)))
			make_compete(state, e);
	state->events[closed].is_open = false;
	for_each_event(e) {
		struct event_state *event = &state->events[e];

		if (event->leader == closed)
			event->leader = e;
		if (event->ring == closed)
			event->ring = 0;
	}
}

/* "This applies only to new children", and inherit_event() copies the parent's state. */
static void start_task(struct program_state *state, const struct op *op)
{
	state->tasks[op->target] = state->tasks[0];
	state->tasks[op->target].is_forked = op->type == OP_FORK;
	for_each_event(e) {
		struct event_state *event = &state->events[e];
		int64_t flags = state->events[event->leader].attr.flags;

		/* inherit_task_group() asks only the leader. */
		if (!event->is_open || event->attr.scope != SCOPE_TASK || !event->has_instance[0] ||
		    !(flags & FLAG_INHERIT) || (flags & FLAG_INHERIT_THREAD && op->type == OP_FORK))
			continue;
		event->has_instance[op->target] = event->was_inherited = true;
		event->enabled[op->target] = event->enabled[0];
	}
}

static void remove_instance(struct event_state *event, int64_t task)
{
	event->has_lost_child |= event->has_instance[task] && event->was_inherited;
	event->has_instance[task] = false;
}

/* enable_on_exec: "a counter is automatically enabled after a call to execve(2)" */
void state_exec(struct program_state *state, int64_t task)
{
	for_each_event(e) {
		struct event_state *event = &state->events[e];

		if (event->attr.flags & FLAG_ENABLE_ON_EXEC)
			event->enabled[task] =
				event->may_be_in_error || event->overflow_limit ? MAYBE : YES;
		event->is_past_limit |=
			event->attr.flags & FLAG_ENABLE_ON_EXEC && event->overflow_limit;
		/* perf_event.h: "event is removed from task on exec" */
		if (event->attr.flags & FLAG_REMOVE_ON_EXEC)
			remove_instance(event, task);
	}
}

static void end_task(struct program_state *state, int64_t task)
{
	state->tasks[task].is_alive = false;
	for_each_event(e) {
		struct event_state *event = &state->events[e];

		remove_instance(event, task);
		if (event->owner == task)
			event->owner = -1;
	}
}

/* Writing to cgroup.procs moves all threads of the process. */
static void enter_cgroup(struct program_state *state, const struct op *op)
{
	for_each_task(t)
		if (t == op->task ||
		    !(state->tasks[t].is_forked || state->tasks[op->task].is_forked))
			state->tasks[t].cgroup = op->target;
}

/* __perf_event_exit_context() removes each event with DETACH_GROUP. */
static void unplug_second_cpu(struct program_state *state)
{
	for_each_event(e) {
		struct event_state *event = &state->events[e];

		event->is_unplugged |=
			event->attr.scope != SCOPE_TASK && event->attr.cpu == SECOND_CPU;
		if (!event->is_unplugged)
			continue;
		event->leader = e;
		set_enabled(event, true);
	}
}

static void apply_to_event(struct event_state *event, const struct op *op)
{
	bool is_past_limit = event->is_past_limit;

	switch (op->type) {
	case OP_REFRESH:
		/* "Subsequent calls of this ioctl add the argument value to the current count." */
		event->overflow_limit += op->amount;
		set_enabled(event, true);
		event->is_past_limit = is_past_limit;
		break;
	case OP_PERIOD:
		event->period = op->amount;
		event->least_period = MIN(event->least_period, op->amount);
		event->most_period = MAX(event->most_period, op->amount);
		break;
	case OP_SET_OUTPUT:
		event->ring = op->leader;
		break;
	case OP_SET_FILTER:
		event->has_filter = true;
		event->ignores_work = op->amount;
		break;
	case OP_SET_BPF:
		event->has_bpf = true;
		break;
	case OP_MODIFY_ATTRIBUTES:
		/* perf_event_modify_breakpoint() obeys the new attr's disabled bit, and keeps it.
		 */
		event->attr.flags =
			(event->attr.flags & ~FLAG_DISABLED) | (op->flags & FLAG_DISABLED);
		event->ignores_work = op->amount;
		set_enabled(event, !(op->flags & FLAG_DISABLED));
		break;
	default:
		break;
	}
}

void state_apply(struct program_state *state, const struct op *op)
{
	switch (op->type) {
	case OP_OPEN:
		open_event(state, op);
		break;
	case OP_CLOSE:
		close_event(state, op->event);
		break;
	case OP_ENABLE:
	case OP_DISABLE:
	case OP_PRCTL_ENABLE:
	case OP_PRCTL_DISABLE:
		for_each_event(e)
			if (op_reaches(state, op, e))
				set_enabled(&state->events[e],
					    op->type == OP_ENABLE || op->type == OP_PRCTL_ENABLE);
		break;
	case OP_MIGRATE:
		state->tasks[op->task].cpu = op->cpu;
		break;
	case OP_FORK:
	case OP_THREAD:
		start_task(state, op);
		break;
	case OP_EXEC:
		state_exec(state, op->target);
		end_task(state, op->target);
		break;
	case OP_EXIT:
		end_task(state, op->target);
		break;
	case OP_FILL_PMU:
	case OP_FREE_PMU:
		state->filler = *op;
		state->has_had_pinned_fillers |= (op->flags & FLAG_PINNED) != 0;
		break;
	case OP_ENTER_CGROUP:
		enter_cgroup(state, op);
		break;
	case OP_HOTPLUG:
		unplug_second_cpu(state);
		break;
	default:
		apply_to_event(&state->events[op->event], op);
		state->events[op->leader].shares_page |= op->type == OP_SET_OUTPUT;
	}
	share_counters(state);
}
