/* Reads the books: names what does not balance, or says how well it does. */

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "judge/account_books.h"

/* The fewest intervals that make a pattern. */
#define MIN_VOTES 6
#define MIN_WHOLE_GAPS 4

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

static bool is_lagged(const struct tally *tally)
{
	return tally->match_previous >= MIN_VOTES && tally->match_previous > 8 * tally->match_own &&
	       (tally->early || 2 * tally->match_previous >= tally->changes);
}

/*
 * Skid moves single intervals both ways, so it cannot keep their ratio off 1. Only interrupts that
 * are all a period late can, at 2 or more, and their latency is never steady to 2%.
 */
static bool is_steadily_scaled(const struct account *account, const struct tally *tally,
			       struct span ratio)
{
	double spread = ratio.high - ratio.low;

	if (account->source != SOURCE_COUNTER || 4 * tally->short_periods > tally->ratios.offered)
		return false;
	return ratio.high >= 2 ? spread <= ratio.low / 50 : spread <= fabs(ratio.low - 1) / 4;
}

static bool twin_is_off(const struct account *account, const struct tally *tally, bool throttled,
			struct span *ratio)
{
	/* A throttled clock may lose the gap. */
	bool limit = (account->rules & RULE_TWIN_IS_LIMIT) ||
		     (throttled && account->source == SOURCE_TIMER);

	if (tally->twin[throttled].count < MIN_RATIOS)
		return false;
	*ratio = ratios_median(&tally->twin[throttled]);
	return span_is_off(*ratio, RATIO_BOUND) && !(limit && ratio->high < 1);
}

/*
 * Two counters are not switched in one instant under a hypervisor, so one may count through a
 * delay that the other does not. The workload is in user space for at least half of the rest.
 */
static bool twin_total_is_off(const struct account *account, const struct tally *tally)
{
	double larger = fmax(tally->twin_count[0], tally->twin_total[0]);
	double undisturbed_ns = tally->elapsed_ns - tally->delay_ns;

	if (!(account->rules & RULE_WITNESSED) || undisturbed_ns <= 0)
		return false;
	return fabs(tally->twin_count[0] - tally->twin_total[0]) >
	       larger * (RATIO_BOUND + 2 * tally->delay_ns / undisturbed_ns);
}

/* One late interrupt in 32 is in phase by chance, so most of several are not. */
static bool has_whole_gaps(const struct account *account, const struct tally *tally)
{
	return (account->rules & RULE_STOPS_KNOWN) && tally->whole_gaps >= MIN_WHOLE_GAPS &&
	       4 * tally->whole_gaps >= 3 * tally->gaps;
}

/*
 * An overflow that vanishes at a stop joins two intervals, which hides a steady ratio among its
 * multiples. The shortest intervals still show it, if it is too large to be taken for skid.
 */
static bool is_scaled_between_gaps(const struct account *account, const struct tally *tally,
				   struct span *ratio)
{
	return (account->rules & RULE_OWNS_STOPS) &&
	       ratios_low_cluster(&tally->ratios, RATIO_BOUND, ratio) && ratio->low > 1.5;
}

static bool is_scaled(const struct account *account, const struct tally *tally, struct span *ratio)
{
	/* Gaps at stops are what that case looks for, however many they are. */
	bool unbalanced = (tally->early || tally->dropped) && !(account->rules & RULE_OWNS_STOPS);

	if (!tally->ratios.count)
		return false;
	*ratio = ratios_quartiles(&tally->ratios);
	if (!span_is_off(*ratio, RATIO_BOUND))
		return false;
	/* A count that runs fast does so in every interval; missing samples leave some right. */
	if (ratio->low > 1 && 16 * tally->tight > tally->samples)
		return false;
	if (tally->ratios.count >= MIN_RATIOS)
		return unbalanced || is_steadily_scaled(account, tally, *ratio) ||
		       is_scaled_between_gaps(account, tally, ratio);
	/* A few intervals will do if the twin is off by as much. */
	if (!unbalanced || tally->twin_total[0] <= 0)
		return false;
	ratio->low = fmin(ratio->low, tally->twin_count[0] / tally->twin_total[0]);
	ratio->high = fmax(ratio->high, tally->twin_count[0] / tally->twin_total[0]);
	return ratio->high <= ratio->low * (1 + RATIO_BOUND) && span_is_off(*ratio, RATIO_BOUND);
}

static struct span exactly(double value)
{
	return (struct span){ value, value };
}

static enum flaw find_flaw(const struct account *account, const struct tally *tally,
			   struct span *size)
{

	*size = tally->wrap;
	if (tally->wraps)
		return FLAW_WRAPPED;
	*size = exactly(1);
	if (is_lagged(tally))
		return FLAW_LAGGED;
	if (tally->stale) {
		*size = exactly((double)tally->stale_asked / fmax(1, (double)tally->stale_period));
		return FLAW_STALE_PERIOD;
	}
	if (is_scaled(account, tally, size))
		return FLAW_SCALED;
	if (twin_is_off(account, tally, false, size))
		return FLAW_TWIN_RATIO;
	*size = exactly(tally->dropped ? tally->dropped_events : tally->whole_events);
	if (tally->dropped || has_whole_gaps(account, tally))
		return tally->samples ? FLAW_DROPPED : FLAW_SILENT;
	*size = exactly(-tally->early_events);
	if (tally->early)
		return FLAW_EARLY;
	if ((account->rules & RULE_OWNS_THROTTLE) && twin_is_off(account, tally, true, size))
		return FLAW_TWIN_THROTTLED;
	*size = exactly(tally->twin_count[0] - tally->twin_total[0]);
	return twin_total_is_off(account, tally) ? FLAW_TWIN_TOTAL : FLAW_NONE;
}

void tally_diagnose(const struct account *account, const struct tally *tally,
		    struct verdict *verdict)
{
	verdict->flaw = find_flaw(account, tally, &verdict->size);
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

/* Periods and count come from one register, so only a second counter or an interrupt adds hardware.
 */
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
	} else {
		result_fail(result, "diverged", with_hardware(account),
			    "the count of a sampling %s event is %s, and %s is %s",
			    account->subject, show_amount(tally->twin_count[0]).text, twin,
			    show_amount(tally->twin_total[0]).text);
	}
}

static void report_dropped(const struct account *account, const struct tally *tally,
			   struct result *result)
{
	double periods = tally->dropped ? tally->dropped_periods : tally->whole_periods;
	unsigned int suspects = with_hardware(account);

	if (!(account->rules & RULE_WITNESSED))
		suspects |= SUSPECT_PERF;
	result_fail(
		result, "dropped", suspects,
		"%s of %s periods of %s have no sample, and no LOST or THROTTLE record says why",
		show_amount(ceil(periods)).text,
		show_amount(ceil(periods) + (double)tally->samples).text, account->subject);
	if (tally->dropped && account->source != SOURCE_SOFTWARE)
		result_note(result, "the interrupts were not merely late: the workload ran on "
				    "through each gap with interrupts enabled");
}

static void report_flaw(const struct account *account, const struct verdict *verdict,
			struct result *result)
{
	const struct tally *tally = &verdict->tally;
	const char *subject = account->subject, *unit = "events";
	struct span size = verdict->size;
	double bound = (double)account->longest_period;

	switch (verdict->flaw) {
	case FLAW_WRAPPED:
		result_fail(result, "wrapped", with_hardware(account),
			    "the count of %s jumps by %s, about %.0f times 2^32", subject,
			    show_amount(size.high).text, size.high / 0x1p32);
		result_note(result, "a counter or a count is cut to 32 bits somewhere");
		break;
	case FLAW_LAGGED:
		result_fail(
			result, "lagged", SUSPECT_KERNEL,
			"samples of %s carry the next interval's period: of %s changes of period, "
			"%s match one sample later and %s their own",
			subject, show_amount((double)tally->changes).text,
			show_amount((double)tally->match_previous).text,
			show_amount((double)tally->match_own).text);
		result_note(result, "the driver reloads the period before it fills in the sample; "
				    "totals barely move, but each sample has the wrong weight");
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
			    show_amount(size.low).text);
		if (account->source == SOURCE_COUNTER)
			result_note(result,
				    "the overflow interrupt does not arrive: check the PMU's "
				    "interrupt in the device tree or the MADT");
		break;
	case FLAW_DROPPED:
		report_dropped(account, tally, result);
		break;
	case FLAW_EARLY:
		result_fail(result, "diverged", with_hardware(account),
			    "the count of %s falls %s short of its sample periods, in %s intervals",
			    subject, show_amount(tally->early_events).text,
			    show_amount((double)tally->early).text);
		break;
	default:
		report_twin(account, verdict, result);
		unit = verdict->flaw == FLAW_TWIN_TOTAL ? "events" : "ratio";
	}
	result_measure(result, unit, size.low, size.high, unit[0] == 'r' ? RATIO_BOUND : bound);
	if (cpus_count(&account->flawed))
		result_cpus(result, &account->flawed);
}

/* A count that runs fast leaves no tight intervals, and a clock that runs slow only short ones. */
static bool is_uneven(const struct tally *all)
{
	return 8 * all->tight < all->on_time ||
	       (all->ratios.count && ratios_quartiles(&all->ratios).high < 1 - RATIO_BOUND);
}

static void report_balance(const struct account *account, uint64_t min_samples,
			   struct result *result)
{
	const struct tally *all = &account->all;
	/* Gaps that no witness vouches for prove nothing once they are common. */
	uint64_t doubtful = account->rules & RULE_WITNESSED ? 0 : all->gaps;

	result_measure(result, "events", 0, (double)account->most_skid,
		       (double)account->longest_period);
	if (all->on_time < min_samples || all->on_time < doubtful) {
		result_inconclusive(result,
				    "only %s of %s samples of %s came within a period of "
				    "when they were due",
				    show_amount((double)all->on_time).text,
				    show_amount((double)all->samples).text, account->subject);
	} else if (all->twin_clears) {
		result_inconclusive(
			result,
			"the counter of the twin of %s was cleared while it ran, so it is no reference",
			account->subject);
		result_note(
			result,
			"QEMU does this now and then without -icount; on silicon, suspect firmware that loses the PMU's state");
	} else if (cpus_count(&account->starved)) {
		char *cpus = cpus_in_words(&account->starved);

		result_inconclusive(result, "no sample of %s came on time on %s", account->subject,
				    cpus);
		free(cpus);
	} else if (all->whole_gaps >= MIN_WHOLE_GAPS && 2 * all->whole_gaps > all->gaps &&
		   64 * all->whole_gaps > all->samples) {
		result_inconclusive(result,
				    "%s whole periods of %s have no sample, and nothing shows "
				    "whether a context switch took them",
				    show_amount(all->whole_periods).text, account->subject);
	} else if (all->restarts >= MIN_WHOLE_GAPS && 16 * all->restarts > all->samples) {
		result_inconclusive(
			result,
			"%s of %s intervals of %s have a gap, which is more than ticks usually cause",
			show_amount((double)all->restarts).text,
			show_amount((double)all->samples).text, account->subject);
	} else if (is_uneven(all)) {
		result_inconclusive(result,
				    "most intervals of %s differ from their period, too "
				    "unevenly to tell late interrupts from a wrong count",
				    account->subject);
	} else {
		result_pass(result,
			    "%s: a count of %s balances periods of %s, with a skid of at most %s",
			    account->subject, show_count((int64_t)account->books[BOOK_COUNT]).text,
			    show_count((int64_t)account->books[BOOK_PERIODS]).text,
			    show_count(account->most_skid).text);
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

/* Gaps were booked as they came. Once they prove to be a pattern, chance no longer explains them.
 */
static void list_terms(const struct account *account, struct result *result)
{
	bool pattern =
		!strcmp(result->diagnosis, "scaled") || has_whole_gaps(account, &account->all);
	uint64_t unexplained = 0;

	for (int i = 0; i < BOOKS; i++) {
		bool is_gap = i == BOOK_LATE || i == BOOK_VANISHED || i == BOOK_FREQUENCY;

		if (i == BOOK_UNEXPLAINED || (pattern && is_gap))
			unexplained += account->books[i];
		else if (account->books[i] || i <= BOOK_SKID)
			result_term(result, book_names[i], (int64_t)account->books[i]);
	}
	result_term(result, book_names[BOOK_UNEXPLAINED], (int64_t)unexplained);
}

void account_judge(const struct account *account, uint64_t min_samples, struct result *result)
{
	struct verdict all;

	tally_diagnose(account, &account->all, &all);
	if (account->worst.flaw > all.flaw)
		report_flaw(account, &account->worst, result);
	else if (all.flaw)
		report_flaw(account, &all, result);
	else
		report_balance(account, min_samples, result);

	result->samples = account->all.samples;
	list_terms(account, result);
	if (account->books[BOOK_VANISHED] && result->status != STATUS_FAIL)
		result_note(result,
			    "vanished_overflows are whole periods that ended while the event "
			    "was being stopped: a known defect, which period-switch owns");
	draw(account, result);
}
