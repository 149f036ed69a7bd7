// SPDX-License-Identifier: GPL-2.0
/* The most that each term can be in one interval, by the evidence for it. */
#include <math.h>

#include "check/period/event_state.h"

/* CONFIG_HZ is at most 1000, and perf_event_mux_interval_ms at least 1. */
#define SHORTEST_TICK_NS 1e6

static double most_ticks(const struct interval *interval)
{
	return 1 + floor(interval->wall_ns / SHORTEST_TICK_NS);
}

static double most_sched_outs(const struct event_state *state, const struct interval *interval)
{
	double sched_outs =
		has_rule(state, RULE_OWNS_SCHED_OUTS) ? 0 : (double)interval->sched_outs;

	if (is_exact(state))
		return 0;
	if (!has_rule(state, RULE_SCHED_OUTS_KNOWN))
		return INFINITY;
	sched_outs += interval->throttled;
	if (is_timer(state))
		return sched_outs + interval->is_first;
	/* Frequency mode and multiplexing stop a counter at a tick, and leave no record. */
	if (has_rule(state, RULE_FREQUENCY) || (interval->end->causes & CAUSE_MULTIPLEXED))
		sched_outs += most_ticks(interval);
	return sched_outs + interval->is_last;
}

/* The longest period that can have been running in this interval. */
static double longest_period(const struct event_state *state, const struct interval *interval)
{
	double longest = (double)MAX(interval->due, state->last.period);

	if (is_exact(state) && (state->period_varies || has_rule(state, RULE_FREQUENCY)))
		return INFINITY;
	if (!has_rule(state, RULE_FREQUENCY))
		return interval->end->causes & CAUSE_NEW_PERIOD ? longest : (double)interval->due;
	/* Until a sample tells it, the period in frequency mode is not known. */
	if (interval->is_last)
		return interval->is_first ? longest : INFINITY;
	/* No sample told the period that was lost, but it has shrunk at most once a tick since. */
	return longest * pow(FASTEST_SHRINKING, 1 + most_ticks(interval));
}

/* A stop, a lost record and a new period can each take one period. */
static double most_discarded(const struct event_state *state, const struct interval *interval,
			     double sched_outs)
{
	bool new_period = interval->end->causes & CAUSE_NEW_PERIOD;
	double periods = sched_outs + (double)interval->lost + new_period, events;

	/* A throttled counter stands still, but others may count on. A timer skips the kernel. */
	if ((interval->throttled && state->account->source != SOURCE_COUNTER) ||
	    (is_timer(state) && has_rule(state, RULE_USER_ONLY)))
		return INFINITY;
	if (periods <= 0)
		return 0;
	events = periods * longest_period(state, interval);
	/* The overflow that was taken may have waited while the workload was held up. */
	if (has_rule(state, RULE_READ_POLLS) && !is_exact(state))
		events += events_that_fit(
			state, interval,
			has_rule(state, RULE_POLLS)
				? fmin(interval->wall_ns,
				       periods * (double)interval->no_sample->longest_ns)
				: interval->delay_ns);
	return events;
}

/* An interrupt is late by no more than fits in the time for which the polls do not vouch. */
static double most_skid(const struct event_state *state, const struct interval *interval)
{
	double skid;

	if (is_exact(state))
		return 0;
	skid = events_that_fit(state, interval, interval->delayed_ns);
	if (has_rule(state, RULE_READ_POLLS))
		skid = fmin(skid, fmax(0, (double)interval->events -
						  (double)interval->end->events_no_sample));
	return skid + SKID_EVENTS;
}

/*
 * A clock event counts perf's clock, but its timer runs on CLOCK_MONOTONIC, which may be slewed.
 * Where the samples are timestamped by that, they show the time that the timer saw.
 */
static void limit_clock(const struct event_state *state, const struct interval *interval,
			struct limits *limits)
{
	double events = (double)interval->events;

	/* A clock and its timer are stopped and started at different moments. */
	if (limits->restarts)
		limits->slack = (double)interval->due;
	if (!has_rule(state, RULE_MONOTONIC) || !isfinite(interval->wall_ns) || limits->restarts ||
	    interval->is_last) {
		limits->slack += fabs(events) * (MOST_SLEW - 1);
		return;
	}
	limits->shows_slew = true;
	limits->slew_ns = limited(to_count(events - interval->wall_ns));
	limits->skid += fabs((double)limits->slew_ns);
}

struct limits limits_of(const struct event_state *state, const struct interval *interval)
{
	double sched_outs = most_sched_outs(state, interval);
	struct limits limits = {
		.restarts = sched_outs > 0 || interval->lost ||
			    (interval->end->causes & CAUSE_NEW_PERIOD),
		.discarded = most_discarded(state, interval, sched_outs),
		.skid = most_skid(state, interval),
		.events = INFINITY,
	};

	if (state->account->source == SOURCE_COUNTER)
		limits.events = SKID_EVENTS + events_that_fit(state, interval, interval->wall_ns);
	/*
	 * A clock runs on between a sample's count and its time, so compare_with_twin() holds it
	 * against the time. The last sample's count was read after the time of the one before.
	 */
	if (is_timer(state) && interval->is_last)
		limits.events =
			SKID_EVENTS +
			events_that_fit(state, interval, state->last_wall_ns + interval->wall_ns);
	if (is_timer(state))
		limit_clock(state, interval, &limits);
	return limits;
}
