// SPDX-License-Identifier: GPL-2.0
/* What does not balance in an account, in words. */
#include <math.h>

#include "check/period/account_stats.h"

/* Periods and count come from one register: only a second counter or an interrupt adds hardware. */
static unsigned int with_hardware(const struct account *account)
{
	return SUSPECT_KERNEL | (account->source == SOURCE_COUNTER ? SUSPECT_HARDWARE : 0);
}

static void report_twin(const struct account *account, const struct account_finding *verdict,
			struct result *result)
{
	const struct interval_stats *stats = &verdict->stats;
	const char *twin = account->source == SOURCE_TIMER ? "the time that passed" : "its twin's";

	if (verdict->failure == FAILURE_TWIN_RATIO) {
		result_fail(result, DIAGNOSIS_SCALED, with_hardware(account),
			    "the count of a sampling %s event is %.4f to %.4f times %s",
			    account->subject, verdict->size.low, verdict->size.high, twin);
	} else if (verdict->failure == FAILURE_TWIN_THROTTLED) {
		result_fail(result, DIAGNOSIS_DIVERGED, SUSPECT_KERNEL,
			    "a throttled %s event counted %s, against %s for %s (%s throttles)",
			    account->subject,
			    show_amount(stats->twin_count[0] + stats->twin_count[1]).text,
			    show_amount(stats->twin_total[0] + stats->twin_total[1]).text,
			    account->source == SOURCE_TIMER ? twin : "a twin in its group",
			    show_amount((double)stats->unthrottles).text);
		result_note(result, "across a throttle its count is %.3f to %.3f times %s",
			    verdict->size.low, verdict->size.high, twin);
	} else if (verdict->failure == FAILURE_TWIN_JUMP) {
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

static void report_dropped(const struct account *account, const struct interval_stats *stats,
			   struct result *result)
{
	double periods = round(stats->dropped ? stats->dropped_periods : stats->bare_periods);
	unsigned int suspects = with_hardware(account);

	if (!(account->rules & (RULE_READ_POLLS | RULE_POLLS)))
		suspects |= SUSPECT_PERF;
	result_fail(
		result, DIAGNOSIS_DROPPED, suspects,
		"%s of %s periods of %s have no sample, and no LOST or THROTTLE record says why",
		show_amount(periods).text, show_amount(periods + (double)stats->samples).text,
		account->subject);
	if ((account->rules & RULE_READ_POLLS) && account->source != SOURCE_SOFTWARE)
		result_note(
			result,
			"the interrupts were not merely late: the workload ran on through each gap with interrupts enabled");
	if (stats->unsampled > (stats->dropped ? 0 : stats->bare_events))
		result_note(
			result,
			"%s more events have no sample either, but are left out, since a late interrupt or a sched-out could explain them",
			show_amount(stats->unsampled - (stats->dropped ? 0 : stats->bare_events))
				.text);
}

static void report_unbalanced(const struct account *account, const struct account_finding *verdict,
			      struct result *result)
{
	const struct interval_stats *stats = &verdict->stats;
	struct span size = verdict->size;
	struct shown intervals =
		show_amount((double)(stats->excess.count + stats->shortfall.count));

	if (size.low > 0)
		result_fail(
			result, DIAGNOSIS_DIVERGED, with_hardware(account),
			"the count of %s gains %s to %s events that neither its sample periods nor anything else recorded accounts for",
			account->subject, show_amount(size.low).text, show_amount(size.high).text);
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
	if (stats->excess.count + stats->shortfall.count)
		result_note(
			result,
			"intervals between samples that skid and the recorded causes cannot explain: %s",
			intervals.text);
	if (stats->falls)
		result_note(result,
			    "intervals in which the count falls from one reading to the next: %s",
			    show_amount((double)stats->falls).text);
}

static void report_lagged(const struct account *account, const struct interval_stats *stats,
			  struct result *result)
{
	result_fail(
		result, DIAGNOSIS_LAGGED, SUSPECT_KERNEL,
		"samples of %s carry the next interval's period: it changed %s times, and matched the interval after its sample %s times and the one before %s times",
		account->subject, show_amount((double)stats->changes).text,
		show_amount((double)stats->match_previous).text,
		show_amount((double)stats->match_own).text);
	result_note(
		result,
		"the driver reloads the period before it fills in the sample, so each sample has "
		"the wrong weight; the periods add up to %s against a count of %s",
		show_count((int64_t)account->terms[TERM_PERIODS]).text,
		show_count((int64_t)account->terms[TERM_COUNT]).text);
}

void report_failure(const struct account *account, const struct account_finding *verdict,
		    struct result *result)
{
	const struct interval_stats *stats = &verdict->stats;
	const char *subject = account->subject, *unit = "events";
	double bound = result->count_bound * fmax((double)(int64_t)account->terms[TERM_PERIODS], 0);
	struct span size = verdict->size;

	switch (verdict->failure) {
	case FAILURE_WRAPPED:
		result_fail(result, DIAGNOSIS_WRAPPED, with_hardware(account),
			    "the count of %s jumps by about %.0f times 2^32", subject,
			    size.high / 0x1p32);
		result_note(result, "a counter or a count is cut to 32 bits somewhere");
		break;
	case FAILURE_LAGGED:
		report_lagged(account, stats, result);
		unit = "samples";
		bound = 0;
		break;
	case FAILURE_STALE_PERIOD:
		result_fail(
			result, DIAGNOSIS_SCALED, SUSPECT_KERNEL,
			"%s samples of %s report a period of %s after it was set to %s; the periods "
			"add up to %s of a count of %s",
			show_amount((double)stats->stale).text, subject,
			show_count(stats->stale_period).text,
			show_count(stats->stale_requested).text,
			show_count((int64_t)account->terms[TERM_PERIODS]).text,
			show_count((int64_t)account->terms[TERM_COUNT]).text);
		unit = "ratio";
		break;
	case FAILURE_SCALED:
		result_fail(result, DIAGNOSIS_SCALED, SUSPECT_KERNEL,
			    "the count of %s grows by %.4f to %.4f times the period of each sample",
			    subject, size.low, size.high);
		result_note(result,
			    "the kernel scales the count and not the period, or the reverse, "
			    "so perf report and perf stat disagree by this ratio");
		unit = "ratio";
		break;
	case FAILURE_SILENT:
		result_fail(result, DIAGNOSIS_DROPPED,
			    with_hardware(account) |
				    (account->source == SOURCE_COUNTER ? SUSPECT_FIRMWARE : 0),
			    "%s counted %s and gave no sample", subject,
			    show_amount(stats->dropped_events).text);
		if (account->source == SOURCE_COUNTER)
			result_note(result,
				    "the overflow interrupt does not arrive: check the PMU's "
				    "interrupt in the device tree or the MADT");
		break;
	case FAILURE_DROPPED:
		report_dropped(account, stats, result);
		break;
	case FAILURE_UNBALANCED:
		report_unbalanced(account, verdict, result);
		break;
	default:
		report_twin(account, verdict, result);
		if (verdict->failure == FAILURE_TWIN_RATIO ||
		    verdict->failure == FAILURE_TWIN_THROTTLED)
			unit = "ratio";
	}
	if (unit[0] == 'r')
		result_measure(result, unit, size.low, size.high, RATIO_BOUND);
	else
		result_measure(result, unit, floor(size.low), ceil(size.high), floor(bound));
	if (cpus_count(&account->failed_cpus))
		result_cpus(result, &account->failed_cpus);
}
