// SPDX-License-Identifier: GPL-2.0
/* A submission to KernelCI's database, schema 5.3. */
#include <stdlib.h>
#include <string.h>

#include "reports/explain.h"
#include "reports/format.h"
#include "reports/history.h"
#include "reports/names.h"
#include "reports/numbers.h"
#include "reports/summary.h"
#include "reports/target.h"

#define ORIGIN_VARIABLE "PERFPROOF_KCIDB_ORIGIN"
#define BUILD_VARIABLE "PERFPROOF_KCIDB_BUILD_ID"
#define ORIGIN_LETTERS "abcdefghijklmnopqrstuvwxyz0123456789_"
#define EXCERPT_LIMIT 16384

/* KCIDB has no expected failure: it links a FAIL to a known issue itself. */
static const char *const verdicts[STATUS_COUNT] = {
	[STATUS_ERROR] = "ERROR", [STATUS_PASS] = "PASS",  [STATUS_FAIL] = "FAIL",
	[STATUS_SKIP] = "SKIP",	  [STATUS_XFAIL] = "FAIL", [STATUS_XPASS] = "PASS",
};

struct submission {
	const char *origin;
	const char *build_id;		    /* of the lab's own build, or NULL */
	json_t *checkouts, *builds, *tests; /* the first two by id */
};

static const char *setting(const char *name, const char *fallback)
{
	const char *value = getenv(name);

	return value && *value ? value : fallback;
}

static int check_settings(struct error *error)
{
	const char *origin = setting(ORIGIN_VARIABLE, "perfproof");
	const char *build_id = setting(BUILD_VARIABLE, NULL);

	if (origin[strspn(origin, ORIGIN_LETTERS)])
		return fail(error, ORIGIN_VARIABLE " may hold only a-z, 0-9 and _");
	if (build_id && (*build_id == ':' || build_id[strspn(build_id, ORIGIN_LETTERS)] != ':'))
		return fail(error, BUILD_VARIABLE " must have the form origin:id");
	return 0;
}

static struct submission submission_new(void)
{
	return (struct submission){ setting(ORIGIN_VARIABLE, "perfproof"),
				    setting(BUILD_VARIABLE, NULL), json_object(), json_object(),
				    json_array() };
}

/* With no build to refer to, the kernel is known only by what it says of itself. */
static char *add_build(struct submission *submission, const struct results *results)
{
	AUTO_FREE char *kernel = text_clean(json_get_text(results->target, "kernel", ""), true);
	AUTO_FREE char *arch = plain_name(json_get_text(results->target, "arch", ""));
	AUTO_FREE char *checkout =
		xasprintf("%s:%s", submission->origin, *kernel ? kernel : "unknown");
	char *id = xasprintf("%s/%s", checkout, arch);
	json_t *build = json_pack("{ss ss ss}", "id", id, "origin", submission->origin,
				  "checkout_id", checkout);

	if (*kernel && !arch[strspn(arch, ORIGIN_LETTERS)])
		json_object_set_new(build, "architecture",
				    json_string(strcmp(arch, "aarch64") ? arch : "arm64"));
	json_object_set_new(submission->builds, id, build);
	json_object_set_new(submission->checkouts, checkout,
			    json_pack("{ss ss ss}", "id", checkout, "origin", submission->origin,
				      "comment", kernel));
	return id;
}

static json_t *excerpt(const struct results *results, const struct result *result)
{
	AUTO_FREE char *injected = injected_text(results);
	AUTO_STRLIST struct strlist lines = { 0 };
	json_t *string;
	AUTO_FREE char *joined = NULL;
	size_t size;

	if (*injected)
		strlist_addf(&lines, "injected: %s", injected);
	result_explain(results, result, true, &lines);
	joined = strlist_join(&lines, "\n");
	size = strnlen(joined, EXCERPT_LIMIT);
	while ((joined[size] & 0xc0) == 0x80)
		size--;
	string = json_stringn(joined, size);
	return string;
}

static json_t *environment(const struct results *results, const char *board)
{
	AUTO_FREE char *target = target_text(results);
	AUTO_FREE char *modelled = modelled_text(results);
	AUTO_FREE char *injected = injected_text(results);
	AUTO_STRLIST struct strlist summary = { 0 };
	json_t *misc = json_copy(results->target);
	json_t *comment =
		json_sprintf("%s: %s%s%s%s%s", board, target, *injected ? "; injected: " : "",
			     injected, *modelled ? "; modelled: " : "", modelled);

	/* The database is public, and a command line can name a lab's servers. */
	json_object_del(misc, "cmdline");
	json_object_del(misc, "hostname");
	public_summary_lines(results, &summary);
	if (summary.count)
		json_object_set_new(misc, "summary", strlist_to_json(&summary));
	return json_pack("{so so}", "comment", comment, "misc", misc);
}

static void add_tests(struct submission *submission, const struct results *results)
{
	AUTO_FREE char *build_id = submission->build_id ? text_clean(submission->build_id, true)
							: add_build(submission, results);
	AUTO_FREE char *board = results_board(results);
	AUTO_JSON json_t *where = environment(results, board);
	json_int_t seed = json_integer_value(json_object_get(results->run, "seed"));
	AUTO_STRLIST struct strlist names = { 0 };
	time_t started_s;
	bool dated = results_started(results, &started_s);

	results_unique_names(results, &names);
	for (size_t i = 0; i < results->count; i++) {
		const struct result *result = &results->items[i];
		/* The same each time, so that sending a run twice adds nothing. */
		json_t *id = json_sprintf("%s:%s/%s/%lld/%s", submission->origin, board,
					  dated ? show_utc(started_s).text : "undated", seed,
					  names.items[i]);
		json_t *test = json_pack(
			"{so ss ss so ss so sf sO so so}", "id", id, "origin", submission->origin,
			"build_id", build_id, "path", json_sprintf("perfproof.%s", names.items[i]),
			"status", verdicts[result->status], "comment",
			json_text(result->reason ? result->reason : ""), "duration",
			(double)result->elapsed_ms / 1000, "environment", where, "log_excerpt",
			excerpt(results, result), "misc", result_to_json(result));
		double middle;

		if (dated)
			json_object_set_new(test, "start_time",
					    json_string(show_utc(started_s).text));
		if (measurement_middle(&result->measurement, &middle))
			json_object_set_new(test, "number",
					    json_pack("{sf so}", "value", middle, "unit",
						      json_text(result->measurement.unit)));
		json_array_append_new(submission->tests, test);
	}
}

/* Releases the object. */
static json_t *values_of(json_t *object)
{
	json_t *values = json_array(), *value;
	const char *key;

	json_object_foreach(object, key, value)
		json_array_append(values, value);
	json_decref(object);
	return values;
}

static void submission_close(struct submission *submission, FILE *out)
{
	format_put_json(json_pack("{s{si si} so so so}", "version", "major", 5, "minor", 3,
				  "checkouts", values_of(submission->checkouts), "builds",
				  values_of(submission->builds), "tests", submission->tests),
			out);
}

static void write_kcidb(const struct results *results, FILE *out)
{
	struct submission submission = submission_new();

	add_tests(&submission, results);
	submission_close(&submission, out);
}

static void write_boards(const struct history *history, FILE *out)
{
	struct submission submission = submission_new();

	for (size_t i = 0; i < history->board_count; i++)
		add_tests(&submission, &history->boards[i].latest);
	submission_close(&submission, out);
}

FORMAT(kcidb) = { .name = "kcidb",
		  .write = write_kcidb,
		  .write_history = write_boards,
		  .check = check_settings };
