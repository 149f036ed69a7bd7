/* Puts an account into words: what does not balance, or how well it does. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "judge/account_books.h"

static const char *const book_names[BOOKS] = {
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

int64_t to_count(double amount)
{
	return (int64_t)fmax(-9e18, fmin(amount, 9e18));
}

struct shown show_amount(double amount)
{
	return show_count(to_count(amount));
}

/* Periods and count come from one register: only a second counter or an interrupt adds hardware. */
static unsigned int with_hardware(const struct account *account)
{
	return SUSPECT_KERNEL | (account->source == SOURCE_COUNTER ? SUSPECT_HARDWARE : 0);
}

static void report_twin(const struct account *account, const struct verdict *verdict,
			struct result *result)
{
	const struct tally *tally = &verdict->tally;
	const char *twin = account->source == SOURCE_TIMER ? "the time that passed" : "its twin's";

	if (verdict->flaw == FLAW_TWIN_RATIO) {
		result_fail(result, "scaled", with_hardware(account),
			    "the count of a sampling %s event is %.4f to %.4f times %s",
			    account->subject, verdict->size.low, verdict->size.high, twin);
	} else if (verdict->flaw == FLAW_TWIN_THROTTLED) {
		result_fail(result, "diverged", SUSPECT_KERNEL,
			    "a throttled %s event counted %s, against %s for %s (%s throttles)",
			    account->subject,
			    show_amount(tally->twin_count[0] + tally->twin_count[1]).text,
			    show_amount(tally->twin_total[0] + tally->twin_total[1]).text,
			    account->source == SOURCE_TIMER ? twin : "a twin in its group",
			    show_amount((double)tally->unthrottles).text);
		result_note(result, "across a throttle its count is %.3f to %.3f times %s",
			    verdict->size.low, verdict->size.high, twin);
	} else if (verdict->flaw == FLAW_TWIN_JUMP) {
		result_fail(
			result, "twin-jump", with_hardware(account) | SUSPECT_FIRMWARE,
			"the counting twin of %s gains %s to %s more events than fit in the time",
			account->subject, show_amount(verdict->size.low).text,
			show_amount(verdict->size.high).text);
		result_note(result,
			    "if something clears the counter of an event that does not sample, "
			    "its count gains up to 2^31");
	} else {
		result_fail(result, "diverged", with_hardware(account),
			    "the count of a sampling %s event parts from %s by %s to %s",
			    account->subject, twin, show_amount(verdict->size.low).text,
			    show_amount(verdict->size.high).text);
	}
}

static void report_dropped(const struct account *account, const struct tally *tally,
			   struct result *result)
{
	double periods = round(tally->dropped ? tally->dropped_periods : tally->bare_periods);
	unsigned int suspects = with_hardware(account);

	if (!(account->rules & (RULE_WITNESSED | RULE_POLLS)))
		suspects |= SUSPECT_PERF;
	result_fail(
		result, "dropped", suspects,
		"%s of %s periods of %s have no sample, and no LOST or THROTTLE record says why",
		show_amount(periods).text, show_amount(periods + (double)tally->samples).text,
		account->subject);
	if (tally->unsampled > (tally->dropped ? 0 : tally->bare_events))
		result_note(
			result,
			"%s more events gave no sample where a late interrupt or a stop could "
			"be the reason",
			show_amount(tally->unsampled - (tally->dropped ? 0 : tally->bare_events))
				.text);
	if ((account->rules & RULE_WITNESSED) && account->source != SOURCE_SOFTWARE)
		result_note(result, "the interrupts were not merely late: the workload ran on "
				    "through each gap with interrupts enabled");
}

static void report_unbalanced(const struct account *account, const struct verdict *verdict,
			      struct result *result)
{
	const struct tally *tally = &verdict->tally;
	struct span size = verdict->size;
	struct shown intervals =
		show_amount((double)(tally->excess.count + tally->shortfall.count));

	if (size.low > 0)
		result_fail(result, "diverged", with_hardware(account),
			    "the count of %s gains %s to %s events that no sample period or other "
			    "term accounts for",
			    account->subject, show_amount(size.low).text,
			    show_amount(size.high).text);
	else if (size.high < 0)
		result_fail(result, "diverged", with_hardware(account),
			    "the count of %s falls %s to %s events short of its sample periods",
			    account->subject, show_amount(-size.high).text,
			    show_amount(-size.low).text);
	else
		result_fail(
			result, "diverged", with_hardware(account),
			"the count of %s is too high at one reading or too low at another, by up "
			"to %s events",
			account->subject, show_amount(fmax(-size.low, size.high)).text);
	if (tally->excess.count + tally->shortfall.count)
		result_note(result, "intervals that lie outside the limits of their terms: %s",
			    intervals.text);
	if (tally->falls)
		result_note(result,
			    "intervals in which the count falls from one reading to the next: %s",
			    show_amount((double)tally->falls).text);
}

static void report_lagged(const struct account *account, const struct tally *tally,
			  struct result *result)
{
	result_fail(result, "lagged", SUSPECT_KERNEL,
		    "samples of %s carry the next interval's period: of %s changes of period, "
		    "%s match one sample later and %s their own",
		    account->subject, show_amount((double)tally->changes).text,
		    show_amount((double)tally->match_previous).text,
		    show_amount((double)tally->match_own).text);
	result_note(
		result,
		"the driver reloads the period before it fills in the sample, so each sample has "
		"the wrong weight; the periods add up to %s against a count of %s",
		show_count((int64_t)account->books[BOOK_PERIODS]).text,
		show_count((int64_t)account->books[BOOK_COUNT]).text);
}

/* The most by which a pass lets a count be wrong. */
static double count_bound(const struct result *result, double count)
{
	return result->count_bound * fmax(count, 0);
}

static void report_flaw(const struct account *account, const struct verdict *verdict,
			struct result *result)
{
	const struct tally *tally = &verdict->tally;
	const char *subject = account->subject, *unit = "events";
	double bound = count_bound(result, (double)(int64_t)account->books[BOOK_PERIODS]);
	struct span size = verdict->size;

	switch (verdict->flaw) {
	case FLAW_WRAPPED:
		result_fail(result, "wrapped", with_hardware(account),
			    "the count of %s jumps by about %.0f times 2^32", subject,
			    size.high / 0x1p32);
		result_note(result, "a counter or a count is cut to 32 bits somewhere");
		break;
	case FLAW_LAGGED:
		report_lagged(account, tally, result);
		unit = "samples";
		bound = 0;
		break;
	case FLAW_STALE_PERIOD:
		result_fail(
			result, "scaled", SUSPECT_KERNEL,
			"%s samples of %s report a period of %s after it was set to %s; the periods "
			"add up to %s of a count of %s",
			show_amount((double)tally->stale).text, subject,
			show_count(tally->stale_period).text, show_count(tally->stale_asked).text,
			show_count((int64_t)account->books[BOOK_PERIODS]).text,
			show_count((int64_t)account->books[BOOK_COUNT]).text);
		unit = "ratio";
		break;
	case FLAW_SCALED:
		result_fail(result, "scaled", SUSPECT_KERNEL,
			    "the count of %s grows by %.4f to %.4f times the period of each sample",
			    subject, size.low, size.high);
		result_note(result,
			    "the kernel scales the count and not the period, or the reverse, "
			    "so perf report and perf stat disagree by this ratio");
		unit = "ratio";
		break;
	case FLAW_SILENT:
		result_fail(result, "dropped",
			    with_hardware(account) |
				    (account->source == SOURCE_COUNTER ? SUSPECT_FIRMWARE : 0),
			    "%s counted %s and gave no sample", subject,
			    show_amount(tally->dropped_events).text);
		if (account->source == SOURCE_COUNTER)
			result_note(result,
				    "the overflow interrupt does not arrive: check the PMU's "
				    "interrupt in the device tree or the MADT");
		break;
	case FLAW_DROPPED:
		report_dropped(account, tally, result);
		break;
	case FLAW_UNBALANCED:
		report_unbalanced(account, verdict, result);
		break;
	default:
		report_twin(account, verdict, result);
		if (verdict->flaw == FLAW_TWIN_RATIO || verdict->flaw == FLAW_TWIN_THROTTLED)
			unit = "ratio";
	}
	if (unit[0] == 'r')
		result_measure(result, unit, size.low, size.high, RATIO_BOUND);
	else
		result_measure(result, unit, floor(size.low), ceil(size.high), floor(bound));
	if (cpus_count(&account->flawed))
		result_cpus(result, &account->flawed);
}

void judge_balance(struct result *result, const char *subject, double count, double periods,
		   struct span error, double suspicious)
{
	double hidden = ceil(fmax(-error.low, error.high));
	double bound = floor(count_bound(result, count - error.high));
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
		char *cpus = cpus_in_words(&account->starved);

		result_inconclusive(result, "no sample of %s came on time on %s", account->subject,
				    cpus);
		free(cpus);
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
	bool pattern = !strcmp(result->diagnosis, "scaled") ||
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
		result_note(result,
			    "vanished_overflows are whole periods that ended while the event "
			    "was being stopped: a known defect, which period-switch owns");
	draw(account, result);
}
