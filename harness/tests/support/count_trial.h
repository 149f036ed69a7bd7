/* SPDX-License-Identifier: GPL-2.0 */
/* One trial of a period case that samples: its readings, and the legal noise that they can get. */
#pragma once

#include "tests/support/count_edits.h"

#define for_each_reading(at, trial, from)                                \
	for (size_t at = (from); (at) < (trial)->readings.count; (at)++) \
		if ((trial)->readings.items[at].row.cpu == (trial)->cpu || (trial)->cpu < 0)

struct count_trial {
	const char *name, *kind;
	uint64_t number, random;
	struct readings readings;
	int64_t period;		    /* the first */
	int64_t cpu;		    /* that is edited, or -1 for all */
	size_t first, last;	    /* the readings that are edited */
	double error;		    /* that the edit leaves in the count, against its periods */
	double largest;		    /* the most that it is at any reading */
	double ratio, sample_ratio; /* of a scale; and of the count at the last edited sample */
	struct result result;
};

static inline struct count_sample *sample_at(const struct count_trial *trial, size_t at)
{
	return &trial->readings.items[at].row.sample;
}

static inline bool is_a(const struct count_trial *trial, size_t at, enum row_kind kind)
{
	return trial->readings.items[at].row.kind == kind;
}

/* Opens the readings, and seeds the trial from the case and the number. */
void trial_begin(struct count_trial *trial, const char *dir, const char *name, uint64_t number);
/* The records that came before a sample stay in the ring without it. Gives the next sample. */
struct count_sample *take_sample(struct count_trial *trial, size_t at);
/* Late interrupts, stalls, fewer polls, a lost record, a vanished overflow and a slewed clock. */
void add_noise(struct count_trial *trial);
