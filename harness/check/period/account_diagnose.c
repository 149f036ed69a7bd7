/*
 * Finds what is wrong in a tally. A failure rests on a violation, or on a pattern that chance
 * cannot have made. The other numbers here only choose its name.
 */
#include <math.h>

#include "check/period/account_books.h"

/* The fewest intervals that name a lag. */
#define MIN_VOTES 6

static bool has_violations(const struct tally *tally)
{
	return tally->excess.count || tally->shortfall.count || tally->falls;
}

/* Skid brings an interval closer to the last sample's period no more often than to its own. */
static bool is_lagged(const struct tally *tally, double chance)
{
	double votes = (double)(tally->match_previous + tally->match_own);
	double lead = (double)tally->match_previous - (double)tally->match_own;

	if (tally->match_previous <= 8 * tally->match_own || tally->match_previous < MIN_VOTES)
		return false;
	/* Hoeffding's inequality. */
	return tally->shortfall.count || exp(-lead * lead / (2 * votes)) < chance;
}

/*
 * An interval is longer than its period by the growth of the skid. Skid that is as large as that
 * varies by as much, so each interval falls in a narrow band only by chance, and half of them all
 * with at most 2^n times that chance to the power of n / 2. A constant skid can double a short
 * period, so a ratio of 2 or more must be beyond that, and steady to the bound.
 */
static bool is_steadily_scaled(const struct account *account, const struct tally *tally,
			       struct span ratio, double chance)
{
	double period = tally->ratio_periods / (double)tally->ratios.offered;
	double spread = ratio.high - ratio.low,
	       off = fmin(fabs(ratio.low - 1), fabs(ratio.high - 1));

	if (account->source != SOURCE_COUNTER || period < STEADY_PERIOD)
		return false;
	if (ratio.high >= 2 &&
	    (off * period <= SKID_EVENTS || spread > 2 * RATIO_BOUND * ratio.low))
		return false;
	return pow(4 * spread / off, tally->ratios.count / 2.0 - 1) < chance;
}

/* Fisher's method: by chance the surprises add up to a gamma variable, which Chernoff bounds. */
static bool has_whole_gaps(const struct tally *tally, double chance)
{
	double gaps = (double)tally->bare_gaps, mean = tally->surprise / fmax(gaps, 1);

	return mean > 1 && gaps * (mean - 1 - log(mean)) > -log(chance);
}

static bool twin_is_off(const struct account *account, const struct tally *tally, bool throttled,
			struct span *ratio)
{
	/* A clock may stay below the time that passed, and lose the gap of a throttle. */
	bool is_limit =
		account->source == SOURCE_TIMER && (throttled || !(account->rules & RULE_TWIN));
	bool is_slewed = (account->rules & RULE_MONOTONIC) && !(account->rules & RULE_TWIN);
	double step = account->source == SOURCE_TIMER ? CLOCK_STEP_NS : 2, rounding;

	if (tally->twin[throttled].count < MIN_RATIOS || (is_slewed && !has_violations(tally)))
		return false;
	*ratio = ratios_median(&tally->twin[throttled]);
	if (!span_is_off(*ratio, RATIO_BOUND) || (is_limit && ratio->high < 1))
		return false;
	/* Counts are whole numbers, and a clock moves in steps. */
	rounding = step * (double)tally->twin[throttled].offered / tally->twin_total[throttled];
	rounding = fmin(fabs(rounding), RATIO_BOUND / 2);
	*ratio = (struct span){ ratio->low * (1 - rounding), ratio->high * (1 + rounding) };
	return true;
}

/*
 * An overflow that vanishes at a stop joins two intervals, which hides a steady ratio among its
 * multiples. The shortest intervals still show it, if it is too large to be taken for skid.
 */
static bool is_scaled_between_gaps(const struct tally *tally, struct span *ratio)
{
	return ratios_low_cluster(&tally->ratios, RATIO_BOUND, ratio) && ratio->low > 1.5;
}

static bool is_scaled(const struct account *account, const struct tally *tally, double chance,
		      struct span *ratio)
{
	double rounding = (double)tally->ratios.offered / tally->ratio_periods;

	if (!tally->ratios.count)
		return false;
	*ratio = ratios_quartiles(&tally->ratios);
	if (!span_is_off(*ratio, RATIO_BOUND))
		return false;
	/* A count that runs fast does so in every interval; missing samples leave some right. */
	if (ratio->low > 1 && 16 * tally->tight > tally->samples)
		return false;
	if (tally->ratios.count < MIN_RATIOS) {
		/* A few intervals will do if the twin is off by as much. */
		if (!has_violations(tally) || tally->twin_total[0] <= 0)
			return false;
		rounding *= SKID_EVENTS;
		ratio->low =
			fmin(ratio->low, tally->twin_count[0] / tally->twin_total[0]) - rounding;
		ratio->high =
			fmax(ratio->high, tally->twin_count[0] / tally->twin_total[0]) + rounding;
		return ratio->high <= ratio->low * (1 + RATIO_BOUND) &&
		       span_is_off(*ratio, RATIO_BOUND);
	}
	if (!is_steadily_scaled(account, tally, *ratio, chance)) {
		if (!has_violations(tally))
			return false;
		/* Gaps at stops are what that case looks for, however many they are. */
		if ((account->rules & RULE_OWNS_STOPS) && !is_scaled_between_gaps(tally, ratio))
			return false;
	}
	/* Skid moves single intervals, and counts are whole numbers. */
	*ratio = ratios_widen(&tally->ratios, *ratio,
			      account->source == SOURCE_SOFTWARE ? 0 : SKID_EVENTS * rounding);
	*ratio = (struct span){ ratio->low - rounding, ratio->high + rounding };
	return true;
}

static struct span exactly(double value)
{
	return (struct span){ value, value };
}

/* It holds the sum of the errors, or each of them where they differ in sign. */
static struct span size_of_violations(const struct tally *tally)
{
	struct span up = tally->excess.size, down = tally->shortfall.size, error = tally->error;

	if (!tally->excess.count && !tally->shortfall.count)
		return (struct span){ error.low - tally->fall, error.high + tally->fall };
	if (tally->excess.count && tally->shortfall.count)
		return (struct span){ down.low + error.low, up.high + error.high };
	if (tally->excess.count)
		return (struct span){ fmax(1, up.low + error.low), up.high + error.high };
	/* A dropped sample that was taken for a late one makes the next look early. */
	if (tally->unsampled > 0)
		return (struct span){ down.low + error.low, error.high };
	return (struct span){ down.low + error.low, fmin(-1, down.high + error.high) };
}

static enum flaw find_flaw(const struct account *account, const struct tally *tally, double chance,
			   struct span *size)
{
	bool is_timer = account->source == SOURCE_TIMER;

	*size = tally->wrap;
	if (tally->wraps)
		return FLAW_WRAPPED;
	*size = exactly(1);
	if (is_lagged(tally, chance))
		return FLAW_LAGGED;
	if (tally->stale) {
		*size = exactly((double)tally->stale_asked / fmax(1, (double)tally->stale_period));
		return FLAW_STALE_PERIOD;
	}
	/* A slewed timer moves the ratio to the period, and not the ratio to the time. */
	if (is_timer && twin_is_off(account, tally, false, size))
		return FLAW_TWIN_RATIO;
	if (is_scaled(account, tally, chance, size))
		return FLAW_SCALED;
	if (twin_is_off(account, tally, false, size))
		return FLAW_TWIN_RATIO;
	*size = size_of_violations(tally);
	if (tally->dropped && !tally->samples)
		return FLAW_SILENT;
	if (2 * tally->dropped > tally->excess.count + tally->shortfall.count)
		return FLAW_DROPPED;
	if ((account->rules & RULE_OWNS_THROTTLE) && twin_is_off(account, tally, true, size))
		return FLAW_TWIN_THROTTLED;
	*size = size_of_violations(tally);
	if (has_violations(tally) && !(is_timer && tally->parted.count))
		return FLAW_UNBALANCED;
	*size = (struct span){ tally->error.low, tally->error.high };
	if (has_whole_gaps(tally, chance)) {
		size->low = MAX(1, size->low);
		return FLAW_DROPPED;
	}
	if (tally->parted.count) {
		size->low = tally->parted.size.low + tally->unparted.low;
		size->high = tally->parted.size.high + tally->unparted.high;
		return FLAW_TWIN_TOTAL;
	}
	*size = tally->twin_jumps.size;
	return tally->twin_jumps.count ? FLAW_TWIN_JUMP : FLAW_NONE;
}

void tally_diagnose(const struct account *account, const struct tally *tally, double chance,
		    struct verdict *verdict)
{
	verdict->flaw = find_flaw(account, tally, chance, &verdict->size);
	verdict->tally = *tally;
}

bool account_has_stale_period(const struct account *account)
{
	return account->all.stale;
}

uint64_t account_followed_changes(const struct account *account)
{
	return account->all.match_own;
}

bool account_twin_ratio(const struct account *account, bool throttled, struct span *ratio)
{
	if (account->all.twin[throttled].count < MIN_RATIOS)
		return false;
	*ratio = ratios_median(&account->all.twin[throttled]);
	return true;
}
