/* SPDX-License-Identifier: GPL-2.0 */
/*
 * How much an event can have counted between two steps of a log. Known work raises the lower limit,
 * and only the time that passed, or what getrusage() saw, raises the upper. So noise widens the
 * interval, and cannot put a true value outside it.
 */
#pragma once

#include "check/stat/state.h"
#include "check/stat/trial.h"

/* A log, with the state before each of its steps and after the last. */
struct history {
	const struct trial *trial;
	struct program_state states[MAX_OPS + 1];
};

/*
 * A limit is kept as a sum, so that a reproducer can measure it anew on another machine:
 *
 *   constant + per_ns * (the weighted times) + per_idle_ns * (time_enabled - time_running)
 *
 * With is_in_cycles, both factors are still to be multiplied by the most cycles in a nanosecond.
 */
struct limit {
	double constant, per_ns, per_idle_ns;
	bool is_in_cycles;
	bool rests_on_usage; /* the constant holds events that another run need not repeat */
	/* For each step: the time from the end of the one before it, and its unbroken work. */
	int elapsed[MAX_OPS], unbroken[MAX_OPS];
};

struct limits {
	struct limit low, high;
};

/* The steps from one read of an event, or from its opening or reset, to a later read. */
struct step_range {
	const struct history *history;
	int64_t event;
	size_t from, to;
};

void history_build(struct history *history, const struct trial *trial);
double limit_value(const struct limit *limit, const struct trial *trial, double idle_ns);

void enabled_limits(const struct step_range *range, struct limits *limits);
void running_limits(const struct step_range *range, struct limits *limits);
/* With knows_idle, time_enabled and time_running were read at both ends as well. */
void count_limits(const struct step_range *range, bool knows_idle, struct limits *limits);
void sample_limits(const struct step_range *range, struct limits *limits);
void aux_limits(const struct step_range *range, struct limits *limits);
