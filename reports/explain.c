// SPDX-License-Identifier: GPL-2.0
#include "reports/explain.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/progress.h"
#include "reports/failure.h"
#include "reports/numbers.h"

#define EXPLAINED_ATTEMPTS 10

char *terms_text(const struct result *result)
{
	struct text words = { 0 };

	for (size_t i = 0; i < result->term_count; i++)
		text_add(&words, "%s%s %s", i ? "; " : "", result->terms[i].name,
			 show_count(result->terms[i].value).text);
	return text_take_clean(&words);
}

void attempts_explain(const struct result *result, struct strlist *lines)
{
	size_t count = 0;

	for (size_t i = 0; i < result->attempt_count; i++) {
		const struct attempt_outcome *outcome = &result->attempts[i];

		if (outcome->status != STATUS_PASS && count++ < EXPLAINED_ATTEMPTS)
			strlist_addf(lines, "attempt %u, %s: %s", outcome->number,
				     outcome->inconclusive ? "inconclusive"
							   : status_name(outcome->status),
				     outcome->reason);
	}
	if (count > EXPLAINED_ATTEMPTS)
		strlist_addf(lines, RESULTS_FILE " lists %zu more attempts that did not pass",
			     count - EXPLAINED_ATTEMPTS);
}

/* Adds each line of the text, if there is any, after the lead. */
static void add_lines(struct strlist *lines, const char *lead, const char *text)
{
	AUTO_FREE char *clean = text_clean(text ? text : "", false);
	char *rest = clean, *line;

	while ((line = strsep(&rest, "\n"))) {
		for (char *tab = line; (tab = strchr(tab, '\t'));)
			*tab = ' ';
		if (*line)
			strlist_addf(lines, "%s%s", lead, line);
	}
}

static void add_and_free(struct strlist *lines, const char *lead, char *text)
{
	AUTO_FREE char *clean = text_clean(text ? text : "", true);

	add_lines(lines, lead, clean);
	free(text);
}

void result_explain(const struct results *results, const struct result *result, bool repeats_reason,
		    struct strlist *lines)
{
	add_lines(lines, "", result->reason);
	for (size_t i = 0; i < result->notes.count; i++)
		add_lines(lines, "", result->notes.items[i]);
	/* The bound is no tolerance, so it has no place beside a failure. */
	if (*result->measurement.unit && repeats_reason)
		strlist_addf(
			lines, "measured: %s%s, %s sample%s",
			show_measurement(&result->measurement).text,
			status_is_failure(result->status)
				? ""
				: show_text(", bound %s", show_bound(&result->measurement).text)
					  .text,
			show_count((int64_t)result->samples).text, result->samples == 1 ? "" : "s");
	else if (result->samples)
		strlist_addf(lines, "samples: %s", show_count((int64_t)result->samples).text);
	add_and_free(lines, "figures: ", terms_text(result));
	add_lines(lines, "diagnosis: ", repeats_reason ? result->diagnosis : "");
	add_lines(lines, "on CPUs: ", result->cpus);
	if (result->suspects)
		add_and_free(lines, "suspects: ", suspects_text(result->suspects));
	attempts_explain(result, lines);
	if (verbosity == VERBOSITY_FULL)
		bad_samples_explain(result, lines);
	add_lines(lines, "known failure: ", result->expected);
	add_lines(lines, "not expected: ", result->not_expected);
	add_lines(lines, "kernel: ", result->kernel_log);
	if (result->reproducer && results->dir)
		add_and_free(lines,
			     "reproducer: ", xasprintf("%s/%s", results->dir, result->reproducer));
	add_and_free(lines, "evidence: ", evidence_location(results, result));
	add_lines(lines, NEXT_LABEL, result->next);
	add_and_free(lines, ENTRY_LABEL, known_failure_entry(results, result));
}
