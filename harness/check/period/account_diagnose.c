// SPDX-License-Identifier: GPL-2.0
/*
 * Finds what is wrong in the statistics. A failure rests on a violation, or on a pattern that
 * chance cannot have made. The other numbers here only choose its name.
 */
#include <math.h>

#include "check/period/account_stats.h"

/* The fewest intervals that name a lag. */
#define MIN_VOTES 6

static bool has_violations(const struct interval_stats *stats)
{
	return stats->excess.count || stats->shortfall.count || stats->falls;
}

/* Skid brings an interval closer to the last sample's period no more often than to its own. */
static bool is_lagged(const struct interval_stats *stats, double chance)
{
	double votes = (double)(stats->match_previous + stats->match_own);
	double lead = (double)stats->match_previous - (double)stats->match_own;

	if (stats->match_previous <= 8 * stats->match_own || stats->match_previous < MIN_VOTES)
		return false;
	/* Hoeffding's inequality. */
	return stats->shortfall.count || exp(-lead * lead / (2 * votes)) < chance;
}

/*
 * An interval is longer than its period by the growth of the skid. Skid that is as large as that
 * varies by as much, so each interval falls in a narrow band only by chance, and half of them all
 * with at most 2^n times that chance to the power of n / 2. A constant skid can double a short
 * period, so a ratio of 2 or more must be beyond that, and steady to the bound.
 */
static bool is_steadily_scaled(const struct account *account, const struct interval_stats *stats,
			       struct span ratio, double chance)
{
	double period = stats->ratio_periods / (double)stats->ratios.offered;
	double spread = ratio.high - ratio.low,
	       off = fmin(fabs(ratio.low - 1), fabs(ratio.high - 1));

	if (account->source != SOURCE_COUNTER || period < STEADY_PERIOD)
		return false;
	if (ratio.high >= 2 &&
	    (off * period <= SKID_EVENTS || spread > 2 * RATIO_BOUND * ratio.low))
		return false;
	return pow(4 * spread / off, stats->ratios.count / 2.0 - 1) < chance;
}

/* Fisher's method: by chance the surprises add up to a gamma variable, which Chernoff bounds. */
static bool has_whole_gaps(const struct interval_stats *stats, double chance)
{
	double gaps = (double)stats->bare_gaps, mean = stats->surprise / fmax(gaps, 1);

	return mean > 1 && gaps * (mean - 1 - log(mean)) > -log(chance);
}

static bool twin_is_off(const struct account *account, const struct interval_stats *stats,
			bool throttled, struct span *ratio)
{
	/* A clock may stay below the time that passed, and lose the gap of a throttle. */
	bool is_limit =
		account->source == SOURCE_TIMER && (throttled || !(account->rules & RULE_TWIN));
	bool is_slewed = (account->rules & RULE_MONOTONIC) && !(account->rules & RULE_TWIN);
	double step = account->source == SOURCE_TIMER ? CLOCK_STEP_NS : 2, rounding;

	if (stats->twin[throttled].count < MIN_RATIOS || (is_slewed && !has_violations(stats)))
		return false;
	*ratio = ratios_median(&stats->twin[throttled]);
	if (!span_is_off(*ratio, RATIO_BOUND) || (is_limit && ratio->high < 1))
		return false;
	/* Counts are whole numbers, and a clock moves in steps. */
	rounding = step * (double)stats->twin[throttled].offered / stats->twin_total[throttled];
	rounding = fmin(fabs(rounding), RATIO_BOUND / 2);
	*ratio = (struct span){ ratio->low * (1 - rounding), ratio->high * (1 + rounding) };
	return true;
}

/*
 * An overflow that vanishes at a stop joins two intervals, which hides a steady ratio among its
 * multiples. The shortest intervals still show it, if it is too large to be taken for skid.
 */
static bool is_scaled_between_gaps(const struct interval_stats *stats, struct span *ratio)
{
	return ratios_low_cluster(&stats->ratios, RATIO_BOUND, ratio) && ratio->low > 1.5;
}

static bool is_scaled(const struct account *account, const struct interval_stats *stats,
		      double chance, struct span *ratio)
{
	double rounding = (double)stats->ratios.offered / stats->ratio_periods;

	if (!stats->ratios.count)
		return false;
	*ratio = ratios_quartiles(&stats->ratios);
	if (!span_is_off(*ratio, RATIO_BOUND))
		return false;
	/* A count that runs fast does so in every interval; missing samples leave some right. */
	if (ratio->low > 1 && 16 * stats->tight > stats->samples)
		return false;
	if (stats->ratios.count < MIN_RATIOS) {
		/* A few intervals will do if the twin is off by as much. */
		if (!has_violations(stats) || stats->twin_total[0] <= 0)
			return false;
		rounding *= SKID_EVENTS;
		ratio->low =
			fmin(ratio->low, stats->twin_count[0] / stats->twin_total[0]) - rounding;
		ratio->high =
			fmax(ratio->high, stats->twin_count[0] / stats->twin_total[0]) + rounding;
		return ratio->high <= ratio->low * (1 + RATIO_BOUND) &&
		       span_is_off(*ratio, RATIO_BOUND);
	}
	if (!is_steadily_scaled(account, stats, *ratio, chance)) {
		if (!has_violations(stats))
			return false;
		/* Gaps at stops are what that case looks for, however many they are. */
		if ((account->rules & RULE_OWNS_SCHED_OUTS) &&
		    !is_scaled_between_gaps(stats, ratio))
			return false;
	}
	/* Skid moves single intervals, and counts are whole numbers. */
	*ratio = ratios_widen(&stats->ratios, *ratio,
			      account->source == SOURCE_SOFTWARE ? 0 : SKID_EVENTS * rounding);
	*ratio = (struct span){ ratio->low - rounding, ratio->high + rounding };
	return true;
}

static struct span exactly(double value)
{
	return (struct span){ value, value };
}

/* It holds the sum of the errors, or each of them where they differ in sign. */
static struct span size_of_violations(const struct interval_stats *stats)
{
	struct span up = stats->excess.size, down = stats->shortfall.size, error = stats->error;

	if (!stats->excess.count && !stats->shortfall.count)
		return (struct span){ error.low - stats->fall, error.high + stats->fall };
	if (stats->excess.count && stats->shortfall.count)
		return (struct span){ down.low + error.low, up.high + error.high };
	if (stats->excess.count)
		return (struct span){ fmax(1, up.low + error.low), up.high + error.high };
	/* A dropped sample that was taken for a late one makes the next look early. */
	if (stats->unsampled > 0)
		return (struct span){ down.low + error.low, error.high };
	return (struct span){ down.low + error.low, fmin(-1, down.high + error.high) };
}

static enum failure_kind find_failure(const struct account *account,
				      const struct interval_stats *stats, double chance,
				      struct span *size)
{
	bool is_timer = account->source == SOURCE_TIMER;

	*size = stats->wrap;
	if (stats->wraps)
		return FAILURE_WRAPPED;
	*size = exactly(1);
	if (is_lagged(stats, chance))
		return FAILURE_LAGGED;
	if (stats->stale) {
		*size = exactly((double)stats->stale_requested /
				fmax(1, (double)stats->stale_period));
		return FAILURE_STALE_PERIOD;
	}
	/* A slewed timer moves the ratio to the period, and not the ratio to the time. */
	if (is_timer && twin_is_off(account, stats, false, size))
		return FAILURE_TWIN_RATIO;
	if (is_scaled(account, stats, chance, size))
		return FAILURE_SCALED;
	if (twin_is_off(account, stats, false, size))
		return FAILURE_TWIN_RATIO;
	*size = size_of_violations(stats);
	if (stats->dropped && !stats->samples)
		return FAILURE_SILENT;
	if (2 * stats->dropped > stats->excess.count + stats->shortfall.count)
		return FAILURE_DROPPED;
	if ((account->rules & RULE_OWNS_THROTTLE) && twin_is_off(account, stats, true, size))
		return FAILURE_TWIN_THROTTLED;
	*size = size_of_violations(stats);
	if (has_violations(stats) && !(is_timer && stats->parted.count))
		return FAILURE_UNBALANCED;
	*size = (struct span){ stats->error.low, stats->error.high };
	if (has_whole_gaps(stats, chance)) {
		size->low = MAX(1, size->low);
		return FAILURE_DROPPED;
	}
	if (stats->parted.count) {
		size->low = stats->parted.size.low + stats->unparted.low;
		size->high = stats->parted.size.high + stats->unparted.high;
		return FAILURE_TWIN_TOTAL;
	}
	*size = stats->twin_jumps.size;
	return stats->twin_jumps.count ? FAILURE_TWIN_JUMP : FAILURE_NONE;
}

void stats_diagnose(const struct account *account, const struct interval_stats *stats,
		    double chance, struct account_finding *verdict)
{
	verdict->failure = find_failure(account, stats, chance, &verdict->size);
	verdict->stats = *stats;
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
