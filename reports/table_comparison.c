// SPDX-License-Identifier: GPL-2.0
/* `perfproof compare` for a reader. */
#include "reports/comparison.h"
#include "reports/explain.h"
#include "reports/layout.h"
#include "reports/table.h"
#include "reports/target.h"

static void add_side(struct grid *grid, const char *side, const struct results *results)
{
	AUTO_FREE char *target = target_text(results);
	AUTO_FREE char *modelled = modelled_text(results);
	AUTO_FREE char *injected = injected_text(results);

	grid_headings(grid, side, NULL);
	grid_add(grid, COLOUR_PLAIN, "%s: %s", results->dir ? results->dir : "run", target);
	if (*injected) {
		grid_headings(grid, "", NULL);
		grid_add(grid, COLOUR_YELLOW, "injected: %s", injected);
	}
	if (*modelled) {
		grid_headings(grid, "", NULL);
		grid_add(grid, COLOUR_PLAIN, "modelled: %s", modelled);
	}
}

static void write_sides(const struct comparison *comparison, FILE *out)
{
	struct grid grid = { .alignment = "ll" };

	add_side(&grid, "old", comparison->old);
	add_side(&grid, "new", comparison->new);
	for (size_t i = 0; i < comparison->differences.count; i++) {
		const struct difference *difference = &comparison->differences.items[i];

		grid_headings(&grid, i ? "" : "differs", NULL);
		grid_add(&grid, COLOUR_PLAIN, "%s: %s -> %s", difference->key,
			 difference->old_words, difference->new_words);
	}
	grid_write(&grid, out, 0);
}

static void add_change(struct grid *grid, const struct comparison *comparison,
		       const struct change *change)
{
	bool regression = change_is_regression(change->kind);
	AUTO_FREE char *words = change_text(change);
	AUTO_STRLIST struct strlist lines = { 0 };

	grid_add(grid, regression ? COLOUR_RED : COLOUR_PLAIN, "%s", change->name);
	grid_add(grid, COLOUR_PLAIN, "%s", words);
	if (change->new && (regression || change->kind == CHANGE_NOW_EXPECTED))
		result_explain(comparison->new, change->new, false, &lines);
	for (size_t i = 0; i < lines.count; i++) {
		grid_headings(grid, "", NULL);
		grid_add(grid, COLOUR_PLAIN, "%s", lines.items[i]);
	}
}

void table_write_comparison(const struct comparison *comparison, FILE *out)
{
	size_t regressions = comparison_regressions(comparison);
	enum exit_code code = comparison_exit_code(comparison);
	struct grid grid = { .alignment = "ll" };
	AUTO_TEXT struct text worse = { 0 };
	AUTO_TEXT struct text others = { 0 };

	write_sides(comparison, out);
	for (enum change_kind kind = 0; kind < CHANGE_KINDS; kind++) {
		struct text *counts = change_is_regression(kind) ? &worse : &others;

		if (!comparison->tally[kind])
			continue;
		text_add(counts, "%s%zu %s", counts->length ? ", " : "", comparison->tally[kind],
			 kind == CHANGE_STOPPED ? "no longer checked" : change_name(kind));
		if (kind == CHANGE_NONE)
			continue;
		layout_heading(out, change_heading(kind));
		for (size_t i = 0; i < comparison->count; i++)
			if (comparison->changes[i].kind == kind)
				add_change(&grid, comparison, &comparison->changes[i]);
		grid_write(&grid, out, 2);
	}
	fputc('\n', out);
	if (regressions)
		layout_paragraph(out, COLOUR_RED, 0, "%zu regression%s (%s)%s%s", regressions,
				 regressions > 1 ? "s" : "", text_get(&worse),
				 others.length ? "; " : "", text_get(&others));
	else if (code == EXIT_PASSED)
		layout_paragraph(out, COLOUR_GREEN, 0, "no regression; %s", text_get(&others));
	else
		layout_paragraph(out, COLOUR_RED, 0, "neither run checked anything");
}
