/* The verdict on an account: how well it balances, with its terms and its plot. */
#include <math.h>

#include "check/period/account_books.h"

const char *const book_names[BOOKS] = {
	[BOOK_COUNT] = "count",
	[BOOK_PERIODS] = "sample_periods",
	[BOOK_UNFINISHED] = "unfinished",
	[BOOK_SKID] = "skid",
	[BOOK_BEFORE] = "before_first_sample",
	[BOOK_AHEAD] = "reported_ahead",
	[BOOK_LOST] = "lost_samples",
	[BOOK_THROTTLED] = "throttled",
	[BOOK_LATE] = "late_interrupts",
	[BOOK_VANISHED] = "vanished_overflows",
	[BOOK_FREQUENCY] = "frequency_restarts",
	[BOOK_NEW_PERIOD] = "period_changes",
	[BOOK_TIMER] = "timer_restarts",
	[BOOK_KERNEL_TIME] = "excluded_kernel_time",
	[BOOK_SLEW] = "clock_slew",
	[BOOK_UNEXPLAINED] = "unexplained",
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
		result_pass(result,
			    "%s: a count of %s balances periods of %s; an error of up to %s (%g%%) "
			    "could hide in it",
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
	const struct tally *all = &account->all;
	double count = (double)(int64_t)account->books[BOOK_COUNT];

	if (account->rules & RULE_CONTINUED)
		count -= (double)(int64_t)account->books[BOOK_BEFORE];
	judge_balance(result, account->subject, count,
		      (double)(int64_t)account->books[BOOK_PERIODS], all->error, all->suspicious);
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
	double count = (double)account->books[BOOK_COUNT];

	for (size_t i = 0; i < account->point_count; i++)
		series_point(measured, account->points[i][0], account->points[i][1]);
	series_point(measured, count, (double)account->books[BOOK_PERIODS]);
	series_point(ideal, 0, 0);
	series_point(ideal, count, count);
}

/* Gaps were booked as they came. Once they prove to be a pattern, chance does not explain them. */
static void list_terms(const struct account *account, const struct verdict *verdict,
		       struct result *result)
{
	bool pattern = result_is(result, DIAGNOSIS_SCALED) ||
		       (verdict->flaw == FLAW_DROPPED && !verdict->tally.dropped);
	uint64_t unexplained = 0;

	for (int i = 0; i < BOOKS; i++) {
		bool is_gap = i == BOOK_LATE || i == BOOK_VANISHED || i == BOOK_FREQUENCY ||
			      (i == BOOK_SLEW && verdict->flaw != FLAW_STALE_PERIOD);

		if (i == BOOK_UNEXPLAINED || (pattern && is_gap))
			unexplained += account->books[i];
		else if (account->books[i] || i <= BOOK_SKID)
			result_term(result, book_names[i], (int64_t)account->books[i]);
	}
	result_term(result, book_names[BOOK_UNEXPLAINED], (int64_t)unexplained);
}

void account_judge(const struct account *account, uint64_t min_samples, struct result *result)
{
	const struct verdict *verdict = &account->worst;
	struct verdict all;

	tally_diagnose(account, &account->all, CHANCE, &all);
	if (all.flaw >= verdict->flaw)
		verdict = &all;
	if (verdict->flaw)
		report_flaw(account, verdict, result);
	else
		report_balance(account, min_samples, result);
	result->samples = account->all.samples;
	list_terms(account, verdict, result);
	if (account->books[BOOK_VANISHED] && result->status == STATUS_PASS)
		result_note(
			result,
			"vanished_overflows are whole periods that ended while the event "
			"was being stopped: a known defect of the kernel, which another case reports");
	draw(account, result);
}
