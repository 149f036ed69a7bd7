// SPDX-License-Identifier: GPL-2.0
/*
 * Counts, time_enabled and time_running follow known work, for each kind of event in the ordinary
 * uses of each scope. The programs keep clear of the known defects, and explore's model judges
 * them.
 */
#include "cases/stat/counting.h"

#define READ(e)                       \
	{                             \
		OP_READ, .event = (e) \
	}
#define WORK               \
	{                  \
		USUAL_WORK \
	}
#define SLEEP               \
	{                   \
		USUAL_SLEEP \
	}
#define WAKE_AND_READ SLEEP, WORK, READ(1)
#define ON_FIRST_CPU .scope = SCOPE_CPU, .cpu = FIRST_CPU

/* Each runs once for every kind, which takes the place of the first. */
#define SUBJECT .kind = KIND_COUNT

/* A read() brings a count up to date, so some work ends in a switch or a disable without one. */
static const struct program task =
	PROGRAM({ OP_OPEN, .event = 1, SUBJECT, .flags = FLAG_DISABLED | FLAG_MMAP }, WORK, READ(1),
		{ OP_ENABLE, .event = 1 }, WORK, READ(1), WORK, SLEEP, READ(1), WORK,
		{ OP_MIGRATE, .cpu = SECOND_CPU }, WORK, READ(1), WORK, { OP_DISABLE, .event = 1 },
		WORK, READ(1), { OP_RESET, .event = 1 }, READ(1), { .type = OP_PRCTL_ENABLE }, WORK,
		{ .type = OP_PRCTL_DISABLE }, READ(1), { OP_THREAD, .target = 1 },
		{ OP_OPEN, .event = 2, SUBJECT, .target = 1 }, { USUAL_WORK, .task = 1 }, WORK,
		READ(2), { USUAL_WORK, .task = 1 }, { OP_EXIT, .target = 1 }, WORK, READ(2));

/* The CPU may power down in each sleep. */
static const struct program cpu_wide = PROGRAM(
	{ OP_OPEN, .event = 1, SUBJECT, ON_FIRST_CPU }, WORK, READ(1), WAKE_AND_READ, WAKE_AND_READ,
	WAKE_AND_READ, WAKE_AND_READ, WAKE_AND_READ, WAKE_AND_READ, WAKE_AND_READ, WORK,
	{ OP_OPEN, .event = 2, SUBJECT, .flags = FLAG_PINNED }, WORK, SLEEP, READ(1), READ(2),
	{ OP_CLOSE, .event = 2 }, WORK, { OP_MIGRATE, .cpu = SECOND_CPU }, SLEEP, READ(1), SLEEP,
	{ OP_DISABLE, .event = 1 }, SLEEP, READ(1), { OP_ENABLE, .event = 1 }, SLEEP, READ(1));

/* The second event is of the cgroup below the first's. */
static const struct program cgroup = PROGRAM(
	{ OP_OPEN, .event = 1, SUBJECT, .scope = SCOPE_CGROUP, .target = 1, .cpu = FIRST_CPU },
	{ OP_OPEN, .event = 2, SUBJECT, .scope = SCOPE_CGROUP, .target = 2, .cpu = FIRST_CPU },
	WORK, READ(1), { OP_FORK, .target = 1 }, { OP_ENTER_CGROUP, .task = 1, .target = 2 },
	{ USUAL_WORK, .task = 1 }, WORK, READ(1), READ(2), { OP_ENTER_CGROUP, .target = 1 }, WORK,
	READ(1), WORK, SLEEP, { USUAL_WORK, .task = 1 }, READ(1), READ(2),
	{ OP_DISABLE, .event = 1 }, WORK, { OP_ENABLE, .event = 1 }, WORK, READ(1),
	{ OP_MIGRATE, .cpu = SECOND_CPU }, WORK, { USUAL_WORK, .task = 1 }, READ(1),
	{ OP_MIGRATE, .cpu = FIRST_CPU }, WORK, { OP_ENTER_CGROUP, .target = 0 }, WORK, READ(1),
	{ OP_EXIT, .target = 1 }, READ(2));

/* While every event is inherited, the kernel swaps the contexts of parent and child. */
static const struct program inherited = PROGRAM(
	{ OP_OPEN, .event = 1, SUBJECT, .flags = FLAG_INHERIT },
	{ OP_OPEN, .event = 2, SUBJECT,
	  .flags = FLAG_INHERIT | FLAG_DISABLED | FLAG_ENABLE_ON_EXEC },
	{ OP_FORK, .target = 1 }, { USUAL_WORK, .task = 1 }, WORK, READ(1), READ(2),
	{ OP_DISABLE, .event = 1 }, { USUAL_WORK, .task = 1 }, READ(1), { OP_ENABLE, .event = 1 },
	{ OP_EXEC, .target = 1, .amount = 3 * USUAL_LOOPS, .hits = USUAL_HITS }, READ(1), READ(2),
	{ OP_OPEN, .event = 3, SUBJECT }, { OP_THREAD, .target = 2 }, { LONG_WORK, .task = 2 },
	READ(1), { OP_MIGRATE, .task = 2, .cpu = SECOND_CPU }, { LONG_WORK, .task = 2 },
	{ OP_EXIT, .target = 2 }, WORK, READ(1), READ(2), READ(3));

#define READ_GROUP READ(1), { OP_READ, .event = 2, .flags = FLAG_GROUP }, READ(3)

static const struct program group = PROGRAM(
	{ OP_OPEN, .event = 1, SUBJECT, .flags = FLAG_DISABLED | FLAG_GROUP | FLAG_INHERIT },
	{ OP_OPEN, .event = 2, SUBJECT, .leader = 1, .flags = FLAG_INHERIT },
	{ OP_OPEN, .event = 3, .leader = 1, .flags = FLAG_INHERIT }, WORK, READ_GROUP,
	{ OP_ENABLE, .event = 1 }, WORK, READ_GROUP, { OP_DISABLE, .event = 1 }, WORK, READ_GROUP,
	{ OP_RESET, .event = 1, .flags = FLAG_GROUP }, { OP_ENABLE, .event = 1 },
	{ OP_THREAD, .target = 1 }, { LONG_WORK, .task = 1 }, READ_GROUP, { USUAL_WORK, .task = 1 },
	{ OP_EXIT, .target = 1 }, READ_GROUP, { OP_DISABLE, .event = 2 }, WORK, READ_GROUP);

/* The first may take the cycle counter, but the second cannot. The third is 32 bits wide. */
static const struct program long_counters = PROGRAM(
	{ OP_OPEN, .event = 1, SUBJECT, .flags = FLAG_LONG },
	{ OP_OPEN, .event = 2, SUBJECT, .flags = FLAG_LONG }, { OP_OPEN, .event = 3, SUBJECT },
	WORK, READ(1), READ(2), READ(3), WORK, SLEEP, WORK, READ(1), READ(2), READ(3),
	{ OP_RESET, .event = 2 }, WORK, { OP_DISABLE, .event = 2 }, READ(2));

size_t counting_programs(const struct program *pattern, struct program programs[COUNTING_KINDS])
{
	size_t count = 0;

	for (int64_t kind = 0; kind < COUNTING_KINDS; kind++) {
		if (pattern->ops->flags & FLAG_LONG && !kind_is_hardware(kind))
			continue;
		programs[count] = *pattern;
		for (size_t i = 0; i < pattern->count; i++)
			if (pattern->ops[i].kind == KIND_COUNT)
				programs[count].ops[i].kind = kind;
		count++;
	}
	return count;
}

int record_counting(struct evidence *out, const struct plan *plan, struct error *error)
{
	struct program *programs = evidence_allocate(out, COUNTING_KINDS * sizeof(*programs));

	return record_programs(out, plan, programs, counting_programs(plan->variant, programs),
			       CONFIRMING_RUNS, error);
}

#define COUNTING_CASE(program, suffix, what, needed)                           \
	CASE(stat_##program) = {                                               \
		.name = "stat-" suffix,                                        \
		.claim = "the counts and times of " what " follow known work", \
		.needs = NEED_KERNEL_EVENTS | (needed),                        \
		.variant = &(program),                                         \
		.record = record_counting,                                     \
		.judge = judge_programs,                                       \
	}

COUNTING_CASE(task, "task", "a task's events", NEED_TWO_CPUS);
COUNTING_CASE(cpu_wide, "cpu-wide", "a CPU's events, through idle too,",
	      NEED_TWO_CPUS | NEED_SYSTEM_WIDE);
COUNTING_CASE(cgroup, "cgroup", "a cgroup's events", NEED_TWO_CPUS | NEEDS_OF_CGROUP);
COUNTING_CASE(inherited, "inherited", "inherited events", NEED_TWO_CPUS);
COUNTING_CASE(group, "group", "a group's events", 0);
COUNTING_CASE(long_counters, "long-counters", "64-bit events on programmable counters",
	      NEED_ARM64 | NEED_CYCLES);
