// SPDX-License-Identifier: GPL-2.0
#include "reports/cause.h"

#include <string.h>

static bool same_family(const struct result *a, const struct result *b)
{
	return !strncmp(a->name, b->name, strcspn(a->name, "-") + 1);
}

/* One such fault is measured differently in each recording. */
static bool has_no_size(const struct result *result)
{
	return result_is(result, DIAGNOSIS_ZERO) || result_is(result, DIAGNOSIS_STUCK) ||
	       result_is(result, DIAGNOSIS_BACKWARDS) || result_is(result, DIAGNOSIS_RAW_TICKS);
}

/* Two counts that are off by the same number are more often chance than not. */
static bool has_same_size(const struct result *a, const struct result *b)
{
	const char *unit = a->measurement.unit;

	return same_text(unit, b->measurement.unit) &&
	       ((a->has_error_ns && b->has_error_ns) || same_text(unit, "ratio")) &&
	       a->measurement.low <= b->measurement.high &&
	       b->measurement.low <= a->measurement.high;
}

/* Wrong trace time leaves later checks with nothing to judge, and makes perf pick the wrong task.
 */
static bool follows_from(const struct result *result, const struct result *cause)
{
	return same_family(result, cause) && (cause->has_error_ns || has_no_size(cause)) &&
	       (result->required ||
		(result_is(result, DIAGNOSIS_WRONG_TASK) && result->suspects == SUSPECT_PERF));
}

static bool has_cause_of(const struct result *result, const struct result *first)
{
	unsigned int suspects = result->suspects & first->suspects;

	if (result->status != first->status || !same_text(result->expected, first->expected))
		return false;
	if (!status_is_failure(result->status))
		return same_text(result->reason, first->reason);
	if (result->defect && first->defect)
		return same_text(result->defect, first->defect);
	/* A program that shows a failure is a report of its own, and so is each recording. */
	if (result->reproducer || first->reproducer ||
	    recording_number(result->name) != recording_number(first->name))
		return false;
	if ((result->defect || first->defect) && !(result->has_error_ns && first->has_error_ns))
		return false;
	if (follows_from(result, first) || same_text(result->reason, first->reason))
		return true;
	/* The families use different hardware, but one kernel. */
	if (!suspects || (!same_family(result, first) && suspects & SUSPECT_HARDWARE))
		return false;
	/* An error that only some of a case's readings have looks like jitter. */
	if (result_is(result, DIAGNOSIS_JITTER) && same_family(result, first))
		return has_same_size(result, first);
	return same_text(result->diagnosis, first->diagnosis) &&
	       (has_no_size(result) ||
		(has_same_size(result, first) && (!result_is(result, DIAGNOSIS_CPU_OFFSET) ||
						  same_text(result->cpus, first->cpus))));
}

/* Trace time is judged through the kernel's clock, whose cases come first, and that through the
 * counter. */
static bool is_nearer_cause(const struct result *result, const struct result *lead)
{
	return starts_with(result->name, "counter-") && !same_family(result, lead);
}

size_t *causes_find(const struct results *results, const bool *chosen)
{
	AUTO_FREE size_t *firsts = xcalloc(results->count, sizeof(*firsts));
	size_t *leads = xcalloc(results->count, sizeof(*leads));
	const struct result *items = results->items;

	for (size_t i = 0; i < results->count; i++) {
		size_t first = !chosen || chosen[i] ? 0 : i;

		while (first < i && (firsts[first] != first || (chosen && !chosen[first]) ||
				     !has_cause_of(&items[i], &items[first])))
			first++;
		firsts[i] = first;
		if (first == i || is_nearer_cause(&items[i], &items[leads[first]]))
			leads[first] = i;
	}
	for (size_t i = results->count; i--;)
		leads[i] = leads[firsts[i]];
	return leads;
}

char *cause_others(const struct results *results, const size_t *leads, size_t index)
{
	AUTO_STRLIST struct strlist names = { 0 };

	for (size_t i = 0; i < results->count; i++)
		if (leads[i] == index && i != index)
			strlist_add(&names, results->items[i].name);
	return strlist_join(&names, ", ");
}

void possible_causes(const struct results *results, const struct result *result,
		     struct strlist *lines)
{
	for_each_registered(struct defect, defect, defects()) {
		bool fits = defect_fits(defect, results->target, result);

		if ((!fits && !(defect->fixed_by && defect_fits(defect, NULL, result))) ||
		    defect_is_ruled_out(defect, result))
			continue;
		strlist_addf(lines, "%s: %s%s%s%s%s", defect->id, defect->cause,
			     defect->cause[strlen(defect->cause) - 1] == '.' ? "" : ".",
			     defect->fixed_by ? " Fixed by " : "", defect->fixed_by ?: "",
			     !fits		? ", which this version should have."
			     : defect->fixed_by ? "."
						: "");
	}
}
