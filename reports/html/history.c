// SPDX-License-Identifier: GPL-2.0
/* The page for a lab: the boards that need attention, boards by nights, and then each board. */
#include <string.h>

#include "reports/html/board.h"
#include "reports/html/html.h"
#include "reports/numbers.h"

#define DAY_LENGTH 10 /* "2026-12-25" */

/* The last days on which any board ran. */
static void list_days(const struct history *history, struct strlist *days)
{
	AUTO_STRLIST struct strlist all = { 0 };

	for (size_t i = 0; i < history_all_boards(history); i++) {
		for (size_t j = 0; j < history->boards[i].night_count; j++) {
			char day[DAY_LENGTH + 1];

			snprintf(day, sizeof(day), "%.10s", history->boards[i].nights[j].started);
			if (!strlist_has(&all, day))
				strlist_add(&all, day);
		}
	}
	strlist_sort(&all);
	strlist_extend(days, &all, all.count - MIN(all.count, SHOWN_NIGHTS));
}

static void write_name(FILE *out, const struct history *history, const struct board *board)
{
	html_put(out, "<tr><td>");
	html_state(out, board->state);
	if (board->state == STATE_RETIRED)
		html_put(out, "</td><th class=\"soft\">%s", board->name);
	else
		html_put(out, "</td><th><a href=\"#%s\">%s</a>",
			 run_anchor(history, board, board->night_count - 1).text, board->name);
}

static void write_attention(FILE *out, const struct history *history)
{
	size_t count = 0;

	while (count < history->board_count && history->ranked[count]->state != STATE_PASSED)
		count++;
	if (!count)
		return;
	html_put(out, "<h2>Boards that need attention</h2><div class=\"scroll\">"
		      "<table class=\"wide\"><tbody>\n");
	for (size_t i = 0; i < count; i++) {
		AUTO_FREE char *words = board_headline(history, history->ranked[i]);

		write_name(out, history, history->ranked[i]);
		html_put(out, "</th><td class=\"remark\">%s%s</td></tr>\n",
			 history->ranked[i]->has_news ? "New. " : "", words);
	}
	html_put(out, "</tbody></table></div>\n");
}

/* A mark for each of the board's runs on that day. */
static void write_runs(FILE *out, const struct history *history, const struct board *board,
		       const char *day)
{
	html_put(out, "<td>");
	for (size_t i = 0; i < board->night_count; i++) {
		const struct night *night = &board->nights[i];
		size_t count =
			night->tally[STATUS_FAIL] + night->tally[STATUS_ERROR] ?: night->lost;

		if (strncmp(night->started, day, DAY_LENGTH))
			continue;
		html_put(out, "<a class=\"mark %s\" href=\"#%s\" title=\"%s: %s\">%s",
			 tone_class(state_tone(night->state)), run_anchor(history, board, i).text,
			 state_words(night->state), show_tally(night->tally).text,
			 state_sign(night->state));
		if (count && night->state != STATE_DOWN)
			html_put(out, "%zu", count);
		html_put(out, "</a> ");
	}
	html_put(out, "</td>");
}

static bool was_ever_modelled(const struct board *board)
{
	for (size_t i = 0; i < board->night_count; i++)
		if (json_array_size(json_object_get(board->nights[i].setup, "modelled")))
			return true;
	return false;
}

static void write_nights(FILE *out, const struct history *history, const struct strlist *days)
{
	html_put(out, "<h2 id=\"nights\">Boards by nights</h2><div class=\"scroll\">"
		      "<table class=\"grid nights\"><thead><tr><td></td><td></td>");
	for (size_t i = 0; i < days->count; i++)
		html_day(out, days->items[i]);
	html_put(out, "</tr></thead><tbody>\n");
	for (size_t i = 0; i < history_all_boards(history); i++) {
		const struct board *board = history->ranked[i];

		write_name(out, history, board);
		html_put(out, "%s%s</th>", was_ever_modelled(board) ? " (modelled)" : "",
			 *board->retired ? show_text(" (since %.10s)", board->retired).text : "");
		for (size_t j = 0; j < days->count; j++)
			write_runs(out, history, board, days->items[j]);
		html_put(out, "</tr>\n");
	}
	html_put(
		out,
		"</tbody></table></div><p class=\"key\">✓ passed; ✗ failed, ! had errors and ○ lost "
		"coverage, with the number of such checks; ↓ board down; empty: no run. Each mark "
		"leads to its run. Columns are month and day, in UTC.</p>\n");
}

static void write_headline(FILE *out, const struct history *history)
{
	size_t tally[STATE_COUNT], runs = 0, count = history->board_count;
	enum tone tone = count ? state_tone(history->ranked[0]->state) : TONE_NONE;
	AUTO_TEXT struct text subtitle = { 0 };
	AUTO_FREE char *headline = NULL;

	history_tally(history, tally);
	for (enum state state = 0; state < STATE_COUNT; state++)
		if (tally[state])
			text_add(&subtitle, "%s%zu %s", subtitle.length ? ", " : "", tally[state],
				 state_words(state));
	for (size_t i = 0; i < count; i++)
		runs += history->boards[i].night_count;
	text_add(&subtitle, " · by the latest run of each, out of %s", show_unsigned(runs).text);
	headline = xasprintf("%zu of %zu board%s passed", tally[STATE_PASSED], count,
			     count == 1 ? "" : "s");
	html_begin(out, headline);
	html_headline(out, tone == TONE_GOOD && history->warnings.count ? TONE_WARN : tone,
		      headline, text_get(&subtitle));
}

void html_write_history(const struct history *history, FILE *out)
{
	AUTO_STRLIST struct strlist days = { 0 };

	list_days(history, &days);
	write_headline(out, history);
	html_warnings(out, &history->warnings);
	write_attention(out, history);
	write_nights(out, history, &days);
	for (size_t i = 0; i < history_all_boards(history); i++)
		html_write_board(out, history, history->ranked[i], days.count ? days.items[0] : "");
	html_end(out);
}
