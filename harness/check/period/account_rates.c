// SPDX-License-Identifier: GPL-2.0
/* How fast an event counts: as its neighbouring intervals measure it, and at the very most. */
#include <math.h>
#include <stdlib.h>

#include "check/period/event_state.h"

/* No core runs at 8 GHz, or completes 16 instructions in a cycle. */
#define MOST_CYCLES_PER_NS 8
#define MOST_PER_CYCLE 16
/* A counter stands still in its interrupt handler, so a lower measured rate may be far too low. */
#define LEAST_LIMIT_PER_NS 2
#define FEWEST_NEIGHBOURS 3

void rates_add(struct event_state *state, const struct queued *arrived)
{
	const struct count_sample *end = &arrived->sample, *last = &state->arrived;
	const struct poll_summary *no_sample = &arrived->no_sample;
	double events = (double)difference(end->count, last->count), period = (double)end->period;
	double wall_ns = (double)difference(end->time_ns, last->time_ns), elapsed_ns = wall_ns;
	double events_no_sample = fmin((double)end->events_no_sample, events);
	struct rates *rates = &state->rates;

	if (has_rule(state, RULE_RUNNING))
		elapsed_ns = (double)difference(end->running_ns, last->running_ns);
	else if (end->sched_outs)
		return;
	if (!has_rule(state, RULE_TIMED) || events <= 0 || wall_ns <= 0 || elapsed_ns <= 0 ||
	    was_throttled(last, end))
		return;
	/* The period vouches for these events, whatever is wrong with the count. */
	rates->fastest = fmax(rates->fastest, fmin(events, period) / elapsed_ns);
	if (events >= 2 * fmax(period, (double)last->period) &&
	    state->account->source != SOURCE_SOFTWARE)
		return;
	if (has_rule(state, RULE_POLLS) && has_rule(state, RULE_READ_POLLS) &&
	    state->account->source == SOURCE_COUNTER &&
	    (events_no_sample <= 0 || no_sample->running_ns <= 0))
		return;
	rates->neighbours[rates->count++ % NEIGHBOURS] = (struct neighbour){
		.events = (float)events,
		.elapsed_ns = (float)elapsed_ns,
		.rate = (float)(events_no_sample > 0 && no_sample->running_ns > 0
					? events_no_sample / (double)no_sample->running_ns
					: events / elapsed_ns),
		.polls_ns = (float)(wall_ns * (1 - fmax(events_no_sample, 0) / events)),
	};
}

/*
 * The rate that was measured limits cycles unless they leave out the kernel, or the event may have
 * been stopped meanwhile with no record. It limits other events only in our own workload.
 */
static double rate_limit(const struct event_state *state, const struct interval *interval)
{
	bool is_cycles = has_rule(state, RULE_CYCLES);
	double most = MOST_CYCLES_PER_NS * (is_cycles ? 1 : MOST_PER_CYCLE);
	double measured = state->rates.fastest * (is_cycles ? RATE_HEADROOM : MOST_PER_CYCLE);

	if (state->account->source == SOURCE_TIMER)
		return MOST_SLEW;
	if (state->rates.count < MIN_RATIOS || interval->due < SKID_EVENTS ||
	    has_rule(state, RULE_USER_ONLY) || !has_rule(state, RULE_SCHED_OUTS_KNOWN) ||
	    !(is_cycles || has_rule(state, RULE_READ_POLLS)))
		return is_cycles ? most : fmax(most, measured);
	return fmin(most, fmax(measured, LEAST_LIMIT_PER_NS));
}

double events_that_fit(const struct event_state *state, const struct interval *interval, double ns)
{
	return rate_limit(state, interval) * (ns + CLOCK_STEP_NS);
}

static size_t neighbour_count(const struct event_state *state)
{
	return MIN(state->rates.count, NEIGHBOURS);
}

static double median(double *values, size_t count)
{
	qsort(values, count, sizeof(*values), compare_doubles);
	return values[count / 2];
}

double measured_rate(const struct event_state *state)
{
	size_t count = neighbour_count(state);
	double rates[NEIGHBOURS];

	if (state->account->source == SOURCE_TIMER)
		return 1;
	for (size_t i = 0; i < count; i++)
		rates[i] = state->rates.neighbours[i].rate;
	return count ? median(rates, count) : 0;
}

double usual_polls_ns(const struct event_state *state)
{
	size_t count = neighbour_count(state);
	double times_ns[NEIGHBOURS];

	for (size_t i = 0; i < count; i++)
		times_ns[i] = state->rates.neighbours[i].polls_ns;
	return count < FEWEST_NEIGHBOURS ? INFINITY : median(times_ns, count);
}

/* Each interval loses the time of one handler. The margin is how well that fits the neighbours. */
bool expected_events(const struct event_state *state, const struct interval *interval,
		     struct span *events)
{
	const struct neighbour *neighbours = state->rates.neighbours;
	double rate = measured_rate(state), values[NEIGHBOURS], handler, margin;
	size_t count = neighbour_count(state);

	if (!isfinite(interval->elapsed_ns))
		return false;
	*events = (struct span){ interval->elapsed_ns, interval->elapsed_ns };
	if (state->account->source == SOURCE_TIMER)
		return true;
	if (count < FEWEST_NEIGHBOURS)
		return false;
	for (size_t i = 0; i < count; i++)
		values[i] = rate * neighbours[i].elapsed_ns - neighbours[i].events;
	handler = median(values, count);
	for (size_t i = 0; i < count; i++)
		values[i] = fabs(values[i] - handler);
	margin = median(values, count);
	events->low = fmax(0, rate * interval->elapsed_ns - fmax(handler, 0) - margin);
	events->high = fmax(0, rate * interval->elapsed_ns - fmax(handler, 0)) + margin;
	return true;
}
