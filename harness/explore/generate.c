// SPDX-License-Identifier: GPL-2.0
/*
 * Each program first draws the few features that it will use, and then uses them densely. A defect
 * that needs three features together turns up far sooner than if every call drew from all.
 */
#include "explore/generate.h"

#include "explore/valid.h"

#define LEAST_OPS 8
#define MOST_OPS 26
/* Most proposals are not valid where they fall. */
#define MOST_PROPOSALS 2000
/* Long enough that a few sleeps take a count past 2^32. */
#define LONG_SLEEP_NS (2 * NS_PER_S)
#define LONG_PERIOD (INT64_C(1) << 28)

/* In how many programs of a hundred each may occur. Those that are slow are rare. */
static const int type_odds[OP_TYPE_COUNT] = {
	[OP_OPEN] = 100,
	[OP_CLOSE] = 40,
	[OP_READ] = 100,
	[OP_WORK] = 100,
	[OP_SLEEP] = 25,
	[OP_MIGRATE] = 35,
	[OP_ENABLE] = 70,
	[OP_DISABLE] = 50,
	[OP_RESET] = 35,
	[OP_REFRESH] = 20,
	[OP_PERIOD] = 30,
	[OP_PAUSE_OUTPUT] = 15,
	[OP_SET_OUTPUT] = 25,
	[OP_SET_FILTER] = 30,
	[OP_SET_BPF] = 3,
	[OP_QUERY_BPF] = 10,
	[OP_MODIFY_ATTRIBUTES] = 40,
	[OP_PRCTL_ENABLE] = 15,
	[OP_PRCTL_DISABLE] = 15,
	[OP_FORK] = 15,
	[OP_THREAD] = 30,
	[OP_EXIT] = 80,
	[OP_EXEC] = 30,
	[OP_FILL_PMU] = 15,
	[OP_FREE_PMU] = 50,
	[OP_ENTER_CGROUP] = 0,
	[OP_HOTPLUG] = 2,
};
static const int kind_odds[KIND_COUNT] = {
	[KIND_PAGE_FAULTS] = 55, [KIND_TASK_CLOCK] = 35,   [KIND_CPU_CLOCK] = 25,
	[KIND_CYCLES] = 45,	 [KIND_INSTRUCTIONS] = 35, [KIND_CONTEXT_SWITCHES] = 12,
	[KIND_TRACEPOINT] = 15,	 [KIND_BREAKPOINT] = 8,	   [KIND_CNT_CYCLES] = 20,
	[KIND_SPE] = 3,		 [KIND_ETM] = 3,
};
#define BIT_OF(name) __builtin_ctz(FLAG_##name)
static const int flag_odds[FLAG_COUNT] = {
	[BIT_OF(DISABLED)] = 60,       [BIT_OF(INHERIT)] = 50,	      [BIT_OF(PINNED)] = 20,
	[BIT_OF(EXCLUSIVE)] = 8,       [BIT_OF(EXCLUDE_KERNEL)] = 25, [BIT_OF(EXCLUDE_HOST)] = 25,
	[BIT_OF(FREQ)] = 25,	       [BIT_OF(INHERIT_STAT)] = 25,   [BIT_OF(INHERIT_THREAD)] = 15,
	[BIT_OF(ENABLE_ON_EXEC)] = 20, [BIT_OF(REMOVE_ON_EXEC)] = 15, [BIT_OF(LONG)] = 25,
	[BIT_OF(RDPMC)] = 50,	       [BIT_OF(MMAP)] = 70,	      [BIT_OF(STACK_USER)] = 20,
	[BIT_OF(GROUP)] = 35,	       [BIT_OF(SPIN)] = 20,
};
#define CPU_WIDE_ODDS 25
#define CGROUP_ODDS 10
#define ONE_CPU_ODDS 40
#define SIBLING_ODDS 60
#define SAMPLING_ODDS 50
#define LONG_SLEEP_ODDS 2

struct draft {
	const struct generator *generator;
	uint64_t random;
	struct program *program;
	struct program_state state;
	uint64_t features;

	uint64_t types, kinds, scopes, flags;
	bool has_one_cpu, has_siblings, has_sampling, sleeps_long;
};

static int64_t between(struct draft *draft, int64_t low, int64_t high)
{
	return (int64_t)random_between(&draft->random, low, high);
}

static bool by_odds(struct draft *draft, int percent)
{
	return between(draft, 0, 99) < percent;
}

static uint64_t draw_set(struct draft *draft, const int *odds, size_t count)
{
	uint64_t set = 0;

	for (size_t i = 0; i < count; i++)
		set |= (uint64_t)by_odds(draft, odds[i]) << i;
	return set;
}

/* The set is not empty. */
static int64_t member_of(struct draft *draft, uint64_t set)
{
	for (int64_t skipped = between(draft, 1, __builtin_popcountll(set)); --skipped;)
		set &= set - 1;
	return __builtin_ctzll(set);
}

static void draw_features(struct draft *draft)
{
	const struct offer *offer = draft->generator->offer;

	draft->types = draw_set(draft, type_odds, OP_TYPE_COUNT);
	draft->kinds =
		draw_set(draft, kind_odds, KIND_COUNT) & offer->kinds ?: 1 << KIND_PAGE_FAULTS;
	draft->flags = draw_set(draft, flag_odds, FLAG_COUNT) & offer->flags;
	if (draft->kinds & (1 << KIND_SPE | 1 << KIND_ETM))
		draft->types |= 1 << OP_ENABLE;
	draft->scopes = 1 << SCOPE_TASK | by_odds(draft, CPU_WIDE_ODDS) << SCOPE_CPU;
	draft->has_one_cpu = by_odds(draft, ONE_CPU_ODDS);
	draft->has_siblings = by_odds(draft, SIBLING_ODDS);
	draft->has_sampling = by_odds(draft, SAMPLING_ODDS);
	if (by_odds(draft, CGROUP_ODDS) && offer->scopes >> SCOPE_CGROUP & 1) {
		draft->scopes |= 1 << SCOPE_CGROUP;
		draft->types |= 1 << OP_ENTER_CGROUP;
	}
	/* Only a CPU's own event counts through a sleep, and nothing may tick or trace meanwhile.
	 */
	draft->sleeps_long = by_odds(draft, LONG_SLEEP_ODDS) && draft->generator->may_sleep_long;
	if (draft->sleeps_long) {
		draft->scopes = 1 << SCOPE_CPU;
		draft->types = (draft->types | 1 << OP_SLEEP) & ~(1U << OP_FILL_PMU);
		draft->kinds =
			(draft->kinds | 1 << KIND_CYCLES) & ~(1U << KIND_SPE | 1U << KIND_ETM);
		draft->flags &= ~(FLAG_FREQ | FLAG_EXCLUSIVE | FLAG_LONG | FLAG_SPIN);
	}
}

static int64_t draw_period(struct draft *draft, const struct op *attr)
{
	if (attr->flags & FLAG_FREQ)
		return between(draft, MOST_HZ / 4, MOST_HZ);
	if (kind_is_exact(attr->kind))
		return by_odds(draft, 50) ? 1 : between(draft, 2, 7);
	return between(draft, 1, 3) * (draft->sleeps_long ? LONG_PERIOD : SHORTEST_PERIOD);
}

static int64_t draw_flags(struct draft *draft, int64_t among)
{
	return (int64_t)(random_next(&draft->random) & draft->flags & among);
}

static int64_t draw_event(struct draft *draft)
{
	return between(draft, 1, MAX_EVENTS);
}

static void draw_open(struct draft *draft, struct op *op)
{
	const struct event_state *leader = &draft->state.events[draw_event(draft)];
	int64_t flags = draw_flags(draft, ~FLAG_SPIN);

	for (op->event = 1; op->event < MAX_EVENTS && draft->state.events[op->event].attr.event;)
		op->event++;
	op->kind = member_of(draft, draft->kinds);
	op->scope = member_of(draft, draft->scopes);
	if (op->scope == SCOPE_CGROUP)
		op->target = between(draft, 1, CGROUP_LEVELS - 1);
	else if (op->scope == SCOPE_TASK && by_odds(draft, 40))
		op->target = between(draft, 0, MAX_TASKS - 1);
	if (op->scope != SCOPE_TASK || (draft->has_one_cpu && by_odds(draft, 60)))
		op->cpu = between(draft, FIRST_CPU, SECOND_CPU);
	if (draft->has_siblings && by_odds(draft, 70))
		for (int try = 0; try < MAX_EVENTS && !leader->is_open; try++)
			leader = &draft->state.events[draw_event(draft)];
	if (draft->has_siblings && leader->is_open) {
		op->leader = leader->leader;
		op->scope = leader->attr.scope;
		op->target = leader->attr.target;
		op->cpu = leader->attr.cpu;
		op->flags = leader->attr.flags & FLAG_INHERIT;
		flags &= ~FLAG_INHERIT;
	}
	if (kind_is_trace(op->kind))
		op->flags |= FLAG_MMAP | FLAG_DISABLED;
	else if (draft->has_sampling && by_odds(draft, 70))
		op->amount = draw_period(draft, op);
	/* One at a time, so that a flag that does not fit costs only itself. */
	for (int pass = 0; pass < 2; pass++) {
		for (int bit = 0; bit < FLAG_COUNT; bit++) {
			struct op with = *op;

			with.flags |= flags & 1 << bit;
			if (with.flags == op->flags)
				continue;
			if (1 << bit == FLAG_FREQ && op->amount)
				with.amount = draw_period(draft, &with);
			if (op_is_valid(&draft->state, &with))
				*op = with;
		}
	}
}

static void draw_work(struct draft *draft, struct op *op)
{
	op->amount = by_odds(draft, 12) ? USUAL_LOOPS
					: between(draft, USUAL_LOOPS / 100, USUAL_LOOPS / 16);
	op->hits = between(draft, 2, USUAL_HITS / 2);
}

static void draw_arguments(struct draft *draft, struct op *op)
{
	switch (op->type) {
	case OP_READ:
	case OP_ENABLE:
	case OP_DISABLE:
	case OP_RESET:
		op->flags = draw_flags(draft, FLAG_GROUP);
		break;
	case OP_REFRESH:
		op->amount = between(draft, 1, 4);
		break;
	case OP_PERIOD:
		op->amount = draw_period(draft, &draft->state.events[op->event].attr);
		break;
	case OP_SET_OUTPUT:
		op->leader = draw_event(draft);
		break;
	case OP_MODIFY_ATTRIBUTES:
		op->flags = draw_flags(draft, FLAG_DISABLED);
		op->amount = between(draft, 0, 1);
		break;
	case OP_PAUSE_OUTPUT:
	case OP_SET_FILTER:
		op->amount = between(draft, 0, 1);
		break;
	default:
		break;
	}
}

static struct op draw_op(struct draft *draft, int64_t type)
{
	struct op op = { .type = type, .task = between(draft, 0, MAX_TASKS - 1) };

	switch (type) {
	case OP_OPEN:
		draw_open(draft, &op);
		break;
	case OP_WORK:
		draw_work(draft, &op);
		break;
	case OP_SLEEP:
		op.amount =
			draft->sleeps_long ? LONG_SLEEP_NS : between(draft, 50, 500) * NS_PER_US;
		break;
	case OP_MIGRATE:
		op.cpu = between(draft, FIRST_CPU, SECOND_CPU);
		break;
	case OP_FORK:
	case OP_THREAD:
	case OP_EXIT:
	case OP_EXEC:
		op.target = between(draft, 1, MAX_TASKS - 1);
		op.flags = op_starts_task(&op) ? draw_flags(draft, FLAG_SPIN) : 0;
		if (type == OP_EXEC)
			draw_work(draft, &op);
		break;
	case OP_FILL_PMU:
		op.cpu = between(draft, ANY_CPU, SECOND_CPU);
		op.scope = op.cpu ? SCOPE_CPU : SCOPE_TASK;
		op.flags = draw_flags(draft, FLAG_PINNED);
		break;
	case OP_ENTER_CGROUP:
		op.target = between(draft, 0, CGROUP_LEVELS - 1);
		break;
	case OP_PRCTL_ENABLE:
	case OP_PRCTL_DISABLE:
	case OP_FREE_PMU:
	case OP_HOTPLUG:
		break;
	default:
		op.event = draw_event(draft);
		draw_arguments(draft, &op);
	}
	return op;
}

static bool add_op(struct draft *draft, struct op op)
{
	if (draft->program->count == MAX_PROGRAM_OPS || !op_is_valid(&draft->state, &op) ||
	    !offer_allows(draft->generator->offer, &op) ||
	    steering_avoids_op(draft->generator->steering, &draft->state, draft->features, &op))
		return false;
	draft->program->ops[draft->program->count++] = op;
	draft->features |= op_features(&op);
	state_apply(&draft->state, &op);
	return true;
}

/* A few proposals, since one may name a task or an event that does not exist. */
static void add_some(struct draft *draft, int64_t type)
{
	for (int try = 0; try < 2 * MAX_EVENTS && !add_op(draft, draw_op(draft, type)); try++)
		;
}

void generate_program(const struct generator *generator, uint64_t seed, struct program *program)
{
	struct draft draft = { .generator = generator, .random = seed, .program = program };
	size_t length = between(&draft, LEAST_OPS, MOST_OPS);

	program->count = 0;
	state_init(&draft.state, generator->offer->limits.counters);
	draw_features(&draft);
	add_some(&draft, OP_OPEN);
	for (int try = 0; try < MOST_PROPOSALS && program->count < length; try++)
		add_some(&draft, member_of(&draft, draft.types));
	for_each_task(t) {
		struct op work = draw_op(&draft, OP_WORK);

		work.task = t;
		add_op(&draft, work);
	}
	for_each_event(e) {
		if (kind_is_trace(draft.state.events[e].attr.kind))
			add_op(&draft, (struct op){ OP_DISABLE, .event = e });
		add_op(&draft, (struct op){ OP_READ, .event = e });
	}
}

bool program_is_plain(const struct program *program)
{
	for (const struct op *op = program->ops; op < program->ops + program->count; op++)
		if (op->type == OP_HOTPLUG || op->type == OP_EXEC || kind_is_trace(op->kind))
			return false;
	return true;
}
