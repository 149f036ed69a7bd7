// SPDX-License-Identifier: GPL-2.0
/* The page for one run or analysis: the verdict, its cause, the target, and then the evidence. */
#include <stdlib.h>
#include <string.h>

#include "api/case.h"
#include "reports/cause.h"
#include "reports/explain.h"
#include "reports/failure.h"
#include "reports/format.h"
#include "reports/html/html.h"
#include "reports/html/markup.h"
#include "reports/html/plot.h"
#include "reports/numbers.h"
#include "reports/summary.h"
#include "reports/target.h"

static enum tone verdict(const struct results *results, struct text *words)
{
	size_t tally[STATUS_COUNT], judged;

	results_tally(results, tally);
	judged = results->count - tally[STATUS_SKIP];
	switch (results_exit_code(results)) {
	case EXIT_FAILED:
		text_add(words, "%zu of %zu check%s failed", tally[STATUS_FAIL], judged,
			 judged == 1 ? "" : "s");
		return TONE_BAD;
	case EXIT_BROKEN:
		if (results_down_cause(results)) {
			text_add(words, "Board down");
			return TONE_BAD;
		}
		text_add(words, "%zu of %zu check%s could not be completed", tally[STATUS_ERROR],
			 judged, judged == 1 ? "" : "s");
		return TONE_WARN;
	case EXIT_NOTHING_CHECKED:
		text_add(words, "Nothing could be checked");
		return TONE_NONE;
	default:
		judged -= tally[STATUS_XFAIL];
		text_add(words, "%zu check%s passed", judged, judged == 1 ? "" : "s");
		if (tally[STATUS_XFAIL])
			text_add(words, ", %zu failed as expected", tally[STATUS_XFAIL]);
		if (tally[STATUS_SKIP])
			text_add(words, ", %zu skipped", tally[STATUS_SKIP]);
		if (results_lacking_perf(results))
			text_add(words, " (%zu for want of perf)", results_lacking_perf(results));
		return tally[STATUS_XFAIL] || results_lacking_perf(results) ? TONE_WARN : TONE_GOOD;
	}
}

static void write_notes(FILE *out, const struct strlist *notes)
{
	if (!notes->count)
		return;
	html_put(out, "<ul>");
	for (size_t i = 0; i < notes->count; i++)
		html_put(out, "<li>%s</li>", notes->items[i]);
	html_put(out, "</ul>");
}

static void write_list(FILE *out, const char *heading, const struct strlist *lines)
{
	if (lines->count)
		html_put(out, "<p><b>%s</b></p>", heading);
	write_notes(out, lines);
}

/* It stands for the other results that have its cause. */
static void write_finding(FILE *out, const struct results *results, const size_t *leads,
			  size_t index)
{
	const struct result *result = &results->items[index];
	AUTO_STRLIST struct strlist experiments = { 0 }, causes = { 0 };
	enum tone tone = status_tone(result->status);

	html_put(out, "<div class=\"finding %s\"><h3>", tone_class(tone));
	html_badge(out, tone, status_name(result->status));
	html_put(out, " <a href=\"#r%zu\">%s</a>%s%s</h3><p class=\"reason\">%s</p>", index,
		 result->name, *result->diagnosis ? ": " : "", diagnosis_meaning(result->diagnosis),
		 result->reason);
	write_notes(out, &result->notes);
	html_put(out, "<dl>");
	html_fact_and_free(out, "In ticks", error_in_ticks(results, result));
	html_fact_and_free(out, "Suspects", suspects_text(result->suspects));
	html_fact_and_free(out, "Ruled out", suspects_cleared(result));
	html_fact_and_free(out, "Wrong times", violated_share(result));
	html_fact_and_free(out, "Failure rate", failure_rate(results, result));
	html_fact_and_free(out, "Failed runs", failed_runs(result));
	html_fact_and_free(out, "Also in", cause_others(results, leads, index));
	html_fact(out, "Not expected", result->not_expected);
	html_fact(out, "Next", result->next);
	html_put(out, "</dl>");
	experiments_explain(result, &experiments);
	write_list(out, "Experiments", &experiments);
	possible_causes(results, result, &causes);
	write_list(out, "Known errata and fixes with this signature", &causes);
	html_put(out, "</div>\n");
}

static bool has_section(const struct result *result)
{
	return result->status != STATUS_SKIP || result->inconclusive;
}

static void write_table(FILE *out, const struct results *results)
{
	html_put(out, "<h2>Checks</h2><div class=\"scroll\"><table class=\"wide\"><thead><tr>"
		      "<th>Status</th><th>Check</th><th class=\"n\">Measured</th>"
		      "<th class=\"n\">Bound</th><th class=\"n\">Samples</th><th>Remark</th>"
		      "</tr></thead><tbody>\n");
	for (size_t i = 0; i < results->count; i++) {
		const struct result *result = &results->items[i];

		html_put(out, "<tr><td>");
		html_badge(out, status_tone(result->status), status_name(result->status));
		if (has_section(result))
			html_put(out, "</td><th><a href=\"#r%zu\">%s</a></th>", i, result->name);
		else
			html_put(out, "</td><th>%s</th>", result->name);
		html_put(
			out,
			"<td class=\"n long\">%s</td><td class=\"n\">%s</td><td class=\"n\">%s</td>"
			"<td class=\"remark\">%s</td></tr>\n",
			show_measurement(&result->measurement).text,
			status_is_failure(result->status) ? ""
							  : show_bound(&result->measurement).text,
			result->samples ? show_count((int64_t)result->samples).text : "",
			status_is_verdict(result->status) ? result->expected ?: result->diagnosis
							  : result->reason);
	}
	html_put(out, "</tbody></table></div>\n");
}

static void write_violations(FILE *out, const struct result *result)
{
	struct violation list[DETAIL_VIOLATIONS];
	size_t count = violations_read(result, list);

	if (!count)
		return;
	html_put(out,
		 "<div class=\"scroll\"><table><caption>The first timestamps outside their brackets"
		 "</caption><thead><tr><th class=\"n\">CPU</th><th class=\"n\">Ticks</th>"
		 "<th class=\"n\">Timestamp (s)</th><th class=\"n\">Happened after</th>"
		 "<th class=\"n\">and before</th><th class=\"n\">At least</th></tr></thead>"
		 "<tbody>\n");
	for (size_t i = 0; i < count; i++) {
		struct quoted_violation row = violation_quote(&list[i]);
		const struct shown *cells[] = { &row.cpu,   &row.ticks,	 &row.time,
						&row.after, &row.before, &row.miss };

		html_put(out, "<tr>");
		for (size_t j = 0; j < ARRAY_SIZE(cells); j++)
			html_put(out, "<td class=\"n\">%s</td>", cells[j]->text);
		html_put(out, "</tr>\n");
	}
	html_put(out, "</tbody></table></div>\n");
}

static void write_terms(FILE *out, const struct result *result)
{
	if (!result->term_count)
		return;
	html_put(out, "<table><caption>The figures behind the verdict</caption><tbody>");
	for (size_t i = 0; i < result->term_count; i++)
		html_put(out, "<tr><th>%s</th><td class=\"n\">%s</td></tr>", result->terms[i].name,
			 show_count(result->terms[i].value).text);
	html_put(out, "</tbody></table>\n");
}

static void write_section(FILE *out, const struct results *results, size_t index, bool has_finding)
{
	const struct result *result = &results->items[index];
	AUTO_FREE char *entry = known_failure_entry(results, result);
	const struct case_type *type = case_find(result->name);
	bool is_fault = status_is_failure(result->status);
	AUTO_STRLIST struct strlist attempts = { 0 }, samples = { 0 };

	html_put(out, "<section id=\"r%zu\"><h3>", index);
	html_badge(out, status_tone(result->status), status_name(result->status));
	html_put(out, " %s</h3><dl>", result->name);
	html_fact(out, "Claim", type ? type->claim : NULL);
	html_fact(out, "Seen", result->reason);
	html_fact(out, "Known as", result->expected);
	if (is_fault)
		html_fact(out, "Evidence", result->evidence);
	if (*entry)
		html_put(out, "<dt>To list it as known</dt><dd><code>%s</code></dd>", entry);
	html_put(out, "</dl>");
	if (!has_finding)
		write_notes(out, &result->notes);
	attempts_explain(result, &attempts);
	write_notes(out, &attempts);
	plots_write(out, result->detail, !is_fault);
	write_violations(out, result);
	bad_samples_read(result, &samples);
	write_list(out, "The first bad samples", &samples);
	write_terms(out, result);
	if (is_fault && type && type->reproduce)
		html_put(out, "<p><b>To see it with stock tools</b></p><pre>%s</pre><p>%s</p>",
			 type->reproduce, type->wrong_output);
	if (result->kernel_log && *result->kernel_log)
		html_put(out, "<p><b>Kernel log</b></p><pre>%s</pre>", result->kernel_log);
	html_put(out, "</section>\n");
}

/* Failures first, then the known ones, then the rest. */
static int urgency(const struct result *result)
{
	return status_is_bad(result->status) ? 2 : result->status == STATUS_XFAIL;
}

static void write_sections(FILE *out, const struct results *results, const size_t *leads, int level,
			   const char *heading)
{
	for (size_t i = 0; i < results->count; i++) {
		if (!has_section(&results->items[i]) || urgency(&results->items[i]) != level)
			continue;
		if (heading)
			html_put(out, "<h2>%s</h2>\n", heading);
		heading = NULL;
		write_section(out, results, i,
			      status_is_bad(results->items[i].status) && leads[i] == i);
	}
}

static void write_target(FILE *out, const struct results *results)
{
	AUTO_JSON json_t *facts = target_facts(results, FACTS_MAIN | FACTS_TRACE);
	AUTO_JSON json_t *other = target_facts(results, FACTS_OTHER);
	AUTO_FREE char *command = results_command(results);

	html_put(out, "<h2>Target</h2>");
	if (*command)
		json_object_set_new(other, "Command", json_text(command));
	html_put(out, "<div class=\"twin\">");
	html_facts(out, facts);
	html_put(out, "</div><details><summary>Settings and command line</summary>");
	html_facts(out, other);
	html_put(out, "</details>\n");
}

static void write_summary(FILE *out, const json_t *recording)
{
	struct summary summary = { 0 };

	summary_of(recording, &summary);
	html_put(out, "<dl>");
	for (size_t i = 0; i < summary.labels.count; i++)
		html_fact(out, summary.labels.items[i], summary.texts.items[i]);
	html_put(out, "</dl>\n");
	summary_free(&summary);
}

void html_write_results(const struct results *results, FILE *out)
{
	AUTO_FREE char *target = target_text(results);
	AUTO_FREE char *modelled = results_modelled(results);
	const char *started = json_get_text(results->run, "started", "");
	AUTO_FREE char *subtitle = xasprintf("%s%s%s", target, *started ? " · " : "", started);
	AUTO_FREE char *faults = target_faults(results);
	AUTO_FREE size_t *leads = causes_find(results, NULL);
	AUTO_TEXT struct text headline = { 0 };
	enum tone tone = verdict(results, &headline);

	html_begin(out, text_get(&headline));
	html_headline(out, tone, text_get(&headline), subtitle);
	html_modelled(out, modelled);
	html_injected(out, faults);
	for (size_t i = 0; i < json_array_size(results->recordings); i++)
		write_summary(out, json_array_get(results->recordings, i));
	html_warnings(out, &results->warnings);
	for (size_t i = 0; i < results->count; i++)
		if (status_is_bad(results->items[i].status) && leads[i] == i)
			write_finding(out, results, leads, i);
	write_target(out, results);
	write_sections(out, results, leads, 2, "Evidence of the failures");
	write_table(out, results);
	write_sections(out, results, leads, 1, "Evidence of the known failures");
	write_sections(out, results, leads, 0, "Measurements");
	html_end(out);
}

FORMAT(html) = {
	.name = "html",
	.needs_detail = true,
	.write = html_write_results,
	.write_history = html_write_history,
	.write_comparison = html_write_comparison,
};
