// SPDX-License-Identifier: GPL-2.0
#include "check/period/totals.h"

#include <math.h>

#include "check/period/account_stats.h"

static struct span scale_of(const struct period_totals *all, double most_late)
{
	return (struct span){ all->count / (all->periods + all->lost.high + all->unfinished.high +
					    most_late),
			      all->count / (all->periods + all->lost.low + all->unfinished.low) };
}

/*
 * Totals alone cannot tell a wrong count from missing samples, and those are legal when interrupts
 * are late. So what they discard is limited by time: for a clock by its running time, and for a
 * counter by the part of that which steady samples do not fill. Software events are never late.
 */
static bool find_scale(const struct period_totals *all, enum source source, struct span *ratio)
{
	double open = all->unfinished.high, most_late = 0;

	if (source == SOURCE_TIMER) {
		*ratio = (struct span){ all->count / fmax(all->running_ns, 1), 0 };
		ratio->high = fmax(ratio->low, all->count / all->periods);
		ratio->low = fmin(ratio->low, all->count / (all->periods + open));
		return all->running_ns > 0 && all->count > all->running_ns + open &&
		       ratio->low > 1 + RATIO_BOUND;
	}
	if (all->periods <= open)
		return false;
	/* Most of the time must be steady, or its pace says nothing of the rest. */
	if (source == SOURCE_COUNTER &&
	    (all->running_ns <= 0 || 2 * all->steady_ns < all->running_ns))
		most_late = INFINITY;
	else if (source == SOURCE_COUNTER)
		most_late = RATE_HEADROOM * all->steady_periods / all->steady_ns *
			    fmax(0, all->running_ns - all->steady_ns);
	*ratio = scale_of(all, most_late);
	return span_is_off(*ratio, RATIO_BOUND);
}

static void fail_scaled(const char *subject, struct span ratio, struct result *result)
{
	result_fail(result, DIAGNOSIS_SCALED, SUSPECT_KERNEL,
		    "the count of %s is %.3f to %.3f times the sum of its sample periods", subject,
		    ratio.low, ratio.high);
	result_measure(result, "ratio", ratio.low, ratio.high, RATIO_BOUND);
}

/* The events that the workload caused say which side is wrong. */
static void fail_unbalanced(const struct period_totals *all, const char *subject, struct span error,
			    struct result *result)
{
	result_measure(result, "events", error.low, error.high,
		       floor(result->count_bound * all->periods));
	if (all->count < all->caused || error.low <= 0)
		result_fail(
			result, DIAGNOSIS_DIVERGED, SUSPECT_KERNEL,
			"the workload caused %s %s and the sample periods add up to %s, but read() gives %s",
			show_amount(all->caused).text, subject, show_amount(all->periods).text,
			show_amount(all->count).text);
	else if (all->count - error.low < all->caused)
		result_fail(result, DIAGNOSIS_DROPPED, SUSPECT_KERNEL,
			    "read() gives %s %s, but the sample periods add up to only %s",
			    show_amount(all->count).text, subject, show_amount(all->periods).text);
	else
		fail_scaled(subject, scale_of(all, 0), result);
	result_cpus(result, &all->unbalanced);
}

static double clamp(double value, struct span limits)
{
	return fmax(limits.low, fmin(value, limits.high));
}

void totals_judge(const struct period_totals *all, const char *subject, enum source source,
		  struct result *result)
{
	double residue = all->count - all->periods;
	double lost = clamp(residue - all->unfinished.high, all->lost);
	double unfinished = clamp(residue - lost, all->unfinished);
	struct span error = { residue - all->unfinished.high - all->lost.high,
			      residue - all->unfinished.low - all->lost.low };
	struct span ratio;

	result->samples = (uint64_t)all->samples;
	if (cpus_count(&all->unbalanced))
		fail_unbalanced(all, subject, error, result);
	else if (all->shows_scale && find_scale(all, source, &ratio))
		fail_scaled(subject, ratio, result);
	else
		judge_balance(result, subject, all->count, all->periods,
			      span_hull(error, (struct span){ 0, 0 }),
			      fabs(residue - lost - unfinished));
	result_term(result, term_names[TERM_COUNT], to_count(all->count));
	result_term(result, term_names[TERM_PERIODS], to_count(all->periods));
	result_term(result, term_names[TERM_UNFINISHED], to_count(unfinished));
	result_term(result, term_names[TERM_LOST], to_count(lost));
	result_term(result, term_names[TERM_UNEXPLAINED], to_count(residue - lost - unfinished));
}
