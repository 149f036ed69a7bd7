/* The table for a reader: a row for each result, then the particulars, with failures last. */
#include <stdlib.h>
#include <string.h>

#include "reports/page.h"
#include "reports/table.h"
#include "reports/words.h"

#define INDENT 2

static void write_target(const struct results *results, FILE *out)
{
	char *target = target_in_words(results), *modelled = modelled_in_words(results);
	char *injected = injected_in_words(results);
	struct grid grid = { .alignment = "ll" };

	grid_headings(&grid, "target", NULL);
	grid_add(&grid, INK_PLAIN, "%s", target);
	if (*injected) {
		grid_add(&grid, INK_YELLOW, "injected");
		grid_add(&grid, INK_PLAIN, "%s", injected);
	}
	if (*modelled) {
		grid_headings(&grid, "modelled", NULL);
		grid_add(&grid, INK_PLAIN, "%s", modelled);
	}
	for (size_t i = 0; i < results->warnings.count; i++) {
		grid_add(&grid, INK_YELLOW, "warning");
		grid_add(&grid, INK_PLAIN, "%s", results->warnings.items[i]);
	}
	grid_write(&grid, out, 0);
	free(injected);
	free(modelled);
	free(target);
}

/* analyze gives the same checks for each of its recordings, which then need telling apart. */
static const char *recording_of(const struct results *results, const struct result *result)
{
	return json_array_size(results->recordings) > 1 && result->evidence ? result->evidence : "";
}

static void add_row(struct grid *grid, const struct result *result)
{
	grid_add(grid, INK_PLAIN, "%s", result->name);
	grid_add(grid, status_ink(result->status), "%s", status_label(result->status));
	grid_add(grid, INK_PLAIN, "%s", show_measurement(&result->measurement).text);
	grid_add(grid, INK_PLAIN, "%s", show_bound(&result->measurement).text);
	grid_add(grid, INK_PLAIN, "%s",
		 result->samples ? show_count((int64_t)result->samples).text : "");
	grid_add(grid, status_ink(result->status), "%s",
		 result->inconclusive && !*result->diagnosis ? "inconclusive" : result->diagnosis);
}

static void write_rows(const struct results *results, FILE *out)
{
	static const size_t limits[] = { 0, 0, 26, 10, 0, 0 };
	struct grid grid = { .alignment = "lllrrl", .limits = limits };

	for (size_t i = 0; i < results->count; i++) {
		const struct result *result = &results->items[i];
		const char *recording = recording_of(results, result);

		if (!i || strcmp(recording, recording_of(results, result - 1))) {
			grid_write(&grid, out, 0);
			if (*recording)
				page_heading(out, recording);
			else
				fputc('\n', out);
			grid_headings(&grid, "case", "result", "measured", "bound", "samples", "",
				      NULL);
		}
		add_row(&grid, result);
	}
	grid_write(&grid, out, 0);
}

/* Whether a result gets a paragraph of its own. */
static bool is_explained(const struct result *result)
{
	return result->status != STATUS_PASS &&
	       (result->status != STATUS_SKIP || result->inconclusive);
}

static void write_particulars(const struct results *results, FILE *out)
{
	struct grid grid = { .alignment = "ll" };

	for (size_t i = 0; i < results->count; i++) {
		const struct result *result = &results->items[i];
		const char *recording = recording_of(results, result);
		const char *name = result->name;
		struct strlist lines = { 0 };
		char *terms;

		if (result->status != STATUS_PASS)
			continue;
		terms = terms_in_words(result);
		if (*terms)
			strlist_add(&lines, terms);
		free(terms);
		for (size_t note = 0; note < result->notes.count; note++)
			strlist_add(&lines, result->notes.items[note]);
		attempts_explain(result, &lines);
		for (size_t line = 0; line < lines.count; line++, name = recording = "") {
			grid_add(&grid, INK_PLAIN, "%s", name);
			grid_add(&grid, INK_FAINT, "%s%s%s", recording, *recording ? ": " : "",
				 lines.items[line]);
		}
		strlist_free(&lines);
	}
	if (grid.count)
		page_heading(out, "Accounts and notes");
	grid_write(&grid, out, INDENT);
}

static bool same_text(const char *a, const char *b)
{
	return !strcmp(a ? a : "", b ? b : "");
}

/* One cause often stops many cases, and is then told once. */
static bool told_together(const struct result *a, const struct result *b)
{
	if (a->status != b->status || !same_text(a->reason, b->reason))
		return false;
	if (!is_explained(a) && !is_explained(b))
		return true;
	return !a->evidence && !b->evidence && !a->kernel_log && !b->kernel_log && !a->samples &&
	       !b->samples && same_text(a->expected, b->expected);
}

static void write_group(const struct results *results, size_t first, bool *told, FILE *out)
{
	const struct result *result = &results->items[first];
	struct strlist names = { 0 }, lines = { 0 };
	char *list;

	strlist_add(&names, result->name);
	for (size_t i = first + 1; i < results->count; i++) {
		if (told[i] || !told_together(result, &results->items[i]))
			continue;
		told[i] = true;
		if (!strlist_has(&names, results->items[i].name))
			strlist_add(&names, results->items[i].name);
	}
	list = strlist_join(&names, ", ");
	fputc('\n', out);
	page_paragraph(out, is_explained(result) ? status_ink(result->status) : INK_BOLD, 0,
		       "%s %s", status_label(result->status), list);
	/* Each of a group has figures and evidence of its own. */
	if (names.count > 1 && !is_explained(result))
		result_explain(results,
			       &(struct result){ .reason = result->reason, .notes = result->notes },
			       &lines);
	else
		result_explain(results, result, &lines);
	for (size_t i = 0; i < lines.count; i++)
		page_paragraph(out, INK_PLAIN, 2 * INDENT, "%s", lines.items[i]);
	strlist_free(&lines);
	strlist_free(&names);
	free(list);
}

/* The worst come last, where the terminal leaves them in view. */
static void write_explanations(const struct results *results, FILE *out)
{
	static const enum status order[] = { STATUS_SKIP, STATUS_XFAIL, STATUS_XPASS, STATUS_ERROR,
					     STATUS_FAIL };
	bool *told = xcalloc(results->count + 1, sizeof(*told));

	for (size_t turn = 0; turn < ARRAY_SIZE(order); turn++)
		for (size_t i = 0; i < results->count; i++)
			if (results->items[i].status == order[turn] && !told[i])
				write_group(results, i, told, out);
	free(told);
}

static void write_summary(const struct results *results, FILE *out)
{
	enum exit_code code = results_exit_code(results);
	size_t tally[STATUS_COUNT];

	results_tally(results, tally);
	fputc('\n', out);
	page_paragraph(out, code == EXIT_PASSED ? INK_GREEN : INK_RED, 0, "%s%s",
		       show_tally(tally).text,
		       code == EXIT_NOTHING_CHECKED ? ": nothing could be checked" : "");
	if (results->folder)
		page_paragraph(out, INK_PLAIN, 0, "results and evidence: %s", results->folder);
}

static int write_table(const struct results *results, FILE *out, struct error *error)
{
	(void)error;
	write_target(results, out);
	write_rows(results, out);
	write_particulars(results, out);
	write_explanations(results, out);
	write_summary(results, out);
	return 0;
}

FORMAT(table) = {
	.name = "table",
	.write = write_table,
	.write_history = table_write_history,
	.write_comparison = table_write_comparison,
};
