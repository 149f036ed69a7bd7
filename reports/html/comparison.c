// SPDX-License-Identifier: GPL-2.0
/* The page for two runs: what changed, and the plots of each change before and after. */
#include "reports/html/html.h"
#include "reports/html/markup.h"
#include "reports/html/plot.h"
#include "reports/numbers.h"
#include "reports/target.h"

static void write_side(FILE *out, const struct result *result)
{
	html_put(out, "<td>");
	if (result) {
		html_badge(out, status_tone(result->status), status_name(result->status));
		html_put(out, " %s %s", result->diagnosis,
			 show_measurement(&result->measurement).text);
	} else {
		html_badge(out, TONE_NONE, "absent");
	}
	html_put(out, "</td>");
}

static void write_kind(FILE *out, const struct comparison *comparison, enum change_kind kind)
{
	if (!comparison->tally[kind])
		return;
	html_put(out,
		 "<div class=\"scroll\"><table class=\"wide pair\"><caption>%s (%zu)</caption>"
		 "<thead><tr><th>Check</th><th>Old</th><th>New</th></tr></thead><tbody>\n",
		 change_heading(kind), comparison->tally[kind]);
	for (size_t i = 0; i < comparison->count; i++) {
		const struct change *change = &comparison->changes[i];

		if (change->kind != kind)
			continue;
		html_put(out, "<tr><th>%s</th>", change->name);
		write_side(out, change->old);
		write_side(out, change->new);
		html_put(out, "</tr>\n");
		if (change_is_regression(kind) && change->new)
			html_put(out, "<tr><td></td><td colspan=\"2\">%s</td></tr>\n",
				 change->new->reason);
	}
	html_put(out, "</tbody></table></div>\n");
}

void html_write_changes(const struct comparison *comparison, FILE *out)
{
	for (enum change_kind kind = 0; kind < CHANGE_NONE; kind++)
		write_kind(out, comparison, kind);
	if (!comparison->differences.count)
		return;
	html_put(out,
		 "<table class=\"wide pair\"><caption>Changes to the target</caption><thead><tr>"
		 "<th>What</th><th>Old</th><th>New</th></tr></thead><tbody>\n");
	for (size_t i = 0; i < comparison->differences.count; i++)
		html_put(out, "<tr><th>%s</th><td>%s</td><td>%s</td></tr>\n",
			 comparison->differences.items[i].key,
			 comparison->differences.items[i].old_words,
			 comparison->differences.items[i].new_words);
	html_put(out, "</tbody></table>\n");
}

static void write_run(FILE *out, const char *label, const struct results *results)
{
	AUTO_FREE char *target = target_text(results);
	AUTO_FREE char *modelled = modelled_text(results);
	AUTO_FREE char *faults = target_faults(results);

	html_put(out, "<dt>%s</dt><dd>%s · %s · %s", label, results->dir, target,
		 json_get_text(results->run, "started", "undated"));
	if (*modelled)
		html_put(out, "<p class=\"notice\"><b>Modelled hardware:</b> %s</p>", modelled);
	html_injected(out, faults);
	html_put(out, "</dd>\n");
}

static void write_plots(FILE *out, const char *name, const char *side, const struct result *result)
{
	if (!result || !result->detail)
		return;
	html_put(out, "<section><h3>");
	html_badge(out, status_tone(result->status), status_name(result->status));
	html_put(out, " %s, %s</h3><p>%s</p>", name, side, result->reason);
	plots_write(out, result->detail, !status_is_failure(result->status));
	html_put(out, "</section>\n");
}

void html_write_comparison(const struct comparison *comparison, FILE *out)
{
	size_t regressions = comparison_regressions(comparison);
	AUTO_FREE char *headline = NULL;
	AUTO_FREE char *subtitle = xasprintf("%zu of %zu checks are unchanged",
					     comparison->tally[CHANGE_NONE], comparison->count);
	enum tone tone = TONE_BAD;

	if (regressions) {
		headline = xasprintf("%zu regression%s", regressions, regressions == 1 ? "" : "s");
	} else if (comparison_exit_code(comparison) == EXIT_PASSED) {
		tone = TONE_GOOD;
		headline = xstrdup("No regressions");
	} else {
		tone = TONE_NONE;
		headline = xstrdup("The new run checked nothing");
	}
	html_begin(out, headline);
	html_headline(out, tone, headline, subtitle);
	html_put(out, "<dl>");
	write_run(out, "Old", comparison->old);
	write_run(out, "New", comparison->new);
	html_put(out, "</dl>");
	html_write_changes(comparison, out);
	for (size_t i = 0; i < comparison->count; i++) {
		const struct change *change = &comparison->changes[i];

		if (change->kind == CHANGE_NONE || change->kind == CHANGE_STARTED)
			continue;
		write_plots(out, change->name, "old", change->old);
		write_plots(out, change->name, "new", change->new);
	}
	write_kind(out, comparison, CHANGE_NONE);
	html_end(out);
}
