// SPDX-License-Identifier: GPL-2.0
/* The table for a reader. By default it is brief about all but failures; -v gives every result. */
#include "reports/table.h"

#include <string.h>

#include "base/progress.h"
#include "reports/explain.h"
#include "reports/layout.h"
#include "reports/numbers.h"
#include "reports/summary.h"
#include "reports/target.h"

#define INDENT 2
#define LISTED_XFAILS 8
#define BRIEF_NAMES 8
/* The last line of a WARN or an oops. */
#define END_OF_TRACE "---[ end trace "

/* A warning is often some result's reason too, with more words before one of the two. */
static bool is_some_reason(const struct results *results, const char *warning)
{
	for (size_t i = 0; i < results->count; i++) {
		const char *reason = results->items[i].reason;
		size_t shared = MIN(strlen(reason), strlen(warning));

		if (shared &&
		    !strcmp(warning + strlen(warning) - shared, reason + strlen(reason) - shared))
			return true;
	}
	return false;
}

static void add_summary(struct grid *grid, const json_t *recording)
{
	struct summary summary = { 0 };

	summary_of(recording, &summary);
	for (size_t i = 0; i < summary.labels.count; i++) {
		grid_headings(grid, summary.labels.items[i], NULL);
		grid_add(grid, COLOUR_PLAIN, "%s", summary.texts.items[i]);
	}
	summary_free(&summary);
}

static void write_target(const struct results *results, FILE *out)
{
	AUTO_FREE char *target = target_text(results);
	AUTO_FREE char *modelled = modelled_text(results);
	AUTO_FREE char *injected = injected_text(results);
	struct grid grid = { .alignment = "ll" };

	grid_headings(&grid, "target", NULL);
	grid_add(&grid, COLOUR_PLAIN, "%s", target);
	if (*injected) {
		grid_add(&grid, COLOUR_YELLOW, "injected");
		grid_add(&grid, COLOUR_PLAIN, "%s", injected);
	}
	if (*modelled) {
		grid_headings(&grid, "modelled", NULL);
		grid_add(&grid, COLOUR_PLAIN, "%s", modelled);
	}
	if (json_array_size(results->recordings) == 1)
		add_summary(&grid, json_array_get(results->recordings, 0));
	for (size_t i = 0; i < results->warnings.count; i++) {
		if (is_some_reason(results, results->warnings.items[i]))
			continue;
		grid_add(&grid, COLOUR_YELLOW, "warning");
		grid_add(&grid, COLOUR_PLAIN, "%s", results->warnings.items[i]);
	}
	grid_write(&grid, out, 0);
}

/* analyze gives the same checks for each of its recordings, which then need telling apart. */
static const char *recording_of(const struct results *results, const struct result *result)
{
	return json_array_size(results->recordings) > 1 && result->evidence ? result->evidence : "";
}

static const char *label_of(const struct result *result)
{
	return result->status == STATUS_SKIP && result->inconclusive ? "inconclusive"
								     : status_label(result->status);
}

static void add_row(struct grid *grid, const struct result *result)
{
	const struct measurement *error = &result->measurement;
	/* "0 samples" would read as if there had been none to judge. */
	bool is_none = result->status == STATUS_PASS && *error->unit && error->low == 0 &&
		       error->high == 0;

	grid_add(grid, COLOUR_PLAIN, "%s", result->name);
	grid_add(grid, status_colour(result->status), "%s", status_label(result->status));
	grid_add(grid, COLOUR_PLAIN, "%s", is_none ? "none" : show_measurement(error).text);
	grid_add(grid, COLOUR_PLAIN, "%s",
		 status_is_failure(result->status) ? "" : show_bound(&result->measurement).text);
	grid_add(grid, COLOUR_PLAIN, "%s",
		 result->samples ? show_unsigned(result->samples).text : "");
	grid_add(grid, status_colour(result->status), "%s",
		 result->inconclusive && !*result->diagnosis ? "inconclusive" : result->diagnosis);
}

static void write_rows(const struct results *results, FILE *out)
{
	static const size_t limits[] = { 0, 0, 26, 10, 0, 0 };
	struct grid grid = { .alignment = "lllrrl", .limits = limits };

	fputc('\n', out);
	grid_headings(&grid, "case", "result", "measured error", "bound", "samples", "", NULL);
	for (size_t i = 0; i < results->count; i++)
		add_row(&grid, &results->items[i]);
	grid_write(&grid, out, 0);
}

static void write_particulars(const struct results *results, FILE *out)
{
	struct grid grid = { .alignment = "ll" };

	for (size_t i = 0; i < results->count; i++) {
		const struct result *result = &results->items[i];
		const char *name = result->name;
		AUTO_STRLIST struct strlist lines = { 0 };
		AUTO_FREE char *terms = NULL;

		if (result->status != STATUS_PASS)
			continue;
		terms = terms_text(result);
		strlist_add(&lines, result->reason);
		if (*terms)
			strlist_add(&lines, terms);
		strlist_extend(&lines, &result->notes, 0);
		attempts_explain(result, &lines);
		for (size_t line = 0; line < lines.count; line++, name = "") {
			grid_add(&grid, COLOUR_PLAIN, "%s", name);
			grid_add(&grid, COLOUR_FAINT, "%s", lines.items[line]);
		}
	}
	if (grid.count)
		layout_heading(out, "Figures and notes");
	grid_write(&grid, out, INDENT);
}

static void write_families(const struct results *results, FILE *out)
{
	struct grid grid = { .alignment = "ll" };

	for (size_t first = 0, end; first < results->count; first = end) {
		const char *name = results->items[first].name;
		size_t length = strcspn(name, "-"), tally[STATUS_COUNT] = { 0 };

		for (end = first;
		     end < results->count && !strncmp(results->items[end].name, name, length + 1);
		     end++)
			tally[results->items[end].status]++;
		grid_add(&grid, COLOUR_PLAIN, "%.*s%s", (int)length, name,
			 name[length] ? "-*" : "");
		grid_add(&grid,
			 tally[STATUS_FAIL] || tally[STATUS_ERROR] ? COLOUR_RED
			 : tally[STATUS_PASS]			   ? COLOUR_GREEN
								   : COLOUR_FAINT,
			 "%s", show_tally(tally).text);
	}
	fputc('\n', out);
	grid_write(&grid, out, 0);
}

/* One cause often stops many cases, or fails several checks of one recording. */
static bool told_together(const struct result *a, const struct result *b)
{
	if (a->status != b->status || !same_text(a->reason, b->reason) ||
	    !same_text(a->expected, b->expected))
		return false;
	if (a->status == STATUS_SKIP && !a->inconclusive && !b->inconclusive)
		return true;
	return same_text(a->evidence, b->evidence) && !a->kernel_log && !b->kernel_log &&
	       (a->evidence || (!a->samples && !b->samples));
}

/* Adds the names of the results that are told with this one, and marks them as told. */
static void take_group(const struct results *results, size_t first, bool *told,
		       struct strlist *names)
{
	for (size_t i = first; i < results->count; i++) {
		if (i != first &&
		    (told[i] || !told_together(&results->items[first], &results->items[i])))
			continue;
		told[i] = true;
		if (!strlist_has(names, results->items[i].name))
			strlist_add(names, results->items[i].name);
	}
}

/* Leaves out the notes that an earlier failure had, and all but the kernel's first backtrace. */
static void explain_briefly(const struct results *results, const struct result *result,
			    struct strlist *said, struct strlist *lines)
{
	const char *end = strstr(result->kernel_log ?: "", END_OF_TRACE);
	AUTO_STRLIST struct strlist notes = { 0 };
	AUTO_FREE char *first_trace = NULL;
	struct result brief = *result;

	for (size_t i = 0; i < result->notes.count; i++)
		if (!strlist_has(said, result->notes.items[i]))
			strlist_add(&notes, result->notes.items[i]);
	strlist_extend(said, &notes, 0);
	if (notes.count < result->notes.count)
		strlist_add(
			&notes,
			"(notes that it shares with a failure above are left out; -v has them)");
	if (end && strstr(end + 1, END_OF_TRACE)) {
		first_trace = xasprintf("%.*s(-v has the later backtraces)",
					(int)(end - result->kernel_log), result->kernel_log);
		brief.kernel_log = first_trace;
	}
	brief.notes = notes;
	result_explain(results, &brief, false, lines);
}

/* On a line of its own, so that it can be pasted. */
static void write_entry(const char *entry, FILE *out)
{
	layout_paragraph(out, COLOUR_PLAIN, 2 * INDENT, "%.*s", (int)strlen(ENTRY_LABEL) - 1,
			 ENTRY_LABEL);
	layout_line(out, 3 * INDENT, "%s", entry);
}

static void write_in_full(const struct results *results, const struct result *result,
			  const struct strlist *names, struct strlist *said, FILE *out)
{
	bool is_plain_skip = result->status == STATUS_SKIP && !result->inconclusive;
	AUTO_FREE char *list = strlist_join(names, ", ");
	AUTO_STRLIST struct strlist lines = { 0 };

	fputc('\n', out);
	layout_paragraph(out, is_plain_skip ? COLOUR_BOLD : status_colour(result->status), 0,
			 "%s %s%s", label_of(result), list,
			 *result->diagnosis ? show_text(" (%s)", result->diagnosis).text : "");
	/* Each of a group has figures and evidence of its own. */
	if (names->count > 1 && is_plain_skip)
		result_explain(results,
			       &(struct result){ .reason = result->reason, .notes = result->notes },
			       false, &lines);
	else if (verbosity == VERBOSITY_FULL)
		result_explain(results, result, false, &lines);
	else
		explain_briefly(results, result, said, &lines);
	for (size_t i = 0; i < lines.count; i++)
		if (starts_with(lines.items[i], NEXT_LABEL))
			layout_line(out, 2 * INDENT, "%s", lines.items[i]);
		else if (starts_with(lines.items[i], ENTRY_LABEL))
			write_entry(lines.items[i] + strlen(ENTRY_LABEL), out);
		else
			layout_paragraph(out, COLOUR_PLAIN, 2 * INDENT, "%s", lines.items[i]);
}

static void add_brief_row(struct grid *grid, const struct result *result,
			  const struct strlist *names)
{
	grid_add(grid, status_colour(result->status), "%s", label_of(result));
	grid_add(grid, COLOUR_PLAIN, "%s", result->name);
	grid_add(grid, COLOUR_PLAIN, "%s%s",
		 result->status == STATUS_XPASS ? "passed, though this was expected: " : "",
		 result->expected ?: result->reason);
	if (names->count > BRIEF_NAMES) {
		grid_headings(grid, "", "", NULL);
		grid_add(grid, COLOUR_FAINT, "(and %zu more; -v names them)", names->count - 1);
	} else if (names->count > 1) {
		AUTO_FREE char *others =
			strlist_join(&(struct strlist){ names->items + 1, names->count - 1 }, ", ");

		grid_headings(grid, "", "", NULL);
		grid_add(grid, COLOUR_FAINT, "(also %s)", others);
	}
	/* These say how to get a verdict. */
	for (size_t i = 0; result->inconclusive && i < result->notes.count; i++) {
		grid_headings(grid, "", "", NULL);
		grid_add(grid, COLOUR_PLAIN, "%s", result->notes.items[i]);
	}
}

/* So many that are known would push what is new off the terminal. */
static bool sum_up_known(const struct results *results, struct grid *grid)
{
	size_t tally[STATUS_COUNT];

	results_tally(results, tally);
	if (tally[STATUS_XFAIL] <= LISTED_XFAILS)
		return false;
	grid_add(grid, status_colour(STATUS_XFAIL), "%s", status_name(STATUS_XFAIL));
	grid_add(grid, COLOUR_PLAIN, "%zu results", tally[STATUS_XFAIL]);
	grid_add(grid, COLOUR_PLAIN, "known failures; -v names them");
	return true;
}

/* The results of each status in turn, up to STATUS_COUNT. */
static void write_statuses(const struct results *results, const enum status *order, bool in_full,
			   FILE *out)
{
	AUTO_FREE bool *told = xcalloc(results->count, sizeof(*told));
	AUTO_STRLIST struct strlist said = { 0 };
	struct grid grid = { .alignment = "lll" };

	for (; *order != STATUS_COUNT; order++) {
		if (*order == STATUS_XFAIL && !in_full && sum_up_known(results, &grid))
			continue;
		for (size_t i = 0; i < results->count; i++) {
			AUTO_STRLIST struct strlist names = { 0 };

			if (results->items[i].status != *order || told[i])
				continue;
			take_group(results, i, told, &names);
			if (in_full)
				write_in_full(results, &results->items[i], &names, &said, out);
			else
				add_brief_row(&grid, &results->items[i], &names);
		}
	}
	if (grid.count)
		fputc('\n', out);
	grid_write(&grid, out, 0);
}

static const enum status failures[] = { STATUS_ERROR, STATUS_FAIL, STATUS_COUNT };
static const enum status others[] = { STATUS_SKIP, STATUS_XFAIL, STATUS_XPASS, STATUS_COUNT };

static void write_heading(const struct results *results, const char *path, FILE *out)
{
	struct grid grid = { .alignment = "ll" };
	const json_t *recording;
	size_t i;

	layout_heading(out, path);
	json_array_foreach(results->recordings, i, recording)
		if (!grid.count && !strcmp(json_get_text(recording, "path", ""), path))
			add_summary(&grid, recording);
	grid_write(&grid, out, 0);
}

/* Most checks do not apply to any one recording, so its failures come before its skips. */
static void write_recordings(const struct results *results, FILE *out)
{
	for (size_t first = 0, end; first < results->count; first = end) {
		const char *path = recording_of(results, &results->items[first]);
		struct results own = *results;

		for (end = first; end < results->count &&
				  !strcmp(recording_of(results, &results->items[end]), path);)
			end++;
		own.items += first;
		own.count = end - first;
		if (*path)
			write_heading(results, path, out);
		write_statuses(&own, failures, true, out);
		write_statuses(&own,
			       (const enum status[]){ STATUS_PASS, STATUS_SKIP, STATUS_COUNT },
			       verbosity == VERBOSITY_FULL, out);
	}
}

static void write_totals(const struct results *results, FILE *out)
{
	enum exit_code code = results_exit_code(results);
	AUTO_FREE char *faults = target_faults(results);
	size_t tally[STATUS_COUNT], inconclusive = 0, lacking = results_lacking_perf(results);

	results_tally(results, tally);
	for (size_t i = 0; i < results->count; i++)
		inconclusive +=
			results->items[i].status == STATUS_SKIP && results->items[i].inconclusive;
	if (*faults && code == EXIT_PASSED && verbosity != VERBOSITY_QUIET)
		layout_paragraph(
			out, COLOUR_YELLOW, 0,
			"the injected fault caused no new failure in these cases; it may take another, or a flag that `perfproof list faults` names");
	layout_paragraph(out,
			 code != EXIT_PASSED ? COLOUR_RED
			 : lacking	     ? COLOUR_YELLOW
					     : COLOUR_GREEN,
			 0, "%s%s%s%s", show_tally(tally).text,
			 inconclusive ? show_text(" (%zu inconclusive)", inconclusive).text : "",
			 lacking ? show_text(" (%zu for want of perf)", lacking).text : "",
			 code == EXIT_NOTHING_CHECKED ? ": nothing could be checked" : "");
	if (results->dir && verbosity != VERBOSITY_QUIET)
		layout_paragraph(out, COLOUR_PLAIN, 0, "results and evidence: %s", results->dir);
}

/* A run's worst results come last, where the terminal leaves them in view. */
static void write_cases(const struct results *results, FILE *out)
{
	if (verbosity == VERBOSITY_FULL) {
		write_rows(results, out);
		write_particulars(results, out);
	} else if (results->count != !!results_find(results, BOARD_DOWN)) {
		write_families(results, out);
	}
	write_statuses(results, others, verbosity == VERBOSITY_FULL, out);
	write_statuses(results, failures, true, out);
}

static void write_table(const struct results *results, FILE *out)
{
	if (verbosity != VERBOSITY_QUIET) {
		write_target(results, out);
		(json_array_size(results->recordings) ? write_recordings : write_cases)(results,
											out);
		fputc('\n', out);
	}
	write_totals(results, out);
}

FORMAT(table) = {
	.name = "table",
	.write = write_table,
	.write_history = table_write_history,
	.write_comparison = table_write_comparison,
};
