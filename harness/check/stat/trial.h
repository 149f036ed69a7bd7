/* SPDX-License-Identifier: GPL-2.0 */
/* The log of one run of a program, and its form as evidence. */
#pragma once

#include "api/evidence.h"
#include "check/stat/program.h"

/* What an OP_READ saw. The figures of the ring are sums since the event was opened. */
struct event_reading {
	int64_t count, enabled_ns, running_ns;
	int64_t samples; /* those in the ring, and those that PERF_FORMAT_LOST admits */
	int64_t period_sum, last_period, last_value;
	int64_t aux_bytes;
	int64_t untold_losses; /* how often its ring may have lost samples that nothing counts */
	int64_t stopped; /* a bit for each event that has been throttled, or its trace truncated */
	/* A task that reads its own mapped event makes a first read(), and then reads the page. */
	int64_t first_count, first_enabled_ns, first_running_ns;
	int64_t page_has_counter, page_count;
	int64_t page_has_time, page_enabled_ns, page_running_ns;
};

/* What getrusage() has charged to a task so far. */
struct task_usage {
	int64_t faults, switches;
};

struct step {
	struct op op;
	int64_t error;	/* errno, if the call was refused */
	int64_t end_ns; /* CLOCK_MONOTONIC_RAW, since the program began */
	/* Of work: how long it took, if its task stayed on the CPU throughout. Else 0. */
	int64_t unbroken_ns;
	struct task_usage usage, ended_usage; /* of the caller, and of the task that it ends */
	struct event_reading reading;
};

/* A read() of a pinned event in its error state gives end-of-file. */
#define ERROR_END_OF_FILE ENODATA

/* What the model must know of the machine. */
struct pmu_limits {
	int64_t counters;	    /* free ones, for any event */
	int64_t most_cycles_per_us; /* no core runs faster */
	int64_t counter_hz;
	int64_t counter_step_ns; /* by which user space's reading of the counter may lag */
};

struct trial {
	int64_t program; /* its number; the runs of one program share it */
	struct pmu_limits limits;
	int64_t signal; /* that killed it, or 0. SIGALRM is its timeout */
	size_t count;	/* of the steps that ended, and of the one that was killed */
	struct step steps[MAX_OPS];
};

/* Its bytes up to the end of its last step. */
static inline size_t trial_size(const struct trial *trial)
{
	return offsetof(struct trial, steps) + trial->count * sizeof(struct step);
}

/* Whether it is safe to judge. */
bool trial_is_well_formed(const struct trial *trial);
/* Its operations, without those that were refused. */
void trial_program(const struct trial *trial, struct program *program);

struct table *trials_create(struct evidence *out);
void trials_add(struct table *table, const struct trial *trial);
struct table *trials_open(struct evidence *in);
/* False at the end, or with the evidence's trouble. */
bool trials_next(struct evidence *in, struct table *table, struct trial *trial);
