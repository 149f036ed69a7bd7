/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The time judge. Each observation brackets a timestamp between two reference times, which limits
 * the timestamp's error to an interval. This intersects them per CPU and per slice of time, in
 * constant memory, and names the shape of any error. harness/README.md has the method.
 */
#pragma once

#include "api/detail.h"
#include "perfdata/timeconv.h"

struct observation {
	int32_t cpu;		      /* -1 when not known */
	uint64_t ticks;		      /* the raw timestamp */
	uint64_t time_ns;	      /* the timestamp under test, converted */
	uint64_t after_ns, before_ns; /* it was really taken between these reference times */
	int64_t allowance_ns;	      /* physical slack on either side */
};

struct timing_claim {
	const char *subject;	      /* "SPE time" */
	const struct time_conv *conv; /* lets raw ticks and an ignored epoch be named; or NULL */
	const struct cpus
		*cpus; /* each of these needs min_samples; NULL: those with most timestamps do */
	uint64_t min_samples;
	unsigned int suspects;	/* for a failure; the caller may narrow them afterwards */
	const char *high, *low; /* the words for an error of each sign, if not "late" and "early" */
	bool has_own_cause;	/* the caller's notes give the cause, so none is guessed */
};

struct timing;

struct timing *timing_new(void);
void timing_free(struct timing *timing);
/* Observations of one CPU should come roughly in order of time; CPUs may be mixed freely. */
void timing_add(struct timing *timing, const struct observation *observation);
/*
 * The fast way for a run of timestamps that share one bracket, of which the least is the first and
 * the greatest the last. Both observations carry the same CPU and bracket. Timestamps of 0 ticks go
 * in a run of their own.
 */
void timing_add_run(struct timing *timing, const struct observation *least,
		    const struct observation *greatest, uint64_t count);
/*
 * The same in three steps, for a long run about whose inside more is known. Between its ends, any
 * number of further limits may be put on its timestamps, which are counted from 0.
 */
void timing_begin_run(struct timing *timing, const struct observation *least);
void timing_limit_run(struct timing *timing, const struct observation *limit, uint64_t index);
void timing_end_run(struct timing *timing, const struct observation *greatest, uint64_t count);
/* A timestamp whose bracket is too wide to judge it by. It counts only in hidden_spike_ns. */
void timing_add_unjudged(struct timing *timing, const struct observation *observation);
/*
 * Gives the verdict against result->bound_ns, with samples, error_ns, CPUs, notes and detail.
 * A pass has the terms hidden_step_ns, the most that a lasting error could be, and hidden_spike_ns,
 * the most for a single timestamp; the second is absent if nothing limits it.
 * Failures are: zero, raw-ticks, stuck, backwards, drift, step, spike, jitter, cpu-offset, offset.
 */
void timing_judge(const struct timing *timing, const struct timing_claim *claim,
		  struct result *result);
