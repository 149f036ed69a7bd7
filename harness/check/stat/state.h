/* SPDX-License-Identifier: GPL-2.0 */
/* What the interface promises of a program's events and tasks, after each of its operations. */
#pragma once

#include "check/stat/program.h"

/* In this order, so that MIN() is "and". */
enum certainty {
	NO,
	MAYBE,
	YES
};

struct event_state {
	struct op attr; /* the operation that opened it */
	bool is_open;
	int64_t leader; /* itself, if it has no other */
	int64_t owner;	/* the task whose prctl() reaches it, or -1 */
	/* It has an instance in each task that has inherited it. A CPU or cgroup event has [0]. */
	bool has_instance[MAX_TASKS];
	enum certainty enabled[MAX_TASKS]; /* its own state, whatever its leader's */
	bool was_enabled_by_call;
	bool was_inherited, has_lost_child;
	bool on_core_pmu; /* it is scheduled with hardware events, as it is or was in their group */
	bool is_multiplexed;  /* it has had to compete for counters */
	bool may_be_in_error; /* it is pinned, and may have lost them */
	bool is_unplugged;    /* its CPU has been offline */
	bool has_filter, has_bpf;
	bool ignores_work; /* its filter or its address rules the work out */

	int64_t ring;				   /* the event into whose ring it writes, or 0 */
	bool shares_page;			   /* another writes into its ring */
	int64_t period, least_period, most_period; /* now, and ever */
	int64_t overflow_limit;			   /* all that PERF_EVENT_IOC_REFRESH has allowed */
	bool is_past_limit; /* it may have been enabled again after that ran out */
};

struct task_state {
	bool was_started, is_alive, is_forked;
	int64_t cpu, cgroup;
};

struct program_state {
	int64_t counters; /* that the core's PMU has free for us */
	struct task_state tasks[MAX_TASKS];
	struct event_state events[MAX_EVENTS + 1];
	struct op filler; /* the OP_FILL_PMU in force; else its type is another */
	bool has_had_pinned_fillers;
};

void state_init(struct program_state *state, int64_t counters);
/* The operation must be well formed, and have succeeded. */
void state_apply(struct program_state *state, const struct op *op);
/* The first half of an OP_EXEC: the state in which the new image works. */
void state_exec(struct program_state *state, int64_t task);
/* Whether it is enabled in that task, and so is its leader. */
enum certainty state_enabled(const struct program_state *state, int64_t event, int64_t task);
/* Whether the event is open, and one of those that an ioctl or a prctl() is applied to. */
bool op_reaches(const struct program_state *state, const struct op *op, int64_t event);
