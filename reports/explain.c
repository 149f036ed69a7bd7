// SPDX-License-Identifier: GPL-2.0
#include "reports/explain.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "api/experiment.h"
#include "base/progress.h"
#include "reports/failure.h"
#include "reports/numbers.h"

#define EXPLAINED_ATTEMPTS 10
/* Of more than this, the CPUs that gave one outcome share a line. */
#define EXPLAINED_EXPERIMENTS 10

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

static struct shown show_error(const json_t *run)
{
	const json_t *error_ns = json_object_get(run, "error_ns");

	return show_interval_ns(json_integer_value(json_array_get(error_ns, 0)),
				json_integer_value(json_array_get(error_ns, 1)));
}

void experiments_explain(const struct result *result, struct strlist *lines)
{
	static const char *const outcomes[] = {
		[EXPERIMENT_UNKNOWN] = "too little to tell",
		[EXPERIMENT_PASSES] = "no error",
		[EXPERIMENT_SAME] = "the same error",
		[EXPERIMENT_DIFFERS] = "another error",
	};
	bool are_many = json_array_size(experiment_runs(result)) > EXPLAINED_EXPERIMENTS;
	const json_t *run;
	size_t i;

	json_array_foreach(experiment_runs(result), i, run) {
		enum experiment_outcome outcome = experiment_outcome(result, run);
		bool has_size = json_object_get(run, "error_ns") && outcome != EXPERIMENT_UNKNOWN;

		if (!are_many || !json_object_get(run, "cpu"))
			strlist_addf(lines, "%s: %s, %s", json_get_text(run, "name", "?"),
				     outcomes[outcome],
				     has_size ? show_error(run).text
					      : json_get_text(run, "reason", ""));
	}
	for (enum experiment_outcome outcome = 0; are_many && outcome < ARRAY_SIZE(outcomes);
	     outcome++) {
		struct cpus cpus = { 0 };
		AUTO_FREE char *list = NULL;

		experiment_cpus(result, outcome, &cpus);
		list = cpus_format(&cpus);
		if (cpus_count(&cpus))
			strlist_addf(lines, "%s %s alone: %s",
				     cpus_count(&cpus) > 1 ? "each of CPUs" : "CPU", list,
				     outcomes[outcome]);
	}
	strlist_add_json(lines, json_object_get(result->experiments, "conclusions"));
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
	AUTO_STRLIST struct strlist experiments = { 0 };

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
	if (result->not_run.count)
		strlist_addf(lines, "cases not run: %zu", result->not_run.count);
	add_and_free(lines, "figures: ", terms_text(result));
	add_lines(lines, "diagnosis: ", repeats_reason ? result->diagnosis : "");
	add_lines(lines, "defect: ", repeats_reason ? result->defect : "");
	add_lines(lines, "on CPUs: ", result->cpus);
	if (result->suspects)
		add_and_free(lines, "suspects: ", suspects_text(result->suspects));
	if (result->failures) {
		add_and_free(lines, "failure rate: ", failure_rate(results, result));
		add_and_free(lines, "failed runs: ", failed_runs(result));
	}
	attempts_explain(result, lines);
	experiments_explain(result, &experiments);
	for (size_t i = 0; i < experiments.count; i++)
		add_lines(lines, "experiment: ", experiments.items[i]);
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
