/* SPDX-License-Identifier: GPL-2.0 */
/* What the time judge keeps of its observations, and the shapes that it fits to that. */
#pragma once

#include "check/time/timing.h"

#define TRACK_SLICES 64
#define TRACK_PARTS 256
/* An error lasts if it runs through one in this many of a CPU's timestamps, in a row. */
#define LASTING_SHARE 8
/* The most violations in a row that still count as single reads going wrong. */
#define LONE_SPIKE_WIDTH 2
#define TIMELINE_SAMPLES 32
/* Errors are held within this, so that sums and differences of them cannot overflow. */
#define UNLIMITED_NS (INT64_C(1) << 61)

struct range {
	int64_t low, high; /* empty when low > high */
};

#define ANY_ERROR ((struct range){ -UNLIMITED_NS, UNLIMITED_NS })
#define EMPTY_RANGE ((struct range){ UNLIMITED_NS, -UNLIMITED_NS })

static inline struct range range_meet(struct range a, struct range b)
{
	return (struct range){ MAX(a.low, b.low), MIN(a.high, b.high) };
}

static inline struct range range_join(struct range a, struct range b)
{
	return (struct range){ MIN(a.low, b.low), MAX(a.high, b.high) };
}

static inline bool range_holds(struct range range, int64_t value)
{
	return range.low <= value && value <= range.high;
}

static inline bool range_empty(struct range range)
{
	return range.low > range.high;
}

/* How far from 0 it reaches. */
static inline int64_t range_reach(struct range range)
{
	return MAX(range.high, -range.low);
}

/* A run of consecutive brackets: their intersection, and the two observations that set it. */
struct slice {
	struct range error;
	struct observation sets_low, sets_high;
	uint64_t start_ns;
};

/* The intersection for each so many timestamps in a row. When the parts run out they merge in
 * pairs. */
struct parts {
	struct range errors[TRACK_PARTS];
	size_t count;
	unsigned int shift; /* each has 2^shift timestamps */
};

/* What the timestamps that lie outside their brackets show. */
struct wrong_timestamps {
	struct range error;	      /* the intersection for those timestamps alone */
	struct range since_first;     /* for every timestamp from the first of them on */
	struct range through_last;    /* and from the first of them to the last */
	uint64_t runs;		      /* that have one */
	uint64_t first_run, last_run; /* of those, counted from 1 among all */
};

/* One CPU. When its slices run out they merge in pairs, so each holds as many brackets. */
struct track {
	int32_t cpu;
	struct slice slices[TRACK_SLICES];
	size_t slice_count;
	uint64_t per_slice, in_last;
	struct range error; /* of all its slices */
	struct range hull;  /* holds the error of every single timestamp */
	struct parts parts;
	struct wrong_timestamps wrong;
	struct range run_start; /* the errors that the first timestamp of the latest run allows */
	uint64_t samples, zeros, runs, brackets, violated;
	uint64_t longest_violation; /* the most violated brackets in a row */
	uint64_t rises, falls, last_timestamp_ns;
	bool varies;		 /* not every timestamp is the same */
	uint64_t tail_violated;	 /* the unbroken run of violations at its end... */
	struct range tail_error; /* ...and their intersection */
	uint64_t first_ns, last_ns;
};

struct timing {
	struct track *by_cpu[MAX_CPUS + 1]; /* the first is for an unknown CPU */
	struct track **tracks;		    /* in order of CPU */
	size_t track_count;
	int64_t unjudged_ns; /* the largest possible error of a timestamp outside the tracks */
	bool converted;	     /* some timestamp differs from its ticks */
	struct observation violations[DETAIL_VIOLATIONS];
	size_t violation_count;
	struct observation
		timeline[TIMELINE_SAMPLES]; /* a ring, stopped around the first violation */
	uint64_t timeline_count, timeline_stop;
};

/* The errors that one observation allows. */
struct range observation_error(const struct observation *observation);
struct range slices_error(const struct track *track, size_t from, size_t to);

/* Each says whether the shape explains a track whose error is not constant. */
bool fit_drift(const struct track *track, double *low_ppm, double *high_ppm);
bool fit_step(const struct track *track, struct range *size, uint64_t *at_ns);
bool fit_spike(const struct track *track, struct range *worst);
/* An interval that holds the error of the track's wrong timestamps, however few they are. */
struct range wrong_timestamps_error(const struct track *track);

/* Limits the error of the timestamps from first to last, counted from 0. */
void parts_limit(struct parts *parts, uint64_t first, uint64_t last, struct range error);
/* Holds every lasting error of so many timestamps, whose brackets all meet in the constant one. */
struct range parts_lasting_error(const struct parts *parts, uint64_t samples,
				 struct range constant);
/* The most that a lasting error could be. */
int64_t hidden_step_ns(const struct track *track);

/* Names a known cause that would give an error of this size; says whether there was one. */
bool explain_size(const struct time_conv *conv, struct range size, struct result *result);
void timing_detail(const struct timing *timing, const struct timing_claim *claim,
		   struct result *result);
