// SPDX-License-Identifier: GPL-2.0
/* JUnit XML, in the dialect that Jenkins, GitLab and pytest share. */
#include <string.h>

#include "reports/explain.h"
#include "reports/format.h"
#include "reports/history.h"
#include "reports/names.h"
#include "reports/numbers.h"
#include "reports/summary.h"
#include "reports/target.h"

/* The element that marks each status. pytest too counts an expected failure as skipped. */
static const char *const elements[STATUS_COUNT] = {
	[STATUS_ERROR] = "error",
	[STATUS_FAIL] = "failure",
	[STATUS_SKIP] = "skipped",
	[STATUS_XFAIL] = "skipped",
};

static void put_attribute(const char *name, const char *value, FILE *out)
{
	fprintf(out, " %s=\"", name);
	xml_put_text(out, value, true);
	fputc('"', out);
}

static void put_property(const char *name, const char *value, FILE *out)
{
	if (!*value)
		return;
	fprintf(out, "   <property name=\"%s\"", name);
	put_attribute("value", value, out);
	fputs("/>\n", out);
}

static void write_case(const struct results *results, const struct result *result,
		       const char *suite, const char *name, FILE *out)
{
	const char *element = elements[result->status];
	AUTO_FREE char *modelled = modelled_text(results);
	AUTO_FREE char *injected = injected_text(results);
	AUTO_STRLIST struct strlist lines = { 0 };

	result_explain(results, result, true, &lines);
	if (*injected)
		strlist_addf(&lines, "injected: %s", injected);
	if (*modelled)
		strlist_addf(&lines, "modelled: %s", modelled);
	fprintf(out, "  <testcase classname=\"%s.%.*s\" name=\"%s\" time=\"%.3f\">\n", suite,
		(int)strcspn(name, "-"), name, name, (double)result->elapsed_ms / 1000);
	fprintf(out, "   <%s", element ? element : "system-out");
	if (element) {
		put_attribute("type",
			      result->status == STATUS_FAIL && *result->diagnosis
				      ? result->diagnosis
				      : status_name(result->status),
			      out);
		put_attribute("message", result->reason, out);
	}
	fputc('>', out);
	for (size_t i = 0; i < lines.count; i++) {
		xml_put_text(out, lines.items[i], true);
		fputc('\n', out);
	}
	fprintf(out, "</%s>\n  </testcase>\n", element ? element : "system-out");
}

static void write_suite(const struct results *results, const char *suite, FILE *out)
{
	AUTO_FREE char *board = results_board(results);
	AUTO_FREE char *modelled = results_modelled(results);
	AUTO_FREE char *faults = target_faults(results);
	AUTO_STRLIST struct strlist names = { 0 }, summary = { 0 };
	size_t tally[STATUS_COUNT];
	double seconds = 0;
	time_t started_s;

	results_tally(results, tally);
	results_unique_names(results, &names);
	for (size_t i = 0; i < results->count; i++)
		seconds += (double)results->items[i].elapsed_ms / 1000;
	fprintf(out,
		" <testsuite name=\"%s\" tests=\"%zu\" failures=\"%zu\" errors=\"%zu\" "
		"skipped=\"%zu\" time=\"%.3f\"",
		suite, results->count, tally[STATUS_FAIL], tally[STATUS_ERROR],
		tally[STATUS_SKIP] + tally[STATUS_XFAIL], seconds);
	put_attribute("hostname", board, out);
	/* The schema's timestamp has no zone. */
	if (results_started(results, &started_s))
		fprintf(out, " timestamp=\"%.19s\"", show_utc(started_s).text);
	fputs(">\n  <properties>\n", out);
	put_property("arch", json_get_text(results->target, "arch", ""), out);
	put_property("kernel", json_get_text(results->target, "kernel", ""), out);
	put_property("perf", json_get_text(results->target, "perf", ""), out);
	put_property("modelled", *modelled ? modelled : "none", out);
	put_property("likeness", json_get_text(results->target, "machine", ""), out);
	put_property("injected", faults, out);
	summary_lines(results, &summary);
	for (size_t i = 0; i < summary.count; i++)
		put_property("summary", summary.items[i], out);
	for (size_t i = 0; i < results->warnings.count; i++)
		put_property("warning", results->warnings.items[i], out);
	fputs("  </properties>\n", out);
	for (size_t i = 0; i < results->count; i++)
		write_case(results, &results->items[i], suite, names.items[i], out);
	fputs(" </testsuite>\n", out);
}

#define OPENING "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"perfproof\">\n"
#define CLOSING "</testsuites>\n"

static void write_junit(const struct results *results, FILE *out)
{
	fputs(OPENING, out);
	write_suite(results, "perfproof", out);
	fputs(CLOSING, out);
}

static void write_boards(const struct history *history, FILE *out)
{
	fputs(OPENING, out);
	for (size_t i = 0; i < history->board_count; i++) {
		AUTO_FREE char *board = plain_name(history->boards[i].name);
		AUTO_FREE char *suite = xasprintf("perfproof.%s", board);

		write_suite(&history->boards[i].latest, suite, out);
	}
	fputs(CLOSING, out);
}

FORMAT(junit) = { .name = "junit", .write = write_junit, .write_history = write_boards };
