// SPDX-License-Identifier: GPL-2.0
/*
 * How wrong a count that balances could still be. While samples come on time the periods vouch for
 * it, to within a skid. Across a gap only time does: it should grow at the measured rate.
 */
#include <math.h>

#include "check/period/event_state.h"

static struct span span_sum(struct span a, struct span b)
{
	return (struct span){ a.low + b.low, a.high + b.high };
}

/* The error in the interval's events, of which the periods vouch for the floor. */
static struct span error_by_time(const struct event_state *state, const struct interval *interval,
				 double floor, bool *is_measured)
{
	double events = (double)interval->events;
	struct span expected = { floor, fmax(floor, 2 * events - floor) };

	*is_measured = expected_events(state, interval, &expected);
	/* Its time says nothing of an event that was stopped for an unknown part of it. */
	if (interval->throttled && !has_rule(state, RULE_THROTTLE_TIMES) &&
	    (!is_timer(state) || events - floor < expected.low - events)) {
		expected = (struct span){ floor, fmax(floor, events) };
		*is_measured = false;
	}
	return (struct span){ fmin(0, events - expected.high),
			      fmax(0, events - fmax(floor, expected.low)) };
}

/* What it could be by the time alone, where the workload is ours and so runs at a steady rate. */
static bool follow_by_time(const struct event_state *state, const struct interval *interval,
			   struct span *error)
{
	bool is_measured;

	*error = span_sum(state->run_error, error_by_time(state, interval, 0, &is_measured));
	return is_measured && has_rule(state, RULE_POLLS | RULE_STALLS);
}

static void close_run(struct rate_doubt *doubt)
{
	doubt->skids += doubt->run_skid;
	doubt->events += doubt->run_events;
	doubt->run_skid = doubt->run_events = doubt->run_rates = 0;
}

void end_run(struct event_state *state)
{
	state->error = span_sum(state->error, state->run_error);
	state->run_error = (struct span){ 0, 0 };
	close_run(&state->fast);
	close_run(&state->slow);
}

static void rest_on_rate(struct event_state *state, const struct interval *interval)
{
	state->timed_events += (double)interval->events;
	state->timed_rates += (double)interval->events * measured_rate(state);
}

/* The run vouches for its own rate, and the measured one is wrong by as much more as it differs. */
static void extend_run(const struct event_state *state, const struct interval *interval,
		       struct rate_doubt *doubt, double skid)
{
	double events = (double)interval->events, rate = measured_rate(state), own = rate, share;

	if (interval->end->events_no_sample > 0 && interval->no_sample->running_ns > 0)
		own = (double)interval->end->events_no_sample /
		      (double)interval->no_sample->running_ns;
	doubt->run_skid = fmax(0, skid);
	doubt->run_events += events;
	doubt->run_rates += events * own;
	if (rate <= 0 || doubt->run_events <= 0)
		return;
	share = (doubt->run_skid + fabs(doubt->run_rates / rate - doubt->run_events)) /
		doubt->run_events;
	if (doubt->best_rate > 0 && share >= doubt->best_share)
		return;
	doubt->best_share = share;
	doubt->best_rate = rate;
}

/* A count that runs fast gathers skid. One that runs slow has a sample sooner after a poll. */
static void test_rate(struct event_state *state, const struct interval *interval)
{
	double skid = (double)interval->residue;
	bool is_polled = has_rule(state, RULE_READ_POLLS) && has_rule(state, RULE_POLLS);
	double most_skid = has_rule(state, RULE_STALLS) ? fmin(state->most_skid, SKID_EVENTS)
							: state->most_skid;

	extend_run(state, interval, &state->fast, skid);
	extend_run(state, interval, &state->slow,
		   (is_polled ? (double)interval->no_sample->since_poll : most_skid) - skid);
}

/*
 * The rate is measured by the count, so a count that runs fast or slow shows only against the
 * periods. They limit that in all runs together. Or they limit it in the best run, and elsewhere
 * the rate is wrong by as much as it differs.
 */
static double error_of_rate(const struct event_state *state, const struct rate_doubt *doubt)
{
	double share = doubt->events > 0 ? doubt->skids / doubt->events : 0;

	if (state->timed_events <= 0)
		return 0;
	if (doubt->best_rate > 0)
		share = fmin(share,
			     doubt->best_share + fabs(state->timed_rates / state->timed_events /
							      doubt->best_rate -
						      1));
	return share * state->timed_events;
}

/* The most that the interrupt can have waited since the last poll that vouches for it. */
static double most_lateness(const struct event_state *state, const struct interval *interval)
{
	if (!has_rule(state, RULE_POLLS) || !has_rule(state, RULE_READ_POLLS) ||
	    interval->throttled)
		return 0;
	return measured_rate(state) * (double)interval->no_sample->tail_ns;
}

void weigh_on_time(struct event_state *state, const struct interval *interval)
{
	double skid = (double)interval->residue;
	struct span error = { fmin(0, skid - most_lateness(state, interval)), fmax(0, skid) };
	struct span by_time;

	if (is_exact(state))
		return;
	test_rate(state, interval);
	if (follow_by_time(state, interval, &by_time)) {
		rest_on_rate(state, interval);
		error.low = fmax(error.low, by_time.low);
		/* A skid that the polls belie may be a period whose sample was dropped. */
		if (skid <=
		    measured_rate(state) * (double)interval->no_sample->tail_ns + SKID_EVENTS)
			error.high = fmin(error.high, by_time.high);
	}
	state->run_error = error;
	if (!interval->is_first)
		state->most_skid = fmax(state->most_skid, skid);
	for_each_stats(stats, state)
		stats->single = fmax(stats->single, fmax(-error.low, error.high));
}

void weigh_gap(struct event_state *state, const struct interval *interval)
{
	double floor = fmin((double)interval->events, (double)(interval->due - state->residue));
	bool is_measured;
	struct span error = error_by_time(state, interval, floor, &is_measured);

	end_run(state);
	state->error = span_sum(state->error, error);
	if (!is_measured)
		return;
	rest_on_rate(state, interval);
	state->suspicious += fmax(0, error.high - SKID_EVENTS);
}

void weigh_early(struct event_state *state, const struct interval *interval)
{
	double early = (double)interval->residue;
	struct span by_time;

	if (follow_by_time(state, interval, &by_time) && !is_timer(state))
		early = fmax(early, by_time.low);
	state->early -= early;
	state->run_error = (struct span){ early, 0 };
	state->suspicious += fmax(0, -early - SKID_EVENTS);
	end_run(state);
}

void weigh_unfinished(struct event_state *state, const struct interval *interval)
{
	double events = (double)interval->events, unfinished = (double)interval->residue;
	double most = (double)interval->due - 1 + events - unfinished, least = 0;
	struct span expected = { 0, INFINITY };
	bool is_measured;

	if (!is_exact(state) && interval->throttled) {
		state->error =
			span_sum(state->error, error_by_time(state, interval, 0, &is_measured));
		return;
	}
	if (is_exact(state))
		least = events - unfinished;
	if (expected_events(state, interval, &expected)) {
		/* It may hold no part of an interrupt handler. */
		expected.high = measured_rate(state) * interval->elapsed_ns;
		most = fmin(most, ceil(expected.high));
	}
	if (!is_exact(state)) {
		least = expected.low;
		state->suspicious += fmax(0, events - expected.high - SKID_EVENTS);
	}
	state->error.low -= fmax(0, most - events);
	state->error.high += fmax(0, events - least);
}

/* No later sample tests the last one's skid. In a file it is taken to be like those before it. */
void weigh_last_skid(struct event_state *state)
{
	double skid = (double)state->residue;

	if (is_exact(state))
		return;
	end_run(state);
	state->error.low -= error_of_rate(state, &state->slow);
	state->error.high += error_of_rate(state, &state->fast);
	if (is_live(state) && state->stats.samples)
		state->error = span_sum(state->error, (struct span){ -SKID_EVENTS, SKID_EVENTS });
	else if (has_rule(state, RULE_STALLS))
		state->error.low -= SKID_EVENTS;
	else
		state->error.low -= fmax(0, state->most_skid - skid);
}
