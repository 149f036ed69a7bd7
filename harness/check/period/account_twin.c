// SPDX-License-Identifier: GPL-2.0
/* Holds a count against another of the same thing, and a clock against the time that passed. */
#include <math.h>

#include "check/period/event_state.h"

/* A hypervisor starts and stops a guest's counters one by one, each within some thousand cycles. */
#define EVENTS_PER_STOP 5000

/* A sample's count is read before its own time is taken, and after the last sample's. */
static void compare_with_time(struct event_state *state, struct interval *interval)
{
	double rate = has_rule(state, RULE_MONOTONIC) ? MOST_SLEW : 1;
	double gain_ns = (double)interval->events - rate * interval->wall_ns;
	struct span *ahead = &state->ahead_ns;

	if (interval->throttled && !has_rule(state, RULE_OWNS_THROTTLE))
		gain_ns = fmin(gain_ns, 0);
	ahead->low = fmax(ahead->low, -rate * state->last_wall_ns) + gain_ns;
	ahead->high = fmax(0, ahead->high + (double)interval->events - interval->free_ns / rate);
	state->last_wall_ns = interval->wall_ns;
	if (ahead->low <= SKID_EVENTS)
		return;
	if (interval->violation.high == 0)
		interval->violation =
			(struct span){ ahead->low - SKID_EVENTS, fmax(ahead->low, ahead->high) };
	*ahead = (struct span){ -INFINITY, 0 };
}

/* By how much two counts of one thing may part for good in this interval. */
static double allowed_parting(const struct event_state *state, const struct interval *interval)
{
	bool stopped = interval->sched_outs || interval->lost || interval->is_first ||
		       interval->is_last || interval->throttled ||
		       (interval->end->causes & CAUSE_NEW_PERIOD);

	/* A clock and time_running are started and stopped at different moments. */
	if (is_timer(state))
		return stopped ? interval->wall_ns * MOST_SLEW : 0;
	return EVENTS_PER_STOP * (1 + (double)interval->sched_outs) +
	       events_that_fit(state, interval, interval->delay_ns);
}

static void follow_course(const struct event_state *state, const struct interval *interval,
			  struct course *course, double gain)
{
	double now = course->now + gain, highest = now;

	if (is_timer(state) && !interval->is_last)
		highest = fmax(now, fmax(course->now, course->before));
	*course = (struct course){ now, course->now, fmin(course->least, highest),
				   fmax(course->most, now) };
}

static void follow_offset(struct event_state *state, const struct interval *interval, double gain)
{
	struct offset *offset = &state->twin;
	double allowed = allowed_parting(state, interval);
	/* A clock is read before time_running, which runs on meanwhile. */
	double sooner =
		is_timer(state) ? (interval->wall_ns + interval->next_wall_ns) * MOST_SLEW : 0;
	double now = offset->compared.now + gain;
	struct span base = { now - SKID_EVENTS, now + sooner };

	follow_course(state, interval, &offset->compared, gain);
	for_each_stats(stats, state)
		stats->single = fmax(stats->single, fabs(now));
	offset->allowed += allowed;
	offset->delayed +=
		events_that_fit(state, interval, fmax(0, (double)interval->end->delay_ns));
	offset->passing = sooner + SKID_EVENTS;
	offset->base.low = fmax(offset->base.low - allowed, base.low);
	offset->base.high = fmin(offset->base.high + allowed, base.high);
	if (offset->base.low <= offset->base.high)
		return;
	offset->violations++;
	offset->base = base;
}

static void stats_twin(struct event_state *state, const struct interval *interval, double twin)
{
	bool throttled = interval->end->causes & CAUSE_UNTHROTTLE;

	/* A last read() may find the event still throttled. */
	if (interval->lost || (interval->throttled && !throttled) || !isfinite(twin))
		return;
	for_each_stats(stats, state) {
		stats->twin_count[throttled] += (double)interval->events;
		stats->twin_total[throttled] += twin;
		if (twin >= STEADY_PERIOD)
			ratios_add(&stats->twin[throttled], (double)interval->events / twin);
	}
}

static void widen(struct span *span, double error)
{
	span->low += fmin(error, 0);
	span->high += fmax(error, 0);
}

static double error_if_stopped(const struct event_state *state, const struct interval *interval,
			       double gain)
{
	double beyond = (double)(interval->events - (interval->is_last ? 0 : interval->due));
	/* The twin's clock is not slewed, as that of the records may be. */
	double rate = interval->sched_outs || interval->wall_ns <= 0
			      ? 1
			      : ((double)interval->events - gain) / interval->wall_ns;
	double by_time = gain + rate * (double)interval->end->throttled_ns;

	/* It is not known for how much of the throttle a task was switched out. */
	if (is_timer(state) && has_rule(state, RULE_THROTTLE_TIMES) &&
	    (!interval->sched_outs || fabs(by_time) < fabs(beyond)))
		return by_time;
	return beyond;
}

static struct span span_of(const struct course *course)
{
	return (struct span){ course->least, course->most };
}

/* A kernel does the same at every throttle. */
static struct span narrower(struct span on, struct span still)
{
	return on.high - on.low < still.high - still.low ? on : still;
}

void compare_with_twin(struct event_state *state, struct interval *interval)
{
	double twin = (double)difference(interval->end->twin, state->last.twin);
	double events = (double)interval->events, gain = events - twin, if_stopped;
	double fit = SKID_EVENTS + events_that_fit(state, interval, interval->wall_ns);

	if (is_timer(state))
		compare_with_time(state, interval);
	if (!has_rule(state, RULE_TWIN)) {
		if (is_timer(state))
			stats_twin(state, interval, interval->wall_ns);
		return;
	}
	stats_twin(state, interval, twin);
	if (!is_timer(state) && twin > fit && twin - events > fit) {
		for_each_stats(stats, state)
			add_violation(&stats->twin_jumps,
				      (struct span){ twin - fmax(fit, events), twin });
		return;
	}
	if_stopped = interval->throttled ? error_if_stopped(state, interval, gain) : gain;
	follow_course(state, interval, &state->twin.if_counts_on, gain);
	follow_course(state, interval, &state->twin.if_stands_still, if_stopped);
	if (interval->throttled)
		widen(&state->twin.stands_still, if_stopped);
	/* A throttled clock may lose the gap. That other counts part there is a known defect. */
	if (interval->throttled &&
	    (!has_rule(state, RULE_OWNS_THROTTLE) || (is_timer(state) && gain < 0))) {
		widen(&state->twin.counts_on, gain);
		if (is_timer(state)) {
			/* The readings at its two ends are not compared, so their lag stays. */
			state->twin.base.low -= state->twin.passing;
			state->twin.base.high +=
				(interval->wall_ns + interval->next_wall_ns) * MOST_SLEW;
		}
		return;
	}
	follow_offset(state, interval, gain);
}

/* The timer's clock may have been slewed by what the workload measured, or by the most allowed. */
static double unshown_slew_ns(const struct event_state *state)
{
	double shown_ns = 0;

	if (has_rule(state, RULE_POLLS))
		shown_ns = fabs((double)difference(state->last.slew_ns, state->start.slew_ns));
	else if (has_rule(state, RULE_TWIN))
		shown_ns = state->slewed_ns * (MOST_SLEW - 1);
	return fmax(0, fabs(state->slew_ns) - shown_ns);
}

bool settle_twin(struct event_state *state, struct span *error)
{
	const struct offset *offset = &state->twin;
	double slew_ns = unshown_slew_ns(state), margin = offset->allowed + offset->passing;
	const struct course *compared = &offset->compared;
	struct span size = { compared->now - margin, compared->now + margin };
	struct span throttled = narrower(offset->counts_on, offset->stands_still);

	state->error.low -= slew_ns;
	state->error.high += slew_ns;
	/* The two are read one after the other, which may hide as much as a skid. */
	*error = narrower(span_of(&offset->if_counts_on), span_of(&offset->if_stands_still));
	error->low -= slew_ns + SKID_EVENTS;
	error->high += slew_ns + SKID_EVENTS;
	if (size.low <= 0 && size.high >= 0)
		size = (struct span){ compared->least - compared->most - margin,
				      compared->most - compared->least + margin };
	size.low += throttled.low;
	size.high += throttled.high;
	for_each_stats(stats, state) {
		stats->suspicious += slew_ns + fmax(0, fabs(compared->now) - offset->delayed);
		if (offset->violations)
			add_violation(&stats->parted, size);
		else
			stats->unparted = (struct span){ stats->unparted.low + error->low,
							 stats->unparted.high + error->high };
	}
	return has_rule(state, RULE_TWIN) && !state->stats.twin_jumps.count;
}
