// SPDX-License-Identifier: GPL-2.0
/* perfproof analyze: judges recordings that were made anywhere. */
#include <fnmatch.h>
#include <stdlib.h>
#include <unistd.h>

#include "api/case.h"
#include "base/files.h"
#include "base/progress.h"
#include "base/suggest.h"
#include "base/units.h"
#include "check/recordings.h"
#include "cli/options.h"
#include "cli/outputs.h"
#include "run/output_dir.h"

static void draw_bar(uint64_t done_bytes, uint64_t total_bytes)
{
	progress_bar(total_bytes ? (double)done_bytes / (double)total_bytes : 0, false,
		     show_text("%.0f MB read", (double)done_bytes / 1e6).text);
}

/* One bad file among several must not cost the others their verdicts, nor go unseen in a report. */
static void add_unreadable(struct results *results, const char *path, size_t number,
			   const struct error *error)
{
	AUTO_FREE char *name = xasprintf("recording-%zu", number);
	struct result result;

	progress("perfproof: %s", error->text);
	result_init(&result, name, 0);
	result_error(&result, "%s", error->text);
	result.evidence = xstrdup(path);
	results_add(results, &result);
}

static bool lies_in(const char *path, const char *dir)
{
	AUTO_FREE char *file = realpath(path, NULL);
	AUTO_FREE char *top = realpath(dir, NULL);

	return file && top && path_lies_in(file, top);
}

static int check_operands(const struct arguments *arguments, struct error *error)
{
	const char *dir = flag_value(arguments, "output");
	size_t pipes = 0;

	for (size_t i = 0; i < arguments->operands.count; i++) {
		const char *path = arguments->operands.items[i];

		if (!strcmp(path, "-") && pipes++)
			return fail(error, "standard input can be read only once");
		if (dir && lies_in(path, dir))
			return fail(error, "%s lies in %s; give -o a directory of its own", path,
				    dir);
	}
	return 0;
}

static int check_required(const struct strlist *globs, struct error *error)
{
	AUTO_STRLIST struct strlist names = { 0 };

	if (globs->count)
		analysis_names(&names);
	for (size_t i = 0; i < globs->count; i++) {
		size_t at = 0;

		while (at < names.count && fnmatch(globs->items[i], names.items[at], 0))
			at++;
		if (at < names.count)
			continue;
		error_unknown(error, "check", globs->items[i], &names);
		return fail(error, "--require: %s", error->text);
	}
	return 0;
}

static int save(const struct results *results, struct error *error)
{
	for (size_t i = 0; i < results->count; i++)
		if (detail_save(results->dir, &results->items[i], error))
			return -1;
	return results_save(results, error);
}

/*
 * What passes in one recording must not make an empty one beside it look good. But an empty file
 * of --switch-output is only a part of a recording.
 */
static enum exit_code exit_code(const struct results *results)
{
	enum exit_code code = results_exit_code(results);
	json_t *summary;
	size_t index;

	json_array_foreach(results->recordings, index, summary)
		if (code == EXIT_PASSED && json_is_true(json_object_get(summary, "empty")) &&
		    !json_is_true(json_object_get(summary, "split")))
			return EXIT_NOTHING_CHECKED;
	return code;
}

static int run_analyze(const struct arguments *arguments, struct error *error)
{
	AUTO_OUTPUTS struct outputs outputs = { 0 };
	const char *dir = flag_value(arguments, "output");
	const struct strlist *paths = &arguments->operands;
	AUTO_STRLIST struct strlist required = { 0 };
	struct analyze_options options = { .bound_ns = FILE_BOUND_NS,
					   .required = &required,
					   .progress = draw_bar };
	bool any_unreadable = false;
	AUTO_RESULTS struct results results = { 0 };

	flag_values(arguments, "require", &required);
	if (outputs_parse(&outputs, arguments, error) || check_required(&required, error) ||
	    flag_time(arguments, "bound", &options.bound_ns, error) ||
	    flag_count_bound(arguments, &options.count_bound, error) ||
	    check_operands(arguments, error))
		return -1;
	results_init(&results, &arguments->line);
	if (dir) {
		results.dir = output_dir_claim(dir, flag_given(arguments, "force"), false, error);
		if (!results.dir)
			return -1;
	}
	for (size_t i = 0; i < paths->count; i++) {
		size_t number = paths->count > 1 ? i + 1 : 0;

		if (!analyze_path(paths->items[i], number, &options, &results, error))
			continue;
		if (!number)
			return -1;
		add_unreadable(&results, paths->items[i], number, error);
		any_unreadable = true;
	}
	/* The table shows them itself; a program that reads another format may not. */
	for (size_t i = 0; i < results.warnings.count && strcmp(outputs.format->name, "table"); i++)
		progress("warning: %s", results.warnings.items[i]);
	if (dir && save(&results, error))
		return -1;
	return outputs_write(&outputs, &results,
			     any_unreadable ? EXIT_BROKEN : (int)exit_code(&results), error);
}

static const struct flag flags[] = {
	{ "bound", "TIME", "a pass must rule out lasting errors larger than this (1ms)", 0 },
	COUNT_BOUND_FLAG,
	{ "require", "GLOB", "fail if one of these checks gives no verdict; may be repeated", 0 },
	{ "output", "DIR", "save results.json and the plots' data there", 'o' },
	{ "force", NULL, "replace earlier results in that directory", 0 },
	FORMAT_FLAGS,
	{ 0 },
};

COMMAND(analyze) = {
	.name = "analyze",
	.operands = "FILE...",
	.min_operands = 1,
	.max_operands = SIZE_MAX,
	.summary = "judge the times and periods in any perf.data",
	.flags = flags,
	.examples = "perfproof analyze perf.data\n"
		    "perfproof analyze -v --require spe-alignment perf.data\n"
		    "perfproof analyze --bound 50us --format json a.data b.data\n"
		    "perf record -e arm_spe/ts_enable=1/ -o - -- sleep 1 | perfproof analyze -",
	.run = run_analyze,
};
