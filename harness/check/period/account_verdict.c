// SPDX-License-Identifier: GPL-2.0
/* The verdict on an account: how well it balances, with its terms and its plot. */
#include <math.h>

#include "check/period/account_stats.h"

const char *const term_names[TERM_KINDS] = {
	[TERM_COUNT] = "count",
	[TERM_PERIODS] = "sample_periods",
	[TERM_UNFINISHED] = "unfinished",
	[TERM_SKID] = "skid",
	[TERM_BEFORE] = "before_first_sample",
	[TERM_AHEAD] = "reported_ahead",
	[TERM_LOST] = "lost_samples",
	[TERM_THROTTLED] = "throttled",
	[TERM_LATE] = "late_interrupts",
	[TERM_VANISHED] = "vanished_overflows",
	[TERM_FREQUENCY] = "frequency_restarts",
	[TERM_NEW_PERIOD] = "period_changes",
	[TERM_TIMER] = "timer_restarts",
	[TERM_KERNEL_TIME] = "excluded_kernel_time",
	[TERM_SLEW] = "clock_slew",
	[TERM_UNEXPLAINED] = "unexplained",
};

void judge_balance(struct result *result, const char *subject, double count, double periods,
		   struct span error, double suspicious)
{
	double hidden = ceil(fmax(-error.low, error.high));
	double bound = floor(result->count_bound * fmax(count - error.high, 0));
	/* Rounded up, so that the words claim no more than the figure. */
	double percent = ceil(1e5 * hidden / fmax(count, 1)) / 1e3;

	result_measure(result, "events", floor(error.low), ceil(error.high), bound);
	if (hidden <= bound)
		result_pass(
			result,
			"%s: the count is %s, the periods add up to %s, and the difference is accounted for; an error of up to %s (%g%%) could hide in it",
			subject, show_amount(count).text, show_amount(periods).text,
			show_amount(hidden).text, percent);
	else
		(suspicious > bound ? result_anomaly : result_inconclusive)(
			result,
			"%s: a count of %s against periods of %s could hide an error of %s (%g%%), "
			"and a pass needs %g%%",
			subject, show_amount(count).text, show_amount(periods).text,
			show_amount(hidden).text, percent, 100 * result->count_bound);
}

static void report_balance(const struct account *account, uint64_t min_samples,
			   struct result *result)
{
	const struct interval_stats *all = &account->all;
	double count = (double)(int64_t)account->terms[TERM_COUNT];

	if (account->rules & RULE_CONTINUED)
		count -= (double)(int64_t)account->terms[TERM_BEFORE];
	judge_balance(result, account->subject, count,
		      (double)(int64_t)account->terms[TERM_PERIODS], all->error, all->suspicious);
	if (result->status == STATUS_PASS &&
	    all->single > fmax(-result->measurement.low, result->measurement.high))
		result_note(result, "the count in a single sample could be wrong by up to %s",
			    show_amount(ceil(all->single)).text);
	if (result->anomaly && 2 * all->unsampled >= all->suspicious)
		result_note(result,
			    "%s events gave no sample, and nothing shows whether their interrupts "
			    "were late, their overflows vanished at a stop, or their samples were "
			    "dropped",
			    show_amount(all->unsampled).text);
	if (result->status != STATUS_PASS)
		return;
	if (all->on_time < min_samples) {
		result_inconclusive(result,
				    "only %s of %s samples of %s came within a period of "
				    "when they were due",
				    show_amount((double)all->on_time).text,
				    show_amount((double)all->samples).text, account->subject);
	} else if (cpus_count(&account->starved)) {
		result_inconclusive(result, "no sample of %s came on time on %s", account->subject,
				    show_cpus(&account->starved).text);
	}
}

static void draw(const struct account *account, struct result *result)
{
	struct axes axes = { "count", "events", "sum of periods", "events" };
	json_t *plot = detail_plot(result, "lines", "Sample periods against the count", axes, 0);
	json_t *ideal = plot_series(plot, "read()");
	json_t *measured = plot_series(plot, "periods of %s", account->subject);
	double count = (double)account->terms[TERM_COUNT];

	for (size_t i = 0; i < account->point_count; i++)
		series_point(measured, account->points[i][0], account->points[i][1]);
	series_point(measured, count, (double)account->terms[TERM_PERIODS]);
	series_point(ideal, 0, 0);
	series_point(ideal, count, count);
}

/* Gaps were given terms as they came. Once they prove to be a pattern, chance does not explain
 * them. */
static void list_terms(const struct account *account, const struct account_finding *verdict,
		       struct result *result)
{
	bool pattern = result_is(result, DIAGNOSIS_SCALED) ||
		       (verdict->failure == FAILURE_DROPPED && !verdict->stats.dropped);
	uint64_t unexplained = 0;

	for (int i = 0; i < TERM_KINDS; i++) {
		bool is_gap = i == TERM_LATE || i == TERM_VANISHED || i == TERM_FREQUENCY ||
			      (i == TERM_SLEW && verdict->failure != FAILURE_STALE_PERIOD);

		if (i == TERM_UNEXPLAINED || (pattern && is_gap))
			unexplained += account->terms[i];
		else if (account->terms[i] || i <= TERM_SKID)
			result_term(result, term_names[i], (int64_t)account->terms[i]);
	}
	result_term(result, term_names[TERM_UNEXPLAINED], (int64_t)unexplained);
}

void account_judge(const struct account *account, uint64_t min_samples, struct result *result)
{
	const struct account_finding *verdict = &account->worst;
	struct account_finding all;

	stats_diagnose(account, &account->all, CHANCE, &all);
	if (all.failure >= verdict->failure)
		verdict = &all;
	if (verdict->failure)
		report_failure(account, verdict, result);
	else
		report_balance(account, min_samples, result);
	result->samples = account->all.samples;
	list_terms(account, verdict, result);
	if (account->terms[TERM_VANISHED] && result->status == STATUS_PASS)
		result_note(result,
			    "vanished_overflows are whole periods that ended while the event "
			    "was being stopped: the kernel's known defect overflow-lost-at-switch");
	draw(account, result);
}
