// SPDX-License-Identifier: GPL-2.0
#include "check/recordings.h"

#include <stdlib.h>

#include "check/advice.h"

/* The target says only what all recordings agree on. */
static void describe(struct results *results, json_t *summary, const char *key, const char *value)
{
	AUTO_JSON json_t *text = json_text(value && *value ? value : "unknown");

	json_object_set(summary, key, text);
	if (!json_array_size(results->recordings))
		json_object_set(results->target, key, text);
	else if (!json_equal(json_object_get(results->target, key), text))
		json_object_set_new(results->target, key, json_string("various"));
}

static void add_summary(struct results *results, const char *path, const struct analysis *analysis)
{
	const struct recording *recording = analysis->recording;
	AUTO_FREE char *absolute = strcmp(path, "-") ? realpath(path, NULL) : NULL;
	json_t *summary = json_object();

	json_object_set_new(summary, "path", json_text(path));
	if (absolute)
		json_object_set_new(summary, "absolute_path", json_text(absolute));
	json_object_update(summary, analysis->summary);
	describe(results, summary, "arch", recording->arch);
	describe(results, summary, "kernel", recording->kernel);
	describe(results, summary, "perf", recording->perf_version);
	json_object_set_new(summary, "command", strlist_to_json(&recording->command));
	json_array_append_new(results->recordings, summary);
}

static void add_results(struct results *results, const char *path, size_t number,
			struct analysis *analysis)
{
	for (size_t i = 0; i < analysis->result_count; i++) {
		struct result *result = analysis->results[i];

		if (result->status == STATUS_FAIL && !result->required)
			result->next = next_command(analysis->recording, result, path);
		if (number) {
			char *name = xasprintf("%s-%zu", result->name, number);

			free(result->name);
			result->name = name;
		}
		result->evidence = xstrdup(path);
		results_add(results, result);
	}
}

int analyze_path(const char *path, size_t number, const struct analyze_options *options,
		 struct results *results, struct error *error)
{
	const char *shown = strcmp(path, "-") ? path : "standard input";
	AUTO_READER struct reader *reader = reader_open(path, error);
	struct analysis analysis = { 0 };
	int status = reader ? analyze(reader, options, &analysis, error) : -1;

	if (status) {
		error_format(error, 0, "%s: %s", shown, error->text);
	} else {
		for (size_t i = 0; i < analysis.recording->warnings.count; i++)
			strlist_addf(&results->warnings, "%s: %s", shown,
				     analysis.recording->warnings.items[i]);
		for (size_t i = 0; i < analysis.warnings.count; i++)
			strlist_addf(&results->warnings, "%s: %s", shown,
				     analysis.warnings.items[i]);
		add_summary(results, path, &analysis);
		add_results(results, path, number, &analysis);
	}
	analysis_free(&analysis);
	return status;
}
