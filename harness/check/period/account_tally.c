/* Counts what each interval shows, for the verdict. */
#include <math.h>
#include <stdlib.h>

#include "check/period/account_ledger.h"

/* A random jump is this close to a multiple of 2^32 one time in 32. */
#define WRAP_SLACK (INT64_C(1) << 26)
/* Late interrupts end anywhere in a period. This allows for their favouring some part of it. */
#define PHASE_BIAS 4

bool is_wrap(int64_t error)
{
	int64_t size = llabs(limited(error)), beyond = llabs((int32_t)(uint32_t)size);

	return size > INT32_MAX && beyond <= WRAP_SLACK;
}

static void tally_violation(struct tally *tally, const struct interval *interval)
{
	if (interval->violation.low > 0)
		add_violation(&tally->excess, interval->violation);
	if (interval->violation.high < 0)
		add_violation(&tally->shortfall, interval->violation);
	if (interval->dropped) {
		tally->dropped++;
		tally->dropped_events += (double)interval->unexplained;
		tally->dropped_periods += (double)interval->unexplained / (double)interval->due;
	} else if (is_wrap(interval->unexplained) && !tally->wraps++) {
		tally->wrap = interval->violation;
	}
	/* A count that is too high in one read() falls in the next, so the sign is not known. */
	if (interval->silence->fall > 0) {
		tally->falls++;
		tally->fall =
			fmax(tally->fall, (double)interval->silence->fall + (double)interval->due);
	}
}

/* How unlikely it is that a late interrupt would end this close to a whole number of periods. */
static void tally_phase(struct tally *tally, const struct interval *interval)
{
	double due = (double)interval->due, periods = round((double)interval->events / due);
	double distance = fabs((double)interval->events - periods * due) + 1;

	tally->bare_gaps++;
	if (periods < 2)
		return;
	tally->surprise -= log(fmin(1, PHASE_BIAS * 2 * distance / due));
	tally->bare_periods += periods - 1;
	tally->bare_events += (periods - 1) * due;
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
	tally->match_previous += off_previous < off_own / 4;
}

static void tally_sample(struct tally *tally, const struct ledger *ledger,
			 const struct interval *interval)
{
	const struct posting *end = interval->end;
	enum source source = ledger->account->source;
	double ratio = (double)interval->events / (double)interval->due;

	tally->samples++;
	tally->on_time += interval->on_time;
	tally->tight += interval->on_time && ratio <= 1 + RATIO_BOUND;
	tally->unthrottles += !!(end->causes & CAUSE_UNTHROTTLE);
	if (end->asked && end->asked != end->period) {
		tally->stale++;
		tally->stale_period = end->period;
		tally->stale_asked = end->asked;
	}
	if (interval->bare)
		tally_phase(tally, interval);
	/* A repeated sample says nothing of a scale. */
	if (!ledger->begun || interval->lost || (end->causes & CAUSE_NEW_PERIOD) ||
	    (!interval->events && interval->wall_ns == 0) ||
	    (interval->throttled && source != SOURCE_COUNTER))
		return;
	ratios_add(&tally->ratios, ratio);
	tally->ratio_periods += (double)interval->due;
	if (source == SOURCE_COUNTER)
		tally_lag(tally, interval, ledger->last.period);
}

void tally_interval(struct ledger *ledger, const struct interval *interval)
{
	for_each_tally(tally, ledger) {
		tally_violation(tally, interval);
		tally->error.high += interval->unsampled;
		tally->unsampled += interval->unsampled;
		tally->suspicious += interval->unsampled;
		if (!interval->is_last)
			tally_sample(tally, ledger, interval);
	}
}
