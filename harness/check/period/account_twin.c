/* Holds a count against another of the same thing, and a clock against the time that passed. */
#include <math.h>

#include "check/period/account_ledger.h"

/* A hypervisor starts and stops a guest's counters one by one, each within some thousand cycles. */
#define EVENTS_PER_STOP 5000

/* A sample's count is read before its own time is taken, and after the last sample's. */
static void compare_with_time(struct ledger *ledger, struct interval *interval)
{
	double rate = has_rule(ledger, RULE_MONOTONIC) ? MOST_SLEW : 1;
	double gain_ns = (double)interval->events - rate * interval->wall_ns;
	struct span *ahead = &ledger->ahead_ns;

	if (interval->throttled && !has_rule(ledger, RULE_OWNS_THROTTLE))
		gain_ns = fmin(gain_ns, 0);
	ahead->low = fmax(ahead->low, -rate * ledger->last_wall_ns) + gain_ns;
	ahead->high = fmax(0, ahead->high + (double)interval->events - interval->free_ns / rate);
	ledger->last_wall_ns = interval->wall_ns;
	if (ahead->low <= SKID_EVENTS)
		return;
	if (interval->violation.high == 0)
		interval->violation =
			(struct span){ ahead->low - SKID_EVENTS, fmax(ahead->low, ahead->high) };
	*ahead = (struct span){ -INFINITY, 0 };
}

/* By how much two counts of one thing may part for good in this interval. */
static double allowed_parting(const struct ledger *ledger, const struct interval *interval)
{
	bool stopped = interval->stops || interval->lost || interval->is_first ||
		       interval->is_last || interval->throttled ||
		       (interval->end->causes & CAUSE_NEW_PERIOD);

	/* A clock and time_running are started and stopped at different moments. */
	if (is_timer(ledger))
		return stopped ? interval->wall_ns * MOST_SLEW : 0;
	return EVENTS_PER_STOP * (1 + (double)interval->stops) +
	       events_that_fit(ledger, interval, interval->delay_ns);
}

static void follow_course(const struct ledger *ledger, const struct interval *interval,
			  struct course *course, double gain)
{
	double now = course->now + gain, highest = now;

	if (is_timer(ledger) && !interval->is_last)
		highest = fmax(now, fmax(course->now, course->before));
	*course = (struct course){ now, course->now, fmin(course->least, highest),
				   fmax(course->most, now) };
}

static void follow_offset(struct ledger *ledger, const struct interval *interval, double gain)
{
	struct offset *offset = &ledger->twin;
	double allowed = allowed_parting(ledger, interval);
	/* A clock is read before time_running, which runs on meanwhile. */
	double sooner =
		is_timer(ledger) ? (interval->wall_ns + interval->next_wall_ns) * MOST_SLEW : 0;
	double now = offset->compared.now + gain;
	struct span base = { now - SKID_EVENTS, now + sooner };

	follow_course(ledger, interval, &offset->compared, gain);
	for_each_tally(tally, ledger)
		tally->single = fmax(tally->single, fabs(now));
	offset->allowed += allowed;
	offset->delayed +=
		events_that_fit(ledger, interval, fmax(0, (double)interval->end->delay_ns));
	offset->passing = sooner + SKID_EVENTS;
	offset->base.low = fmax(offset->base.low - allowed, base.low);
	offset->base.high = fmin(offset->base.high + allowed, base.high);
	if (offset->base.low <= offset->base.high)
		return;
	offset->violations++;
	offset->base = base;
}

static void tally_twin(struct ledger *ledger, const struct interval *interval, double twin)
{
	bool throttled = interval->end->causes & CAUSE_UNTHROTTLE;

	/* A last read() may find the event still throttled. */
	if (interval->lost || (interval->throttled && !throttled) || !isfinite(twin))
		return;
	for_each_tally(tally, ledger) {
		tally->twin_count[throttled] += (double)interval->events;
		tally->twin_total[throttled] += twin;
		if (twin >= STEADY_PERIOD)
			ratios_add(&tally->twin[throttled], (double)interval->events / twin);
	}
}

static void widen(struct span *span, double error)
{
	span->low += fmin(error, 0);
	span->high += fmax(error, 0);
}

static double error_if_stopped(const struct ledger *ledger, const struct interval *interval,
			       double gain)
{
	double beyond = (double)(interval->events - (interval->is_last ? 0 : interval->due));
	/* The twin's clock is not slewed, as that of the records may be. */
	double rate = interval->stops || interval->wall_ns <= 0
			      ? 1
			      : ((double)interval->events - gain) / interval->wall_ns;
	double by_time = gain + rate * (double)interval->end->throttled_ns;

	/* It is not known for how much of the throttle a task was switched out. */
	if (is_timer(ledger) && has_rule(ledger, RULE_THROTTLE_TIMES) &&
	    (!interval->stops || fabs(by_time) < fabs(beyond)))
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

void compare_with_twin(struct ledger *ledger, struct interval *interval)
{
	double twin = (double)difference(interval->end->twin, ledger->last.twin);
	double events = (double)interval->events, gain = events - twin, if_stopped;
	double fit = SKID_EVENTS + events_that_fit(ledger, interval, interval->wall_ns);

	if (is_timer(ledger))
		compare_with_time(ledger, interval);
	if (!has_rule(ledger, RULE_TWIN)) {
		if (is_timer(ledger))
			tally_twin(ledger, interval, interval->wall_ns);
		return;
	}
	tally_twin(ledger, interval, twin);
	if (!is_timer(ledger) && twin > fit && twin - events > fit) {
		for_each_tally(tally, ledger)
			add_violation(&tally->twin_jumps,
				      (struct span){ twin - fmax(fit, events), twin });
		return;
	}
	if_stopped = interval->throttled ? error_if_stopped(ledger, interval, gain) : gain;
	follow_course(ledger, interval, &ledger->twin.if_counts_on, gain);
	follow_course(ledger, interval, &ledger->twin.if_stands_still, if_stopped);
	if (interval->throttled)
		widen(&ledger->twin.stands_still, if_stopped);
	/* A throttled clock may lose the gap. That other counts part there is a known defect. */
	if (interval->throttled &&
	    (!has_rule(ledger, RULE_OWNS_THROTTLE) || (is_timer(ledger) && gain < 0))) {
		widen(&ledger->twin.counts_on, gain);
		if (is_timer(ledger)) {
			/* The readings at its two ends are not compared, so their lag stays. */
			ledger->twin.base.low -= ledger->twin.passing;
			ledger->twin.base.high +=
				(interval->wall_ns + interval->next_wall_ns) * MOST_SLEW;
		}
		return;
	}
	follow_offset(ledger, interval, gain);
}

/* The timer's clock may have been slewed by what the workload measured, or by the most allowed. */
static double unshown_slew_ns(const struct ledger *ledger)
{
	double shown_ns = 0;

	if (has_rule(ledger, RULE_POLLS))
		shown_ns = fabs((double)difference(ledger->last.slew_ns, ledger->start.slew_ns));
	else if (has_rule(ledger, RULE_TWIN))
		shown_ns = ledger->slewed_ns * (MOST_SLEW - 1);
	return fmax(0, fabs(ledger->slew_ns) - shown_ns);
}

bool settle_twin(struct ledger *ledger, struct span *error)
{
	const struct offset *offset = &ledger->twin;
	double slew_ns = unshown_slew_ns(ledger), margin = offset->allowed + offset->passing;
	const struct course *compared = &offset->compared;
	struct span size = { compared->now - margin, compared->now + margin };
	struct span throttled = narrower(offset->counts_on, offset->stands_still);

	ledger->error.low -= slew_ns;
	ledger->error.high += slew_ns;
	/* The two are read one after the other, which may hide as much as a skid. */
	*error = narrower(span_of(&offset->if_counts_on), span_of(&offset->if_stands_still));
	error->low -= slew_ns + SKID_EVENTS;
	error->high += slew_ns + SKID_EVENTS;
	if (size.low <= 0 && size.high >= 0)
		size = (struct span){ compared->least - compared->most - margin,
				      compared->most - compared->least + margin };
	size.low += throttled.low;
	size.high += throttled.high;
	for_each_tally(tally, ledger) {
		tally->suspicious += slew_ns + fmax(0, fabs(compared->now) - offset->delayed);
		if (offset->violations)
			add_violation(&tally->parted, size);
		else
			tally->unparted = (struct span){ tally->unparted.low + error->low,
							 tally->unparted.high + error->high };
	}
	return has_rule(ledger, RULE_TWIN) && !ledger->tally.twin_jumps.count;
}
