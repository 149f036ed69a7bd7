/* SPDX-License-Identifier: GPL-2.0 */
/* What a recording's description says of its clock and of each event: what may and may not be. */
#pragma once

#include "perfdata/producer.h"

/* At HZ=100 and at HZ=1000. */
#define LONGEST_TICK_NS (10 * NS_PER_MS)
#define SHORTEST_TICK_NS NS_PER_MS
/* One update of the slowest counter that arm64 allows. It covers a fast timekeeper's update too. */
#define CLOCK_STEP_NS NS_PER_US

struct sample_clock {
	const char *name;
	bool can_be_set;
	bool is_monotonic; /* as the timers of cpu-clock and task-clock are */
	int64_t skew_ns;   /* how far it may legally differ between CPUs */
};

enum sample_kind {
	SAMPLE_COUNTER,	 /* of a CPU's own PMU */
	SAMPLE_TIMER,	 /* cpu-clock and task-clock */
	SAMPLE_SOFTWARE, /* all others, of which we assume least */
	SAMPLE_UNJUDGED,
};

/* Counts of the gaps between samples of one event. */
struct gap_counts {
	uint64_t count;
	double ns;
};

struct sampled_event {
	const struct recorded_event *event; /* NULL before its first sample */
	enum sample_kind kind;
	const char *why_unjudged;
	bool is_cpu_wide;	/* by its ID_INDEX, or since it has sampled the idle task */
	bool ends_at_exit;	/* it is closed before its task's last EXIT record is written */
	bool has_rings_per_cpu; /* so a CPU's samples come in order */
	bool has_true_mode;	/* a sample that says user space was taken there */
	bool can_repeat;	/* one occurrence may give several samples that are all alike */
	bool has_periods;
	double most_per_ns; /* that it can count; 0 if that is not known */
	/* From one sample to the next, as was asked for; 0 for a counter with a fixed period. */
	int64_t interval_ns;

	uint64_t samples;
	double period_sum;
	double sampled_ns, throttled_ns; /* in gaps of up to a tick */
	struct gap_counts gaps;
	struct gap_counts on_time;  /* near the interval */
	struct gap_counts steady;   /* not so, but like the gap before */
	struct gap_counts off_beat; /* of those, the ones that no timer can have made */
};

struct sample_clock sample_clock(const struct recording *recording);
void sampled_event_describe(struct sampled_event *sampled, const struct recording *recording,
			    const struct recorded_event *event);
