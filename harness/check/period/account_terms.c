// SPDX-License-Identifier: GPL-2.0
/*
 * The identity for one interval between two samples:
 *
 *   the last sample's skid + the events = the period + events that were discarded + this skid
 *
 * Evidence limits the last two. If no values within those limits fit, the interval is a violation.
 * If some do, the likeliest go in the terms, and the doubt that is left goes to the count's error.
 */
#include <math.h>

#include "check/period/event_state.h"

/* Moves events from the residue to a term. */
static void explain(struct event_state *state, struct interval *interval, enum term_kind which,
		    int64_t events)
{
	add_term(state->account, which, events);
	interval->residue -= events;
	if (which == TERM_UNEXPLAINED)
		interval->unexplained += events;
	else if (events)
		state->correction = which;
}

/* The same, for events that would look no different if their samples had been dropped. */
static void explain_in_doubt(struct event_state *state, struct interval *interval,
			     enum term_kind which, int64_t events)
{
	explain(state, interval, which, events);
	interval->unsampled += (double)events;
}

static int64_t whole_periods(const struct interval *interval)
{
	return interval->residue - interval->residue % interval->due;
}

/* The events of a time in which the workload is known not to have run. */
static double events_held_up(const struct event_state *state, const struct interval *interval,
			     double ns)
{
	double rate = measured_rate(state);

	return rate > 0 ? rate * MOST_SLEW * ns : events_that_fit(state, interval, ns);
}

/* A LOST record counts any kind of record, so it may stand for fewer samples. */
static void explain_lost(struct event_state *state, struct interval *interval)
{
	int64_t samples = MIN(MAX(interval->residue, 0) / interval->due, interval->lost);

	if (state->period_varies || has_rule(state, RULE_FREQUENCY)) {
		explain_in_doubt(state, interval, TERM_LOST, MAX(interval->residue, 0));
		return;
	}
	explain(state, interval, TERM_LOST, samples * interval->due);
	if (samples == interval->lost)
		return;
	state->error.high += (double)samples * (double)interval->due;
	state->error.low -= (double)(interval->lost - samples) * (double)interval->due;
}

/* The fewest events that a sample could have stood for, had one been dropped in this interval. */
static double shortest_period(const struct event_state *state, const struct interval *interval)
{
	double period = (double)MIN(interval->due, state->last.period);

	return has_rule(state, RULE_FREQUENCY) ? period / FASTEST_SHRINKING : period;
}

/* The events before this sample in which, as the workload saw, no interrupt could be taken. */
static double events_shown_late(const struct event_state *state, const struct interval *interval)
{
	if (has_rule(state, RULE_POLLS | RULE_STALLS))
		return events_held_up(state, interval, (double)interval->no_sample->tail_ns);
	if (has_rule(state, RULE_READ_POLLS))
		return SKID_EVENTS + events_held_up(state, interval, interval->delayed_ns);
	return interval->delay_ns > 0 ? events_held_up(state, interval, interval->delay_ns) : 0;
}

/* The same anywhere in the interval. Only a restart can take the interrupt that waited there. */
static double events_shown_held(const struct event_state *state, const struct interval *interval)
{
	double ns = has_rule(state, RULE_POLLS | RULE_STALLS)
			    ? (double)interval->no_sample->longest_ns
			    : interval->delay_ns;

	return fmax(events_shown_late(state, interval),
		    ns > 0 ? events_held_up(state, interval, ns) : 0);
}

/* The driver gives up the overdue periods of an interrupt that is a period late. A timer keeps its
 * beat. */
static void explain_late(struct event_state *state, struct interval *interval)
{
	int64_t late = is_timer(state) ? whole_periods(interval) : interval->residue;
	double unshown = (double)late - events_shown_late(state, interval);
	double due = (double)interval->due;
	bool skips_kernel = is_timer(state) && has_rule(state, RULE_USER_ONLY);

	if (unshown > 0 && interval->restarts)
		unshown = fmax(due, (double)late - events_shown_held(state, interval));
	if (unshown > 0)
		interval->unsampled += fmin((double)late, ceil(unshown / due) * due);
	explain(state, interval, skips_kernel ? TERM_KERNEL_TIME : TERM_LATE, late);
}

/* Where a period is cut short, what is left of it is too little to have had a sample. */
static void doubt_long_rest(const struct event_state *state, struct interval *interval)
{
	double rest = (double)interval->residue, period = shortest_period(state, interval);

	if (rest >= period && rest - events_shown_held(state, interval) >= period / 2)
		interval->unsampled += rest;
}

/* Outside the time between THROTTLE and UNTHROTTLE a clock owes a sample for each period. */
static void explain_throttled(struct event_state *state, struct interval *interval)
{
	double due = (double)interval->due;
	double free_ns = fmin(interval->free_ns, (double)interval->events);
	double owed = interval->is_last ? floor(free_ns / due) : round(free_ns / due) - 1;
	/* Its tail may reach back into the throttle, and then the workload never ran since. */
	double late = fmin(events_shown_late(state, interval), free_ns);

	if (is_timer(state) && has_rule(state, RULE_THROTTLE_TIMES))
		interval->unsampled += fmax(0, owed - floor(late / due)) * due;
	else if (has_rule(state, RULE_THROTTLE_TIMES))
		interval->unsampled += (double)interval->residue;
	explain(state, interval, TERM_THROTTLED, interval->residue);
}

/* With no polls the phase chooses the name: after a missing sample the skid is as ever. */
static bool is_in_phase(const struct event_state *state, const struct interval *interval)
{
	int64_t near = interval->due / 64;

	return !is_timer(state) && !has_rule(state, RULE_FREQUENCY) &&
	       interval->due >= STEADY_PERIOD &&
	       (interval->events + near) % interval->due <= 2 * near;
}

/* What cannot be this sample's skid was discarded, here or at an earlier stop. */
static void explain_discarded(struct event_state *state, struct interval *interval,
			      double most_skid)
{
	int64_t whole = whole_periods(interval), events = whole;
	enum term_kind which = whole ? TERM_VANISHED : state->correction;
	double waited;

	if (is_exact(state)) {
		explain_in_doubt(state, interval, TERM_THROTTLED, interval->residue);
		return;
	}
	if (is_timer(state))
		which = whole && has_rule(state, RULE_USER_ONLY) ? TERM_KERNEL_TIME : TERM_TIMER;
	else if (has_rule(state, RULE_FREQUENCY))
		which = TERM_FREQUENCY;
	if (!whole || which == TERM_FREQUENCY)
		events = interval->residue - MIN(state->residue, to_count(most_skid));
	explain_in_doubt(state, interval, which, events);
	/* Beyond the period that was taken, events are not in doubt if no sample could come. */
	waited = events_shown_held(state, interval);
	if (events > interval->due && waited >= shortest_period(state, interval))
		interval->unsampled -= fmin(waited, (double)(events - interval->due));
}

/*
 * If a timer's first sample came late, a gap after it is a little short of two periods. The polls
 * tell that from a skid.
 */
static void doubt_timer_skid(const struct event_state *state, struct interval *interval)
{
	double grown = (double)(interval->residue - state->residue);

	if (is_timer(state) && has_rule(state, RULE_POLLS) &&
	    grown - events_shown_late(state, interval) > (double)interval->due / 2)
		interval->unsampled += (double)interval->due;
}

static void explain_residue(struct event_state *state, struct interval *interval, double most_skid)
{
	bool restarted = (interval->end->causes & CAUSE_NEW_PERIOD) ||
			 (interval->throttled && is_timer(state));
	int64_t before;

	if (interval->lost)
		explain_lost(state, interval);
	before = interval->residue;
	if (restarted && interval->residue > 0 && interval->throttled) {
		explain_throttled(state, interval);
	} else if (restarted && interval->residue > 0) {
		doubt_long_rest(state, interval);
		explain(state, interval, TERM_NEW_PERIOD, interval->residue);
	} else if ((double)interval->residue > most_skid) {
		explain_discarded(state, interval, most_skid);
	} else if (!is_live(state) && interval->residue >= interval->due &&
		   is_in_phase(state, interval)) {
		explain_in_doubt(state, interval, TERM_VANISHED, whole_periods(interval));
	}
	if (interval->residue >= interval->next_due)
		explain_late(state, interval);
	else
		doubt_timer_skid(state, interval);
	interval->gap = interval->residue != before && !restarted;
	interval->on_time = !interval->gap && !interval->lost && !restarted;
	interval->bare = interval->gap && !is_live(state) && !interval->restarts &&
			 state->account->source == SOURCE_COUNTER && interval->due >= STEADY_PERIOD;

	/* Doubt that is counted in full needs no second measure. */
	if ((double)(before - interval->residue) > interval->unsampled) {
		weigh_gap(state, interval);
	} else if (interval->residue < 0) {
		weigh_early(state, interval);
		explain(state, interval, state->correction, interval->residue);
	} else {
		weigh_on_time(state, interval);
	}
}

/* The words for a violation: whole periods that took their time are dropped samples. */
static bool looks_dropped(const struct event_state *state, const struct interval *interval,
			  int64_t whole)
{
	double events = (double)interval->events;
	struct span expected;

	/* Our workload causes one such event between two polls. */
	if (is_exact(state) && has_rule(state, RULE_POLLS) && !interval->lost &&
	    interval->no_sample->since_poll > interval->events / 2 + interval->due)
		return false;
	if (is_exact(state))
		return interval->residue > 0 && (interval->is_last || state->period_varies ||
						 interval->residue % interval->due == 0);
	if (interval->violation.low <= 0 || whole <= 0)
		return false;
	if (expected_events(state, interval, &expected))
		return events - expected.high < (double)whole / 2;
	return events <= events_that_fit(state, interval, interval->wall_ns);
}

static void explain_violation(struct event_state *state, struct interval *interval)
{
	int64_t due = interval->due;
	int64_t whole = (interval->events - (interval->is_last ? 0 : due - due / 2)) / due * due;

	interval->dropped = looks_dropped(state, interval, whole);
	end_run(state);
	if (interval->is_last) {
		explain(state, interval, TERM_UNEXPLAINED,
			interval->dropped ? whole : interval->residue);
		return;
	}
	explain(state, interval, TERM_UNEXPLAINED,
		interval->dropped && !is_exact(state)
			? whole
			: interval->residue - MIN(state->residue, SKID_EVENTS));
	if (interval->residue < 0 || interval->residue >= due)
		explain(state, interval, TERM_UNEXPLAINED, interval->residue);
}

/* A file need not begin where its events did, and cannot say when that was. */
static bool takes_first_count(struct event_state *state, struct interval *interval)
{
	bool fits =
		interval->residue >= 0 &&
		interval->residue < (is_exact(state) ? 1 : MIN(interval->due, interval->next_due));
	double residue = (double)interval->residue;
	/* The overflow came within the first period of a stall that lasts until the sample. */
	double stalled = measured_rate(state) * (double)interval->no_sample->tail_ns;

	if (state->begun || (fits && !has_rule(state, RULE_CONTINUED)))
		return false;
	if (!has_rule(state, RULE_CONTINUED)) {
		interval->unsampled =
			fmin(fabs(residue), fabs(residue - stalled) + (double)interval->due);
		state->error.low += fmin(0, residue);
	}
	explain(state, interval, TERM_BEFORE, interval->residue);
	state->carried = (struct span){ 0, is_exact(state) ? 0 : (double)interval->next_due };
	return true;
}

/* With the last sample's skid, what is left may still reach an overflow that gave no sample. */
static void doubt_last_overflow(const struct event_state *state, struct interval *interval)
{
	if (state->residue + interval->residue >= interval->due &&
	    events_shown_late(state, interval) < (double)interval->residue / 2)
		interval->unsampled += (double)interval->due;
}

/* The last read() ends no period. It should be less than one past the last sample. */
static void balance_last(struct event_state *state, struct interval *interval,
			 const struct limits *limits)
{
	double events = (double)interval->events;
	double most = fmin(limits->events, (double)interval->due - 1 + limits->skid +
						   limits->discarded + limits->slack);

	interval->residue = interval->events;
	if (events < 0 || events > most) {
		interval->violation = (struct span){ events - most, events };
		/* The samples that are missing would have changed the period, by any amount. */
		if (has_rule(state, RULE_FREQUENCY) && is_exact(state) && events > 0)
			interval->violation = (struct span){ 1, 2 * events };
		explain_violation(state, interval);
	} else {
		if (interval->lost)
			explain_lost(state, interval);
		if (has_rule(state, RULE_FREQUENCY) && !is_exact(state))
			doubt_long_rest(state, interval);
		else if (interval->residue >= interval->due && interval->throttled)
			explain_throttled(state, interval);
		else if (interval->residue >= interval->due)
			explain_late(state, interval);
		else if (!interval->throttled)
			doubt_last_overflow(state, interval);
		weigh_unfinished(state, interval);
	}
	add_term(state->account, TERM_UNFINISHED, interval->residue);
}

/*
 * The driver carries a skid into the next period, unless it is longer than that. After a restart it
 * is not known whether it was this interrupt that came so late, or one that was discarded. That
 * holds too where a stop may not discard one: if it did, the next sample is not at fault.
 */
static struct span carried_on(const struct event_state *state, const struct interval *interval,
			      struct span skid)
{
	double next_due = (double)interval->next_due;

	if (skid.high < next_due)
		return skid;
	if (skid.low < next_due || interval->restarts || interval->sched_outs || is_timer(state) ||
	    !is_live(state))
		return (struct span){ 0, next_due };
	return (struct span){ 0, 0 };
}

/* It holds the error of a count that is too low for its period, or too high. */
static struct span size_of_violation(const struct event_state *state,
				     const struct interval *interval, const struct limits *limits,
				     struct span both, double excess)
{
	double late = 0;

	if (both.high >= 0 && interval->events >= 0)
		return (struct span){ fmax(fmax(0, both.low - limits->discarded) - limits->skid,
					   excess - limits->events),
				      both.high };
	if (!is_exact(state))
		late = SKID_EVENTS + events_that_fit(state, interval, interval->delayed_ns);
	return (struct span){ both.low - fmin(limits->discarded + late, limits->events),
			      both.high < 0 ? both.high : (double)interval->events };
}

static void balance_sample(struct event_state *state, struct interval *interval,
			   const struct limits *limits)
{
	int64_t excess = interval->events - limits->slew_ns - interval->due;
	/* What the identity leaves for the discarded events and the skid, and so for the skid. */
	struct span both = { state->carried.low + (double)excess - limits->slack,
			     state->carried.high + (double)excess + limits->slack };
	struct span skid = { fmax(0, both.low - limits->discarded), fmin(both.high, limits->skid) };

	interval->residue = state->residue + excess;
	if (takes_first_count(state, interval))
		return;
	if (skid.low <= skid.high && (double)excess <= limits->events && interval->events >= 0) {
		explain_residue(state, interval, skid.high);
	} else {
		interval->violation =
			size_of_violation(state, interval, limits, both, (double)excess);
		explain_violation(state, interval);
		skid = (struct span){ 0, limits->skid };
	}
	state->carried = carried_on(state, interval, skid);
}

void balance_interval(struct event_state *state, struct interval *interval)
{
	struct limits limits = limits_of(state, interval);

	interval->restarts = limits.restarts;
	if (limits.shows_slew) {
		add_term(state->account, TERM_SLEW, limits.slew_ns);
		state->slew_ns += (double)limits.slew_ns;
		state->slewed_ns += interval->wall_ns;
	}
	if (interval->is_last) {
		balance_last(state, interval, &limits);
		return;
	}
	balance_sample(state, interval, &limits);
	state->residue = interval->residue;
}
