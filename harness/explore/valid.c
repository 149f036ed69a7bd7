// SPDX-License-Identifier: GPL-2.0
#include "explore/valid.h"

/* Every core has at least two watchpoints, and fork() fails if a child cannot have its own. */
#define MOST_BREAKPOINTS 2

#define INHERIT_FLAGS (FLAG_INHERIT_STAT | FLAG_INHERIT_THREAD)
#define TASK_FLAGS \
	(FLAG_INHERIT | INHERIT_FLAGS | FLAG_ENABLE_ON_EXEC | FLAG_REMOVE_ON_EXEC | FLAG_RDPMC)
#define HARDWARE_FLAGS (FLAG_EXCLUSIVE | FLAG_EXCLUDE_HOST | FLAG_LONG | FLAG_RDPMC)
#define LEADER_FLAGS (FLAG_PINNED | FLAG_EXCLUSIVE | FLAG_GROUP)

/* No program is meant to be throttled. The period-throttle cases do that. */
static bool is_valid_period(const struct op *attr, int64_t amount)
{
	if (attr->flags & FLAG_FREQ)
		return amount > 0 && amount <= MOST_HZ;
	return amount >= (kind_is_exact(attr->kind) ? 1 : SHORTEST_PERIOD);
}

static int64_t flags_allowed(const struct op *op)
{
	int64_t flags = ~(int64_t)FLAG_SPIN;

	if (op->scope != SCOPE_TASK)
		flags &= ~TASK_FLAGS;
	if (!(op->flags & FLAG_INHERIT))
		flags &= ~INHERIT_FLAGS;
	/* perf_mmap(): "Don't allow mmap() of inherited per-task counters." */
	if (op->flags & FLAG_INHERIT && !op->cpu)
		flags &= ~FLAG_MMAP;
	/* The page of an inherited event may describe a counter on a child's CPU. */
	if (!(op->flags & FLAG_MMAP) || op->flags & FLAG_INHERIT)
		flags &= ~FLAG_RDPMC;
	if (op->flags & FLAG_ENABLE_ON_EXEC)
		flags &= ~FLAG_REMOVE_ON_EXEC;
	if (!kind_is_hardware(op->kind))
		flags &= ~HARDWARE_FLAGS;
	/* Our model of it divides in the driver, where a read in user space does not pass. */
	if (op->kind == KIND_CNT_CYCLES)
		flags &= ~FLAG_RDPMC;
	if (op->leader)
		flags &= ~LEADER_FLAGS;
	if (!op->amount)
		flags &= ~(FLAG_FREQ | FLAG_STACK_USER);
	/* Those happen in the kernel, and these exclude it anyway. */
	if (op->kind == KIND_CONTEXT_SWITCHES || op->kind == KIND_TRACEPOINT ||
	    op->kind == KIND_BREAKPOINT || kind_is_trace(op->kind))
		flags &= ~FLAG_EXCLUDE_KERNEL;
	return flags;
}

static bool has_room_for(const struct program_state *state, int64_t kind)
{
	size_t traces = kind_is_trace(kind), breakpoints = kind == KIND_BREAKPOINT;

	for_each_event(e) {
		traces += kind_is_trace(state->events[e].attr.kind);
		breakpoints += state->events[e].attr.kind == KIND_BREAKPOINT;
	}
	return traces <= 1 && breakpoints <= MOST_BREAKPOINTS;
}

static bool has_same_context(const struct op *a, const struct op *b)
{
	return a->scope == b->scope && a->target == b->target && a->cpu == b->cpu;
}

static bool is_valid_open(const struct program_state *state, const struct op *op)
{
	const struct event_state *leader = &state->events[op->leader];

	if (!op->event || state->events[op->event].attr.event || op->flags & ~flags_allowed(op) ||
	    !has_room_for(state, op->kind) || (op->amount && !is_valid_period(op, op->amount)))
		return false;
	/* A trace event cannot start before it has its AUX buffer. */
	if (kind_is_trace(op->kind) && (op->amount || ~op->flags & (FLAG_MMAP | FLAG_DISABLED)))
		return false;
	if (op->scope == SCOPE_TASK ? !state->tasks[op->target].is_alive
				    : !op->cpu || !op->target != (op->scope == SCOPE_CPU))
		return false;
	return !op->leader || (leader->is_open && leader->leader == op->leader &&
			       has_same_context(op, &leader->attr) &&
			       !((op->flags ^ leader->attr.flags) & FLAG_INHERIT));
}

static bool is_valid_on_event(const struct program_state *state, const struct op *op)
{
	const struct event_state *event = &state->events[op->event];
	const struct event_state *other = &state->events[op->leader];
	const struct op *attr = &event->attr;

	switch (op->type) {
	case OP_READ:
		return !op->flags || (event->leader != op->event &&
				      state->events[event->leader].attr.flags & FLAG_GROUP);
	case OP_REFRESH:
		return attr->amount && op->amount && !(attr->flags & FLAG_INHERIT);
	case OP_PERIOD:
		/* perf_swevent_init_hrtimer() turns a clock's frequency into a period. */
		return attr->amount && is_valid_period(attr, op->amount) &&
		       !(kind_is_clock(attr->kind) && attr->flags & FLAG_FREQ);
	case OP_PAUSE_OUTPUT:
		return attr->flags & FLAG_MMAP && !kind_is_trace(attr->kind);
	case OP_SET_OUTPUT:
		return attr->amount && !(attr->flags & FLAG_MMAP) && !event->ring &&
		       other->is_open && other->attr.flags & FLAG_MMAP &&
		       has_same_context(attr, &other->attr) && !kind_is_trace(other->attr.kind);
	case OP_SET_FILTER:
		return attr->kind == KIND_TRACEPOINT && !event->has_filter;
	case OP_QUERY_BPF:
		return attr->kind == KIND_TRACEPOINT;
	case OP_SET_BPF:
		return attr->amount && attr->kind != KIND_TRACEPOINT && !event->has_bpf;
	case OP_MODIFY_ATTRIBUTES:
		/* It reaches the children only since Linux 5.13. */
		return attr->kind == KIND_BREAKPOINT && !(attr->flags & FLAG_INHERIT) &&
		       event->period == attr->amount;
	default:
		return true;
	}
}

static bool is_second_cpu_in_use(const struct program_state *state)
{
	for_each_task(t)
		if (state->tasks[t].is_alive && state->tasks[t].cpu == SECOND_CPU)
			return true;
	return false;
}

/*
 * Enabling a cgroup event whose CPU has been offline counts it in nr_cgroups for good. On
 * Linux 5.10 that crashes a later program, and no document says what it should do.
 */
static bool revives_cgroup_event(const struct program_state *state, const struct op *op)
{
	bool enables = op->type == OP_ENABLE || op->type == OP_PRCTL_ENABLE ||
		       op->type == OP_REFRESH || op->type == OP_MODIFY_ATTRIBUTES;

	for_each_event(e)
		if (state->events[e].is_unplugged && state->events[e].attr.scope == SCOPE_CGROUP &&
		    (enables ? op_reaches(state, op, e) : op->type == OP_OPEN && op->leader == e))
			return true;
	return false;
}

bool op_is_valid(const struct program_state *state, const struct op *op)
{
	const struct task_state *caller = &state->tasks[op->task],
				*target = &state->tasks[op->target];

	if (!caller->is_alive || revives_cgroup_event(state, op))
		return false;
	switch (op->type) {
	case OP_WORK:
		return op->amount && op->hits;
	case OP_MIGRATE:
		return op->cpu && op->cpu != caller->cpu;
	case OP_ENTER_CGROUP:
		return op->target != caller->cgroup;
	case OP_SLEEP:
	case OP_PRCTL_ENABLE:
	case OP_PRCTL_DISABLE:
		return true;
	case OP_FORK:
	case OP_THREAD:
		return !op->task && !target->was_started;
	case OP_EXIT:
		return !op->task && op->target && target->is_alive;
	case OP_EXEC:
		return !op->task && target->is_alive && target->is_forked && op->amount && op->hits;
	case OP_HOTPLUG:
		return !is_second_cpu_in_use(state);
	default:
		break;
	}
	/* The rest take descriptors, which a forked task has closed. */
	if (caller->is_forked)
		return false;
	if (op->type == OP_FILL_PMU)
		return state->filler.type != OP_FILL_PMU && (op->scope == SCOPE_CPU) == !!op->cpu &&
		       op->scope != SCOPE_CGROUP;
	if (op->type == OP_FREE_PMU)
		return state->filler.type == OP_FILL_PMU;
	if (op->type == OP_OPEN)
		return is_valid_open(state, op);
	return state->events[op->event].is_open && is_valid_on_event(state, op);
}

void program_make_valid(struct program *program)
{
	struct program_state state;
	size_t kept = 0;

	state_init(&state, 0);
	for (size_t i = 0; i < program->count && kept < MAX_PROGRAM_OPS; i++) {
		if (!op_is_well_formed(&program->ops[i]) || !op_is_valid(&state, &program->ops[i]))
			continue;
		state_apply(&state, &program->ops[i]);
		program->ops[kept++] = program->ops[i];
	}
	program->count = kept;
}
