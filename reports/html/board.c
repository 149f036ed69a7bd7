// SPDX-License-Identifier: GPL-2.0
/* A board's latest run in full, how its cases have gone, and a section for each earlier run. */
#include "reports/html/board.h"

#include <string.h>

#include "api/detail.h"
#include "reports/cause.h"
#include "reports/failure.h"
#include "reports/html/html.h"
#include "reports/html/link.h"
#include "reports/html/plot.h"
#include "reports/numbers.h"
#include "reports/target.h"

#define SECONDS_PER_DAY 86400.0
/* Of a run before the latest. A page has up to a thousand such runs. */
#define EARLIER_FINDINGS 8

/* One run of a board, as the page shows it. */
struct shown_run {
	const struct history *history;
	const struct board *board;
	size_t night;
	const struct results *results;
	const size_t *leads; /* see causes_find() */
};

enum tone state_tone(enum state state)
{
	if (state == STATE_FAILED || state == STATE_DOWN)
		return TONE_BAD;
	return state == STATE_PASSED ? TONE_GOOD : state == STATE_RETIRED ? TONE_NONE : TONE_WARN;
}

const char *state_sign(enum state state)
{
	if (state == STATE_DOWN)
		return "↓";
	return state == STATE_LOST_COVERAGE || state == STATE_UNCHECKED
		       ? "○"
		       : tone_sign(state_tone(state));
}

void html_state(FILE *out, enum state state)
{
	html_put(out, "<span class=\"badge %s\">%s %s</span>", tone_class(state_tone(state)),
		 state_sign(state), state_words(state));
}

void html_day(FILE *out, const char *started)
{
	char month[3] = "?", day[3] = "?";

	sscanf(started, "%*4s-%2s-%2s", month, day);
	html_put(out, "<th title=\"%s\"><small>%s</small><br>%s</th>", started, month, day);
}

struct shown run_anchor(const struct history *history, const struct board *board, size_t night)
{
	size_t index = (size_t)(board - history->boards);

	if (night + 1 == board->night_count && board->state != STATE_RETIRED)
		return show_text("b%zu", index);
	return show_text("b%zu-%zu", index, night);
}

static void add_first_trouble(struct text *words, const struct history *history,
			      const struct board *board, enum status status)
{
	const struct result *first = board->latest.items;
	size_t count = board_last_night(board)->tally[status];
	AUTO_FREE char *suspects = NULL;
	AUTO_FREE char *since = NULL;

	while (first + 1 < board->latest.items + board->latest.count && first->status != status)
		first++;
	suspects = suspects_text(first->suspects);
	since = onset_text(history, board, first->name);
	text_add(words, "%s%s: %s.", first->name,
		 count > 1 ? show_text(" and %zu more", count - 1).text : "", first->reason);
	if (*suspects)
		text_add(words, " Suspects: %s.", suspects);
	if (since)
		text_add(words, " Since %s.", since);
}

char *board_headline(const struct history *history, const struct board *board)
{
	const struct night *last = board_last_night(board), *first = last;
	const char *down = results_down_cause(&board->latest);
	const struct result *skip = NULL;
	struct text words = { 0 };

	while (first > board->nights && first[-1].state == last->state)
		first--;
	for (size_t i = board->latest.count; i--;)
		if (board->state == STATE_UNCHECKED ||
		    board_lost_case(history, board, board->night_count - 1,
				    board->latest.items[i].name))
			skip = &board->latest.items[i];
	if (board->state == STATE_OVERDUE)
		text_add(
			&words,
			"No run since %.10s. If it is gone for good, add `retired` to its line in the board list.",
			last->started);
	else if (board->state == STATE_DOWN && down)
		text_add(&words, "Down since %.10s: %s", first->started, down);
	else if (board->state == STATE_FAILED || board->state == STATE_ERROR)
		add_first_trouble(&words, history, board,
				  board->state == STATE_FAILED ? STATUS_FAIL : STATUS_ERROR);
	else
		text_add(&words, "%zu case%s gave no verdict: %s",
			 last->lost ?: board->latest.count,
			 (last->lost ?: board->latest.count) == 1 ? "" : "s",
			 skip ? skip->reason : "the run no longer selects them");
	return text_take(&words);
}

/* Writes nothing if the file is gone. */
static void write_link(FILE *out, const struct shown_run *run, const char *name, const char *anchor,
		       const char *words)
{
	AUTO_FREE char *url =
		link_to(run->history->page_dir ?: ".", run->board->nights[run->night].dir, name);

	if (url)
		html_put(out, "<a class=\"file\" href=\"%s%s\">%s</a> ", url, anchor, words);
}

static void write_finding(FILE *out, const struct shown_run *run, size_t index)
{
	const struct result *result = &run->results->items[index];
	bool is_latest = run->results == &run->board->latest;
	AUTO_FREE char *since =
		is_latest ? onset_text(run->history, run->board, result->name) : NULL;
	AUTO_FREE char *entry = is_latest ? known_failure_entry(run->results, result) : NULL;

	html_put(out, "<div class=\"finding %s\"><h3>", tone_class(status_tone(result->status)));
	html_badge(out, status_tone(result->status), status_name(result->status));
	html_put(out, " %s%s%s</h3><p>%s</p><dl>", result->name, *result->diagnosis ? ": " : "",
		 diagnosis_meaning(result->diagnosis), result->reason);
	html_fact_and_free(out, "Suspects", suspects_text(result->suspects));
	html_fact_and_free(out, "Also in", cause_others(run->results, run->leads, index));
	html_fact(out, "Since", since);
	html_fact(out, "Not expected", result->not_expected);
	if (entry && *entry)
		html_put(out, "<dt>To list it as known</dt><dd><code>%s</code></dd>", entry);
	html_put(out, "</dl><p>");
	if (status_is_failure(result->status))
		write_link(out, run, PAGE_FILE, show_text("#r%zu", index).text, "plots");
	write_link(out, run, result->name, "", "evidence");
	html_put(out, "</p></div>\n");
}

static bool is_built_in(const char *reason)
{
	for_each_registered(struct defect, defect, defects())
		if (!strcmp(defect->summary, reason))
			return true;
	return false;
}

/* What a list of a run's results may be about. */
enum topic {
	TOPIC_LOST,
	TOPIC_OWN_KNOWN,
	TOPIC_BUILT_IN_KNOWN,
	TOPIC_SKIPPED,
	TOPIC_NONE
};

static enum topic topic_of(const struct shown_run *run, const struct result *result)
{
	if (result->status == STATUS_SKIP)
		return board_lost_case(run->history, run->board, run->night, result->name)
			       ? TOPIC_LOST
			       : TOPIC_SKIPPED;
	if (!result->expected)
		return TOPIC_NONE;
	return is_built_in(result->expected) ? TOPIC_BUILT_IN_KNOWN : TOPIC_OWN_KNOWN;
}

/* Each reason once, with the cases that have it. */
static void write_topic(FILE *out, const struct shown_run *run, enum topic topic)
{
	static const char *const headings[] = { "Lost coverage", "Known failures",
						"Built-in known failures", "Skipped" };
	AUTO_JSON json_t *reasons = json_object();
	const char *reason;
	size_t count = 0;
	json_t *names;

	for (size_t i = 0; i < run->results->count; i++) {
		const struct result *result = &run->results->items[i];

		if (topic_of(run, result) != topic)
			continue;
		reason = result->expected ?: result->reason;
		names = json_object_get(reasons, reason);
		json_object_set_new(
			reasons, reason,
			json_sprintf("%s%s%s%s%s%s", json_string_value(names) ?: "",
				     names ? ", " : "", result->name,
				     result->status == STATUS_XPASS ? " (now passes)" : "",
				     result->status == STATUS_XFAIL ? " " : "",
				     result->status == STATUS_XFAIL
					     ? show_measurement(&result->measurement).text
					     : ""));
		count++;
	}
	if (!count)
		return;
	html_put(out, "<details%s><summary>%s (%zu)</summary><ul>",
		 topic <= TOPIC_OWN_KNOWN ? " open" : "", headings[topic], count);
	json_object_foreach(reasons, reason, names)
		html_put(out, "<li>%s<br><small class=\"soft\">%s</small></li>", reason,
			 json_string_value(names));
	html_put(out, "</ul></details>\n");
}

static void write_results(FILE *out, struct shown_run run, enum topic last_topic)
{
	AUTO_FREE size_t *leads = causes_find(run.results, NULL);
	size_t most = run.results == &run.board->latest ? SIZE_MAX : EARLIER_FINDINGS, count = 0;

	run.leads = leads;
	for (size_t i = 0; i < run.results->count; i++)
		if (status_is_bad(run.results->items[i].status) && leads[i] == i && count++ < most)
			write_finding(out, &run, i);
	if (count > most)
		html_put(out, "<p>The run's own page has %zu more.</p>", count - most);
	for (enum topic topic = 0; topic <= last_topic; topic++)
		write_topic(out, &run, topic);
}

static void write_run_line(FILE *out, const struct shown_run *run, enum state state)
{
	const struct night *night = &run->board->nights[run->night];
	AUTO_FREE char *target =
		target_text(run->results ?: &(struct results){ .target = night->setup });

	html_put(out, "<p>");
	html_state(out, state);
	html_put(out, " %s%s%s · %s</p><p><span class=\"soft\">%s</span> ",
		 show_tally(night->tally).text, *night_kernel(night) ? " · " : "",
		 *night_kernel(night) ? target : "", night->started, night->dir);
	write_link(out, run, PAGE_FILE, "", "the run's page");
	write_link(out, run, RESULTS_FILE, "", RESULTS_FILE);
	html_put(out, "</p>");
}

/* It shows only while a link leads to it. */
static void write_earlier_run(FILE *out, const struct history *history, const struct board *board,
			      size_t index)
{
	const struct night *night = &board->nights[index];
	struct shown_run run = { history, board, index, NULL, NULL };
	AUTO_FREE char *modelled = results_modelled(&(struct results){ .target = night->setup });
	AUTO_RESULTS struct results results = { 0 };
	struct error error;

	html_put(out, "<section class=\"run\" id=\"%s\"><h2>%s on %s</h2>",
		 run_anchor(history, board, index).text, board->name,
		 show_text("%.10s", night->started).text);
	write_run_line(out, &run, night->state);
	html_modelled(out, modelled);
	html_injected(out, night->faults);
	if (night->state != STATE_PASSED) {
		run.results = &results;
		if (history_read_run(history->source, &results, night->dir, &error))
			html_put(out, "<p>%s</p>", error.text);
		write_results(out, run,
			      night->state == STATE_UNCHECKED ? TOPIC_SKIPPED : TOPIC_LOST);
	}
	html_put(out, "<p><a href=\"#nights\">Back to the boards</a></p></section>\n");
}

static bool has_trend(const struct case_history *track)
{
	return track->trend > TREND_STEADY;
}

/* Known failures are listed apart, and would bury the rest. */
static bool is_notable(const struct case_history *track, size_t first, size_t nights)
{
	for (size_t i = first; i < nights; i++)
		if (track->outcomes[i]->present && status_is_bad(track->outcomes[i]->status))
			return true;
	return has_trend(track);
}

static void write_track(FILE *out, const struct history *history, const struct board *board,
			size_t case_index, size_t first)
{
	const struct case_history *track = &board->tracks[case_index];

	html_put(out, "<tr><th>%s</th>", history->cases.items[case_index]);
	for (size_t i = first; i < board->night_count; i++) {
		const struct outcome *outcome = track->outcomes[i];
		enum tone tone = outcome->is_lost ? TONE_WARN : status_tone(outcome->status);
		const char *sign =
			outcome->is_lost ? state_sign(STATE_LOST_COVERAGE) : tone_sign(tone);

		html_put(out, "<td>");
		if (outcome->present)
			html_put(out, "<a class=\"mark %s\" href=\"#%s\" title=\"%s %s\">%s</a>",
				 tone_class(tone), run_anchor(history, board, i).text,
				 status_name(outcome->status),
				 show_measurement(&outcome->measurement).text,
				 outcome->status == STATUS_XFAIL || outcome->status == STATUS_XPASS
					 ? status_name(outcome->status)
					 : sign);
		html_put(out, "</td>");
	}
	html_put(out, "<td class=\"soft\">%s of %s runs failed%s%s%s</td></tr>\n",
		 show_count((int64_t)track->failures).text, show_count((int64_t)track->runs).text,
		 track->flaky ? ", flaky" : "", has_trend(track) ? ", " : "",
		 has_trend(track) ? trend_name(track->trend) : "");
}

static void write_tracks(FILE *out, const struct history *history, const struct board *board)
{
	size_t nights = board->night_count, first = nights - MIN(nights, SHOWN_NIGHTS), rows = 0;

	for (size_t c = 0; c < history->cases.count; c++) {
		if (!is_notable(&board->tracks[c], first, nights))
			continue;
		if (!rows++) {
			html_put(out,
				 "<div class=\"scroll\"><table class=\"grid\"><caption>Checks that "
				 "failed or moved, by run</caption><thead><tr><td></td>");
			for (size_t i = first; i < nights; i++)
				html_day(out, board->nights[i].started);
			html_put(out, "<td></td></tr></thead><tbody>\n");
		}
		write_track(out, history, board, c, first);
	}
	if (rows)
		html_put(out, "</tbody></table></div>\n");
}

static void write_trend_plot(FILE *out, const struct board *board, const char *name,
			     const struct case_history *track)
{
	const struct axes axes = { "since the first run", "days", "measured", track->late.unit };
	AUTO_RESULT struct result holder = { 0 };
	json_t *plot = detail_plot(&holder, "lines", name, axes, 0);
	json_t *high = plot_series(plot, "at most"), *low = plot_series(plot, "at least");

	for (size_t i = 0; i < board->night_count; i++) {
		const struct measurement *measurement = &track->outcomes[i]->measurement;
		double middle,
			days = (double)(board->nights[i].started_s - board->nights->started_s) /
			       SECONDS_PER_DAY;

		if (!measurement_middle(measurement, &middle) ||
		    strcmp(measurement->unit, track->late.unit))
			continue;
		series_point(high, days, measurement->high);
		series_point(low, days, measurement->low);
	}
	plots_write(out, holder.detail, true);
}

static void write_trends(FILE *out, const struct history *history, const struct board *board)
{
	for (size_t c = 0; c < history->cases.count; c++) {
		AUTO_FREE char *words = NULL;

		if (!has_trend(&board->tracks[c]))
			continue;
		words = trend_text(board, &board->tracks[c]);
		html_put(out, "<details class=\"trend\"><summary><b>%s</b>, %s</summary>",
			 history->cases.items[c], words);
		write_trend_plot(out, board, history->cases.items[c], &board->tracks[c]);
		html_put(out, "</details>\n");
	}
}

static void write_latest(FILE *out, const struct history *history, const struct board *board)
{
	const struct shown_run run = { history, board, board->night_count - 1, &board->latest,
				       NULL };
	const struct comparison *changes = &board->changes;
	AUTO_FREE char *modelled = results_modelled(&board->latest);
	AUTO_FREE char *injected = board_injected(board);

	html_put(out, "<h2 id=\"%s\">%s</h2>", run_anchor(history, board, run.night).text,
		 board->name);
	write_run_line(out, &run, board->state);
	html_modelled(out, modelled);
	html_injected(out, injected);
	write_results(out, run, TOPIC_SKIPPED);
	if (changes->tally[CHANGE_NONE] < changes->count || changes->differences.count) {
		html_put(
			out,
			"<details><summary>Compared with the last run that had a verdict</summary>");
		html_write_changes(changes, out);
		html_put(out, "</details>\n");
	}
	write_tracks(out, history, board);
	write_trends(out, history, board);
}

void html_write_board(FILE *out, const struct history *history, const struct board *board,
		      const char *first_day)
{
	bool is_in_use = board->state != STATE_RETIRED;

	if (is_in_use)
		write_latest(out, history, board);
	for (size_t i = 0; i + is_in_use < board->night_count; i++)
		if ((is_in_use && i + SHOWN_NIGHTS >= board->night_count) ||
		    strcmp(board->nights[i].started, first_day) >= 0)
			write_earlier_run(out, history, board, i);
}
