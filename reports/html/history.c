// SPDX-License-Identifier: GPL-2.0
/* The page for a lab: boards by nights, and then for each board what failed, moved or changed. */
#include <string.h>

#include "api/detail.h"
#include "reports/html/html.h"
#include "reports/html/markup.h"
#include "reports/html/plot.h"
#include "reports/numbers.h"
#include "reports/target.h"

#define COLUMNS 21
#define DAY_LENGTH 10 /* "2026-12-25" */
#define SECONDS_PER_DAY 86400.0

static enum tone tally_tone(const size_t tally[STATUS_COUNT])
{
	if (tally[STATUS_FAIL])
		return TONE_BAD;
	if (tally[STATUS_ERROR])
		return TONE_WARN;
	return tally[STATUS_PASS] + tally[STATUS_XFAIL] + tally[STATUS_XPASS] ? TONE_GOOD
									      : TONE_NONE;
}

static enum tone board_tone(const struct board *board)
{
	enum tone tone = tally_tone(board->nights[board->night_count - 1].tally);

	return board->overdue && tone != TONE_BAD ? TONE_WARN : tone;
}

/* The month above the day, to keep the column narrow. */
static void write_day(FILE *out, const char *started)
{
	char month[3] = "?", day[3] = "?";

	sscanf(started, "%*4s-%2s-%2s", month, day);
	html_put(out, "<th title=\"%s\"><small>%s</small><br>%s</th>", started, month, day);
}

/* A mark for each of the board's runs on that day. */
static void write_runs(FILE *out, const struct board *board, const char *day)
{
	html_put(out, "<td>");
	for (size_t i = 0; i < board->night_count; i++) {
		const struct night *night = &board->nights[i];
		enum tone tone = tally_tone(night->tally);

		if (strncmp(night->started, day, DAY_LENGTH))
			continue;
		html_put(out, "<span class=\"mark %s\" title=\"%s, Linux %s: %s\">%s",
			 tone_class(tone), night->dir, night->kernel, show_tally(night->tally).text,
			 tone_sign(tone));
		if (tone == TONE_BAD || tone == TONE_WARN)
			html_put(out, "%zu",
				 night->tally[STATUS_FAIL] + night->tally[STATUS_ERROR]);
		html_put(out, "</span> ");
	}
	html_put(out, "</td>");
}

static void write_overview(FILE *out, const struct history *history)
{
	AUTO_STRLIST struct strlist days = { 0 };
	size_t first;

	for (size_t i = 0; i < history->board_count; i++) {
		for (size_t j = 0; j < history->boards[i].night_count; j++) {
			char day[DAY_LENGTH + 1];

			snprintf(day, sizeof(day), "%.10s", history->boards[i].nights[j].started);
			if (!strlist_has(&days, day))
				strlist_add(&days, day);
		}
	}
	strlist_sort(&days);
	first = days.count - MIN(days.count, COLUMNS);
	html_put(out, "<h2>Boards by nights</h2><div class=\"scroll\"><table class=\"grid\"><thead>"
		      "<tr><td></td>");
	for (size_t i = first; i < days.count; i++)
		write_day(out, days.items[i]);
	html_put(out, "</tr></thead><tbody>\n");
	for (size_t i = 0; i < history->board_count; i++) {
		const struct board *board = &history->boards[i];
		AUTO_FREE char *modelled = results_modelled(&board->latest);

		html_put(out, "<tr><th><a href=\"#b%zu\">%s</a>%s%s</th>", i, board->name,
			 *modelled ? " (modelled)" : "", board->overdue ? " (overdue)" : "");
		for (size_t j = first; j < days.count; j++)
			write_runs(out, board, days.items[j]);
		html_put(out, "</tr>\n");
	}
	html_put(out,
		 "</tbody></table></div><p class=\"key\">✓ passed; ✗ failed and ! could not be "
		 "completed, with the number of such checks; – nothing checked; empty: no run. "
		 "Columns are month and day, in UTC.</p>\n");
}

static bool has_trend(const struct case_history *track)
{
	return track->trend != TREND_UNKNOWN && track->trend != TREND_STEADY;
}

static bool is_notable(const struct case_history *track, size_t nights)
{
	for (size_t i = 0; i < nights; i++)
		if (track->outcomes[i].present && track->outcomes[i].status == STATUS_ERROR)
			return true;
	return track->failures || has_trend(track);
}

static void write_track(FILE *out, const char *name, const struct case_history *track, size_t first,
			size_t nights)
{
	html_put(out, "<tr><th>%s</th>", name);
	for (size_t i = first; i < nights; i++) {
		const struct outcome *outcome = &track->outcomes[i];
		enum tone tone = status_tone(outcome->status);

		html_put(out, "<td>");
		if (outcome->present)
			html_put(out, "<span class=\"mark %s\" title=\"%s %s\">%s</span>",
				 tone_class(tone), status_name(outcome->status),
				 show_measurement(&outcome->measurement).text,
				 outcome->status == STATUS_XFAIL || outcome->status == STATUS_XPASS
					 ? status_name(outcome->status)
					 : tone_sign(tone));
		html_put(out, "</td>");
	}
	html_put(out, "<td class=\"soft\">%s/%s failed%s%s%s</td></tr>\n",
		 show_count((int64_t)track->failures).text, show_count((int64_t)track->runs).text,
		 track->flaky ? ", flaky" : "", has_trend(track) ? ", " : "",
		 has_trend(track) ? trend_name(track->trend) : "");
}

static void write_trend(FILE *out, const struct board *board, const char *name,
			const struct case_history *track)
{
	const struct axes axes = { "since the first run", "days", "measured", track->late.unit };
	AUTO_FREE char *title = xasprintf("%s is %s", name, trend_name(track->trend));
	AUTO_RESULT struct result holder = { 0 };
	json_t *plot = detail_plot(&holder, "lines", title, axes, 0);
	json_t *high = plot_series(plot, "at most"), *low = plot_series(plot, "at least");

	for (size_t i = 0; i < board->night_count; i++) {
		const struct measurement *measurement = &track->outcomes[i].measurement;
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

static void write_board(FILE *out, const struct history *history, size_t index)
{
	const struct board *board = &history->boards[index];
	AUTO_FREE char *target = target_text(&board->latest);
	AUTO_FREE char *modelled = results_modelled(&board->latest);
	AUTO_FREE char *injected = board_injected(board);
	size_t nights = board->night_count, first = nights - MIN(nights, COLUMNS), rows = 0;
	const struct night *latest = &board->nights[nights - 1];

	html_put(out, "<h2 id=\"b%zu\">%s</h2><p>", index, board->name);
	html_badge(out, board_tone(board), board->overdue ? "overdue" : "latest");
	html_put(out, " %s · %s · %s</p>", show_tally(latest->tally).text, target, latest->started);
	html_modelled(out, modelled);
	html_injected(out, injected);
	if (board->changes.old)
		html_write_changes(&board->changes, out);
	for (size_t i = 0; i < history->cases.count; i++) {
		if (!is_notable(&board->tracks[i], nights))
			continue;
		if (!rows++) {
			html_put(out,
				 "<div class=\"scroll\"><table class=\"grid\"><caption>Checks that "
				 "failed or moved, by run</caption><thead><tr><td></td>");
			for (size_t j = first; j < nights; j++)
				write_day(out, board->nights[j].started);
			html_put(out, "<td></td></tr></thead><tbody>\n");
		}
		write_track(out, history->cases.items[i], &board->tracks[i], first, nights);
	}
	if (rows)
		html_put(out, "</tbody></table></div>\n");
	for (size_t i = 0; i < history->cases.count; i++)
		if (has_trend(&board->tracks[i]))
			write_trend(out, board, history->cases.items[i], &board->tracks[i]);
}

void html_write_history(const struct history *history, FILE *out)
{
	enum exit_code code = history_exit_code(history);
	size_t count = history->board_count, good = 0, runs = 0;
	AUTO_FREE char *headline = NULL, *subtitle = NULL;

	for (size_t i = 0; i < count; i++) {
		good += board_tone(&history->boards[i]) == TONE_GOOD;
		runs += history->boards[i].night_count;
	}
	headline = xasprintf("%zu of %zu board%s passed", good, count, count == 1 ? "" : "s");
	subtitle = xasprintf("By the latest run of each, out of %zu", runs);
	html_begin(out, headline);
	html_headline(out,
		      code == EXIT_FAILED		     ? TONE_BAD
		      : code == EXIT_PASSED && good == count ? TONE_GOOD
							     : TONE_WARN,
		      headline, subtitle);
	html_warnings(out, &history->warnings);
	write_overview(out, history);
	for (size_t i = 0; i < count; i++)
		write_board(out, history, i);
	html_end(out);
}
