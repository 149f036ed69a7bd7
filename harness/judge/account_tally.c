/* Counts what each interval shows, for the verdict. */

#include <stdlib.h>

#include "judge/account_ledger.h"

/* No core runs at 8 GHz. */
#define FASTEST_PER_NS 8

static void tally_findings(struct tally *tally, const struct interval *interval)
{
	double periods = (double)interval->missing / (double)interval->due;

	tally->gaps += interval->gap;
	tally->restarts += interval->restarted;
	if (interval->early) {
		tally->early++;
		tally->early_events -= (double)interval->missing;
	}
	if (interval->dropped) {
		tally->dropped++;
		tally->dropped_events += (double)interval->missing;
		tally->dropped_periods += periods;
	}
	if (interval->whole) {
		tally->whole_gaps++;
		tally->whole_events += (double)interval->missing;
		tally->whole_periods += periods;
	}
	/* Skid, or the unfinished period, is part of the jump. */
	if (interval->wrap && !tally->wraps++)
		tally->wrap =
			(struct span){ (double)(interval->wrap - MIN(interval->due, WRAP_SLACK)),
				       (double)interval->wrap };
}

/* Where the period changed, an interval that is far closer to one of the two votes for it. */
static void tally_lag(struct tally *tally, const struct interval *interval, int64_t previous)
{
	int64_t off_own = llabs(interval->events - interval->due);
	int64_t off_previous = llabs(interval->events - previous);

	if (llabs(interval->due - previous) <= interval->due / 64)
		return;
	tally->changes++;
	tally->match_own += off_own < off_previous / 4;
	tally->match_previous += off_previous < off_own / 8;
}

/*
 * An event that only counts starts its counter 2^31 - 1 below zero. If something clears
 * that, the count leaps to the next such multiple, faster than any core counts, and is no
 * reference.
 */
static bool twin_was_cleared(const struct ledger *ledger, const struct posting *end, int64_t events)
{
	int64_t elapsed_ns = difference(end->time_ns, ledger->last.time_ns);

	return ledger->account->source == SOURCE_COUNTER && events > INT32_MAX / 2 &&
	       events / FASTEST_PER_NS > elapsed_ns &&
	       end->twin % INT32_MAX / FASTEST_PER_NS <= elapsed_ns;
}

static void tally_twin(struct tally *tally, const struct ledger *ledger,
		       const struct interval *interval)
{
	const struct posting *end = interval->end;
	int64_t twin = difference(end->twin, ledger->last.twin);
	bool throttled = end->causes & CAUSE_UNTHROTTLE;

	tally->elapsed_ns += (double)difference(end->time_ns, ledger->last.time_ns);
	tally->delay_ns += (double)end->delay_ns;
	if (!(ledger->account->rules & RULE_TWIN) || end->lost)
		return;
	/* A last read() may find the event still throttled. */
	if (!throttled && (ledger->last.causes & CAUSE_THROTTLE))
		return;
	if (twin_was_cleared(ledger, end, twin)) {
		tally->twin_clears++;
		return;
	}
	tally->twin_count[throttled] += (double)interval->events;
	tally->twin_total[throttled] += (double)twin;
	if (twin >= STEADY_PERIOD)
		ratios_add(&tally->twin[throttled], (double)interval->events / (double)twin);
}

void tally_sample(struct tally *tally, const struct ledger *ledger, const struct interval *interval)
{
	const struct posting *end = interval->end;
	bool tight = interval->on_time &&
		     (double)interval->events <= (double)interval->due * (1 + RATIO_BOUND);

	tally->samples++;
	tally->on_time += interval->on_time;
	tally->tight += tight;
	tally->unthrottles += !!(end->causes & CAUSE_UNTHROTTLE);
	tally_findings(tally, interval);
	tally_twin(tally, ledger, interval);
	if (end->asked && end->asked != end->period) {
		tally->stale++;
		tally->stale_period = end->period;
		tally->stale_asked = end->asked;
	}
	if (end->lost || (end->causes & CAUSE_NEW_PERIOD) ||
	    (was_throttled(ledger, end) && ledger->account->source != SOURCE_COUNTER))
		return;
	/* The first interval of a new run is longer by all of its skid. */
	if (ledger->after_gap && interval->on_time && !tight)
		return;
	ratios_add(&tally->ratios, (double)interval->events / (double)interval->due);
	tally->short_periods += interval->due < STEADY_PERIOD;
	if (ledger->account->source == SOURCE_COUNTER)
		tally_lag(tally, interval, ledger->last.period);
}

void tally_end(struct tally *tally, const struct ledger *ledger, const struct interval *interval)
{
	tally_findings(tally, interval);
	tally_twin(tally, ledger, interval);
}
