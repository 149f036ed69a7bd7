/* What does not balance in an account, in words. */
#include <math.h>

#include "check/period/account_books.h"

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
		result_fail(result, DIAGNOSIS_SCALED, with_hardware(account),
			    "the count of a sampling %s event is %.4f to %.4f times %s",
			    account->subject, verdict->size.low, verdict->size.high, twin);
	} else if (verdict->flaw == FLAW_TWIN_THROTTLED) {
		result_fail(result, DIAGNOSIS_DIVERGED, SUSPECT_KERNEL,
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
			result, DIAGNOSIS_TWIN_JUMP, with_hardware(account) | SUSPECT_FIRMWARE,
			"the counting twin of %s gains %s to %s more events than fit in the time",
			account->subject, show_amount(verdict->size.low).text,
			show_amount(verdict->size.high).text);
		result_note(result,
			    "if something clears the counter of an event that does not sample, "
			    "its count gains up to 2^31");
	} else {
		result_fail(result, DIAGNOSIS_DIVERGED, with_hardware(account),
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
		result, DIAGNOSIS_DROPPED, suspects,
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
		result_fail(result, DIAGNOSIS_DIVERGED, with_hardware(account),
			    "the count of %s gains %s to %s events that no sample period or other "
			    "term accounts for",
			    account->subject, show_amount(size.low).text,
			    show_amount(size.high).text);
	else if (size.high < 0)
		result_fail(result, DIAGNOSIS_DIVERGED, with_hardware(account),
			    "the count of %s falls %s to %s events short of its sample periods",
			    account->subject, show_amount(-size.high).text,
			    show_amount(-size.low).text);
	else
		result_fail(
			result, DIAGNOSIS_DIVERGED, with_hardware(account),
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
	result_fail(result, DIAGNOSIS_LAGGED, SUSPECT_KERNEL,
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

void report_flaw(const struct account *account, const struct verdict *verdict,
		 struct result *result)
{
	const struct tally *tally = &verdict->tally;
	const char *subject = account->subject, *unit = "events";
	double bound = result->count_bound * fmax((double)(int64_t)account->books[BOOK_PERIODS], 0);
	struct span size = verdict->size;

	switch (verdict->flaw) {
	case FLAW_WRAPPED:
		result_fail(result, DIAGNOSIS_WRAPPED, with_hardware(account),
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
			result, DIAGNOSIS_SCALED, SUSPECT_KERNEL,
			"%s samples of %s report a period of %s after it was set to %s; the periods "
			"add up to %s of a count of %s",
			show_amount((double)tally->stale).text, subject,
			show_count(tally->stale_period).text, show_count(tally->stale_asked).text,
			show_count((int64_t)account->books[BOOK_PERIODS]).text,
			show_count((int64_t)account->books[BOOK_COUNT]).text);
		unit = "ratio";
		break;
	case FLAW_SCALED:
		result_fail(result, DIAGNOSIS_SCALED, SUSPECT_KERNEL,
			    "the count of %s grows by %.4f to %.4f times the period of each sample",
			    subject, size.low, size.high);
		result_note(result,
			    "the kernel scales the count and not the period, or the reverse, "
			    "so perf report and perf stat disagree by this ratio");
		unit = "ratio";
		break;
	case FLAW_SILENT:
		result_fail(result, DIAGNOSIS_DROPPED,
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
