/* The most that each term can be in one interval, by the evidence for it. */
#include <math.h>

#include "check/period/account_ledger.h"

/* CONFIG_HZ is at most 1000, and perf_event_mux_interval_ms at least 1. */
#define SHORTEST_TICK_NS 1e6

static double most_ticks(const struct interval *interval)
{
	return 1 + floor(interval->wall_ns / SHORTEST_TICK_NS);
}

static double most_stops(const struct ledger *ledger, const struct interval *interval)
{
	double stops = has_rule(ledger, RULE_OWNS_STOPS) ? 0 : (double)interval->stops;

	if (is_exact(ledger))
		return 0;
	if (!has_rule(ledger, RULE_STOPS_KNOWN))
		return INFINITY;
	stops += interval->throttled;
	if (is_timer(ledger))
		return stops + interval->is_first;
	/* Frequency mode and multiplexing stop a counter at a tick, and leave no record. */
	if (has_rule(ledger, RULE_FREQUENCY) || (interval->end->causes & CAUSE_MULTIPLEXED))
		stops += most_ticks(interval);
	return stops + interval->is_last;
}

/* The longest period that can have been running in this interval. */
static double longest_period(const struct ledger *ledger, const struct interval *interval)
{
	double longest = (double)MAX(interval->due, ledger->last.period);

	if (is_exact(ledger) && (ledger->period_varies || has_rule(ledger, RULE_FREQUENCY)))
		return INFINITY;
	if (!has_rule(ledger, RULE_FREQUENCY))
		return interval->end->causes & CAUSE_NEW_PERIOD ? longest : (double)interval->due;
	/* Until a sample tells it, the period in frequency mode is not known. */
	if (interval->is_last)
		return interval->is_first ? longest : INFINITY;
	/* No sample told the period that was lost, but it has shrunk at most once a tick since. */
	return longest * pow(FASTEST_SHRINKING, 1 + most_ticks(interval));
}

/* A stop, a lost record and a new period can each take one period. */
static double most_discarded(const struct ledger *ledger, const struct interval *interval,
			     double stops)
{
	bool new_period = interval->end->causes & CAUSE_NEW_PERIOD;
	double periods = stops + (double)interval->lost + new_period, events;

	/* A throttled counter stands still, but others may count on. A timer skips the kernel. */
	if ((interval->throttled && ledger->account->source != SOURCE_COUNTER) ||
	    (is_timer(ledger) && has_rule(ledger, RULE_USER_ONLY)))
		return INFINITY;
	if (periods <= 0)
		return 0;
	events = periods * longest_period(ledger, interval);
	/* The overflow that was taken may have waited while the workload was held up. */
	if (has_rule(ledger, RULE_WITNESSED) && !is_exact(ledger))
		events += events_that_fit(
			ledger, interval,
			has_rule(ledger, RULE_POLLS)
				? fmin(interval->wall_ns,
				       periods * (double)interval->silence->longest_ns)
				: interval->delay_ns);
	return events;
}

/* An interrupt is late by no more than fits in the time for which the polls do not vouch. */
static double most_skid(const struct ledger *ledger, const struct interval *interval)
{
	double skid;

	if (is_exact(ledger))
		return 0;
	skid = events_that_fit(ledger, interval, interval->held_ns);
	if (has_rule(ledger, RULE_WITNESSED))
		skid = fmin(skid, fmax(0, (double)interval->events - (double)interval->end->quiet));
	return skid + SKID_EVENTS;
}

/*
 * A clock event counts perf's clock, but its timer runs on CLOCK_MONOTONIC, which may be slewed.
 * Where the samples are stamped by that, they show the time that the timer saw.
 */
static void limit_clock(const struct ledger *ledger, const struct interval *interval,
			struct limits *limits)
{
	double events = (double)interval->events;

	/* A clock and its timer are stopped and started at different moments. */
	if (limits->restarts)
		limits->slack = (double)interval->due;
	if (!has_rule(ledger, RULE_MONOTONIC) || !isfinite(interval->wall_ns) || limits->restarts ||
	    interval->is_last) {
		limits->slack += fabs(events) * (MOST_SLEW - 1);
		return;
	}
	limits->shows_slew = true;
	limits->slew_ns = limited(to_count(events - interval->wall_ns));
	limits->skid += fabs((double)limits->slew_ns);
}

struct limits limits_of(const struct ledger *ledger, const struct interval *interval)
{
	double stops = most_stops(ledger, interval);
	struct limits limits = {
		.restarts =
			stops > 0 || interval->lost || (interval->end->causes & CAUSE_NEW_PERIOD),
		.discarded = most_discarded(ledger, interval, stops),
		.skid = most_skid(ledger, interval),
		.events = INFINITY,
	};

	if (ledger->account->source == SOURCE_COUNTER)
		limits.events = SKID_EVENTS + events_that_fit(ledger, interval, interval->wall_ns);
	/*
	 * A clock runs on between a sample's count and its time, so compare_with_twin() holds it
	 * against the time. The last sample's count was read after the time of the one before.
	 */
	if (is_timer(ledger) && interval->is_last)
		limits.events =
			SKID_EVENTS +
			events_that_fit(ledger, interval, ledger->last_wall_ns + interval->wall_ns);
	if (is_timer(ledger))
		limit_clock(ledger, interval, &limits);
	return limits;
}
