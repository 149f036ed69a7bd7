// SPDX-License-Identifier: GPL-2.0
/* Counts what each interval shows, for the verdict. */
#include <math.h>
#include <stdlib.h>

#include "check/period/event_state.h"

/* A random jump is this close to a multiple of 2^32 one time in 32. */
#define WRAP_SLACK (INT64_C(1) << 26)
/* Late interrupts end anywhere in a period. This allows for their favouring some part of it. */
#define PHASE_BIAS 4

bool is_wrap(int64_t error)
{
	int64_t size = llabs(limited(error)), beyond = llabs((int32_t)(uint32_t)size);

	return size > INT32_MAX && beyond <= WRAP_SLACK;
}

static void stats_violation(struct interval_stats *stats, const struct interval *interval)
{
	if (interval->violation.low > 0)
		add_violation(&stats->excess, interval->violation);
	if (interval->violation.high < 0)
		add_violation(&stats->shortfall, interval->violation);
	if (interval->dropped) {
		stats->dropped++;
		stats->dropped_events += (double)interval->unexplained;
		stats->dropped_periods += (double)interval->unexplained / (double)interval->due;
	} else if (is_wrap(interval->unexplained) && !stats->wraps++) {
		stats->wrap = interval->violation;
	}
	/* A count that is too high in one read() falls in the next, so the sign is not known. */
	if (interval->no_sample->fall > 0) {
		stats->falls++;
		stats->fall = fmax(stats->fall,
				   (double)interval->no_sample->fall + (double)interval->due);
	}
}

/* How unlikely it is that a late interrupt would end this close to a whole number of periods. */
static void stats_phase(struct interval_stats *stats, const struct interval *interval)
{
	double due = (double)interval->due, periods = round((double)interval->events / due);
	double distance = fabs((double)interval->events - periods * due) + 1;

	stats->bare_gaps++;
	if (periods < 2)
		return;
	stats->surprise -= log(fmin(1, PHASE_BIAS * 2 * distance / due));
	stats->bare_periods += periods - 1;
	stats->bare_events += (periods - 1) * due;
}

/* Where the period changed, an interval that is far closer to one of the two votes for it. */
static void stats_lag(struct interval_stats *stats, const struct interval *interval,
		      int64_t previous)
{
	int64_t off_own = llabs(interval->events - interval->due);
	int64_t off_previous = llabs(interval->events - previous);

	if (llabs(interval->due - previous) <= interval->due / 64)
		return;
	stats->changes++;
	stats->match_own += off_own < off_previous / 4;
	stats->match_previous += off_previous < off_own / 4;
}

static void stats_sample(struct interval_stats *stats, const struct event_state *state,
			 const struct interval *interval)
{
	const struct count_sample *end = interval->end;
	enum source source = state->account->source;
	double ratio = (double)interval->events / (double)interval->due;

	stats->samples++;
	stats->on_time += interval->on_time;
	stats->tight += interval->on_time && ratio <= 1 + RATIO_BOUND;
	stats->unthrottles += !!(end->causes & CAUSE_UNTHROTTLE);
	if (end->requested_period && end->requested_period != end->period) {
		stats->stale++;
		stats->stale_period = end->period;
		stats->stale_requested = end->requested_period;
	}
	if (interval->bare)
		stats_phase(stats, interval);
	/* A repeated sample says nothing of a scale. */
	if (!state->begun || interval->lost || (end->causes & CAUSE_NEW_PERIOD) ||
	    (!interval->events && interval->wall_ns == 0) ||
	    (interval->throttled && source != SOURCE_COUNTER))
		return;
	ratios_add(&stats->ratios, ratio);
	stats->ratio_periods += (double)interval->due;
	if (source == SOURCE_COUNTER)
		stats_lag(stats, interval, state->last.period);
}

void stats_interval(struct event_state *state, const struct interval *interval)
{
	for_each_stats(stats, state) {
		stats_violation(stats, interval);
		stats->error.high += interval->unsampled;
		stats->unsampled += interval->unsampled;
		stats->suspicious += interval->unsampled;
		if (!interval->is_last)
			stats_sample(stats, state, interval);
	}
}
