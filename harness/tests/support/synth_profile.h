/* SPDX-License-Identifier: GPL-2.0 */
/* A made-up `perf record -a` of tasks that move between CPUs, with its faults as options. */
#pragma once

#include "tests/support/synth.h"

#define PROFILE_INTERVAL_NS 250000
#define PROFILE_SLICE_NS (10 * PROFILE_INTERVAL_NS)
/* From a task's leaving one CPU to its arriving on another. */
#define PROFILE_MOVE_NS 20000

/* Zeroed, it is healthy: cycles at 4,000 Hz on 2 CPUs, for 200 time slices, with switch records. */
struct synth_profile {
	uint64_t seed;
	size_t cpus;
	uint64_t slices;
	uint64_t chain_depth; /* of call chains, on average */
	bool is_timer;	      /* cpu-clock */
	bool is_noisy;	      /* interrupts are late or skipped, records lost, events throttled */
	bool no_switches;

	/* Of one sample in the middle, on the last CPU. */
	int64_t wrong_time_ns;
	uint64_t wrong_period;
	bool zero_time, repeated;

	bool reread;		/* one round begins with the last samples of the round before */
	int64_t cpu_skew_ns;	/* of all records of the last CPU */
	int64_t sample_skew_ns; /* of all samples, and of no other record */
	int64_t interval_ns;	/* between samples, in place of the one that was asked for */
};

/* Adds the event and all the records to a new synth. */
void synth_profile(struct synth *synth, struct synth_profile profile);
