/* SPDX-License-Identifier: GPL-2.0 */
/* Seeded edits of a copied recording, at any place and share, and what a verdict owes them. */
#pragma once

#include "tests/support/trace_copy.h"

#define EVERY_CPU (-1)

/* Some of so many things in a row: a stretch of any length, or one in every few of it. */
struct share {
	size_t first, count, stride;
};

/* What was done to the timestamps, in the sizes that a verdict speaks of. */
struct time_edit {
	int64_t error_ns;
	bool grows; /* from nothing to that, as when the rate is scaled */
	int64_t largest_ns;
	int64_t lasting_ns; /* the most that it held through an eighth of a CPU's timestamps */
};

enum trace_damage {
	DROP_TRACE,
	DROP_AUX,
	REPEAT_TRACE,
	REPEAT_AUX,
	TRACE_DAMAGES,
};

bool one_in(uint64_t *state, uint64_t count);
/* Each doubling from the least is as likely as the next. */
uint64_t any_magnitude(uint64_t *state, uint64_t least, unsigned int doublings);
int any_cpu(uint64_t *state, const struct cpus *cpus);
struct share any_share(uint64_t *state, size_t total);
bool share_has(struct share share, size_t index);

/* Shifts or scales a share of the timestamps of one CPU, or of EVERY_CPU. */
struct time_edit edit_times(uint64_t *state, struct trace_copy *copy, int cpu);
/* Gives the promise that the result breaks for that edit, or NULL. */
const char *broken_promise(const struct time_edit *edit, const struct result *result);
/* Damages a share of one CPU's AUX records or of their trace, and gives how many bytes that is. */
uint64_t damage_trace(uint64_t *state, struct trace_copy *copy, enum trace_damage damage);
/* Loses a share of one CPU's records as a full ring does, with LOST records in their place. */
void lose_records(uint64_t *state, struct trace_copy *copy);
