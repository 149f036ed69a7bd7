/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A program: a short list of perf calls and of known work, which up to three tasks make one at a
 * time. It is only data. harness/explore/README.md says what each operation does.
 */
#pragma once

#include "base/text.h"

#define MAX_OPS 64
/* Events are numbered from 1, so that 0 is none. */
#define MAX_EVENTS 6
/* Task 0 is the program's own, and starts the others. */
#define MAX_TASKS 3

#define for_each_event(e) for (int64_t(e) = 1; (e) <= MAX_EVENTS; (e)++)
#define for_each_task(t) for (int64_t(t) = 0; (t) < MAX_TASKS; (t)++)

/* The values of these five enums are stored in evidence, so new ones go at the end. */
enum op_type {
	OP_OPEN,
	OP_CLOSE,
	OP_READ,
	OP_WORK,
	OP_SLEEP,
	OP_MIGRATE,
	OP_ENABLE,
	OP_DISABLE,
	OP_RESET,
	OP_REFRESH,
	OP_PERIOD,
	OP_PAUSE_OUTPUT,
	OP_SET_OUTPUT,
	OP_SET_FILTER,
	OP_SET_BPF,
	OP_QUERY_BPF,
	OP_MODIFY_ATTRIBUTES,
	OP_PRCTL_ENABLE,
	OP_PRCTL_DISABLE,
	OP_FORK,
	OP_THREAD,
	OP_EXIT,
	OP_EXEC,
	OP_FILL_PMU,
	OP_FREE_PMU,
	OP_ENTER_CGROUP,
	OP_HOTPLUG,
	OP_TYPE_COUNT
};

/* What an event counts, the simplest first. */
enum event_kind {
	KIND_PAGE_FAULTS,
	KIND_TASK_CLOCK,
	KIND_CPU_CLOCK,
	KIND_CYCLES,
	KIND_INSTRUCTIONS,
	KIND_CONTEXT_SWITCHES,
	KIND_BREAKPOINT,
	KIND_TRACEPOINT,
	KIND_CNT_CYCLES,
	KIND_SPE,
	KIND_ETM,
	KIND_COUNT
};

enum scope {
	SCOPE_TASK,
	SCOPE_CPU,
	SCOPE_CGROUP,
	SCOPE_COUNT
};

/* A program uses two CPUs, whichever they are on the machine. These are bits of a set. */
enum program_cpu {
	ANY_CPU,
	FIRST_CPU,
	SECOND_CPU,
	BOTH_CPUS
};

enum op_flag {
	/* The perf_event_attr bits of the same names. */
	FLAG_DISABLED = 1 << 0,
	FLAG_INHERIT = 1 << 1,
	FLAG_PINNED = 1 << 2,
	FLAG_EXCLUSIVE = 1 << 3,
	FLAG_EXCLUDE_KERNEL = 1 << 4,
	FLAG_EXCLUDE_HOST = 1 << 5,
	FLAG_FREQ = 1 << 6,
	FLAG_INHERIT_STAT = 1 << 7,
	FLAG_INHERIT_THREAD = 1 << 8,
	FLAG_ENABLE_ON_EXEC = 1 << 9,
	FLAG_REMOVE_ON_EXEC = 1 << 10,
	/* The format fields of arm64's core PMU. */
	FLAG_LONG = 1 << 11,
	FLAG_RDPMC = 1 << 12,
	FLAG_MMAP = 1 << 13,
	FLAG_STACK_USER = 1 << 14, /* samples are large, so that the ring fills */
	/* PERF_FORMAT_GROUP; PERF_IOC_FLAG_GROUP; or a read() of the event through its leader. */
	FLAG_GROUP = 1 << 15,
	FLAG_SPIN = 1 << 16, /* from this task's start on, tasks spin while they wait their turn */
};
#define FLAG_COUNT 17

/* The root, one below it, and one below that. */
#define CGROUP_LEVELS 3

/* What an operation does not use is 0. Every member is 64 bits wide, as a table's are. */
struct op {
	int64_t type;
	int64_t task; /* the one that makes the call */
	int64_t event;
	int64_t leader; /* of a new event; or the event that takes another's output */
	int64_t kind, scope;
	int64_t target; /* the task that is watched, started or ended; or a cgroup's level */
	int64_t cpu;
	int64_t flags;
	int64_t amount; /* a period or frequency, an ioctl's argument, loops of work, or ns */
	int64_t hits;	/* of work: this many page faults, getppid() calls and watched stores */
};

struct program {
	size_t count;
	uint64_t needs_new_process; /* and so a perf context that no other program has used */
	struct op ops[MAX_OPS];
};

/* An initialiser for one. */
#define PROGRAM(...)                                                            \
	{                                                                       \
		sizeof((struct op[]){ __VA_ARGS__ }) / sizeof(struct op), true, \
		{                                                               \
			__VA_ARGS__                                             \
		}                                                               \
	}

/* Work that is long beside the calls around it, and a period that it spans several times. */
#define USUAL_LOOPS 400000
#define USUAL_HITS 24
#define USUAL_WORK OP_WORK, .amount = USUAL_LOOPS, .hits = USUAL_HITS
#define USUAL_SLEEP OP_SLEEP, .amount = NS_PER_MS
/* At 3 GHz this stays below the kernel's default limit of 100,000 samples a second. */
#define SHORTEST_PERIOD 100000

static inline bool kind_is_clock(int64_t kind)
{
	return kind == KIND_TASK_CLOCK || kind == KIND_CPU_CLOCK;
}

/* Whether it takes a counter of the core's PMU. */
static inline bool kind_is_hardware(int64_t kind)
{
	return kind == KIND_CYCLES || kind == KIND_INSTRUCTIONS || kind == KIND_CNT_CYCLES;
}

static inline bool kind_is_trace(int64_t kind)
{
	return kind == KIND_SPE || kind == KIND_ETM;
}

/* Whether the kernel counts it one occurrence at a time, and so without skid. */
static inline bool kind_is_exact(int64_t kind)
{
	return !kind_is_clock(kind) && !kind_is_hardware(kind) && !kind_is_trace(kind);
}

static inline bool op_starts_task(const struct op *op)
{
	return op->type == OP_FORK || op->type == OP_THREAD;
}

static inline bool op_ends_task(const struct op *op)
{
	return op->type == OP_EXIT || op->type == OP_EXEC;
}

/* Whether every member is in its range, so that it is safe to use as an index. */
bool op_is_well_formed(const struct op *op);

const char *op_type_name(int64_t type);
const char *kind_name(int64_t kind);
const char *scope_name(int64_t scope);
const char *flag_name(int bit);
/* "open e2 page-faults leader=e1" */
void op_describe(const struct op *op, struct text *text);
/* Each operation, with "; " between them. The caller frees it. */
char *program_describe(const struct program *program);
