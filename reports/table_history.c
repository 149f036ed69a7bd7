// SPDX-License-Identifier: GPL-2.0
/* The page that a lab reads in the morning. */
#include <math.h>
#include <string.h>

#include "base/progress.h"
#include "reports/cause.h"
#include "reports/history.h"
#include "reports/layout.h"
#include "reports/numbers.h"
#include "reports/table.h"
#include "reports/target.h"

#define INDENT 2
/* The width of a status in words, with its gutter. */
#define STATUS_WIDTH 7
/* When more cases than this start or stop at once, they are not listed by name. */
#define MOST_NAMED 4
#define SPARK_WIDTH 15

static const char *plural(size_t count)
{
	return count == 1 ? "" : "s";
}

static enum colour board_colour(const struct board *board)
{
	if (board->state == STATE_PASSED)
		return COLOUR_GREEN;
	return board->state == STATE_LOST_COVERAGE ? COLOUR_YELLOW : COLOUR_RED;
}

static struct shown board_result(const struct board *board)
{
	const struct night *night = board_last_night(board);

	if (board->state == STATE_DOWN)
		return show_text("BOARD DOWN");
	return show_text("%s%s%s", board->state == STATE_OVERDUE ? "OVERDUE; " : "",
			 night->lost ? "LOST COVERAGE; " : "", show_tally(night->tally).text);
}

static void write_absent(const struct history *history, FILE *out)
{
	AUTO_TEXT struct text retired = { 0 };
	size_t tally[STATE_COUNT];

	history_tally(history, tally);
	if (tally[STATE_OVERDUE])
		layout_paragraph(
			out, COLOUR_FAINT, 0,
			"If an overdue board is gone for good, add `retired` to its line in the board list.");
	for (size_t i = 0; i < history->retired_count; i++)
		text_add(&retired, "%s%s", i ? ", " : "",
			 history->boards[history->board_count + i].name);
	if (retired.length)
		layout_paragraph(out, COLOUR_FAINT, 0, "retired: %s", retired.data);
}

static void write_boards(const struct history *history, FILE *out)
{
	struct grid grid = { .alignment = "rlllrl" };
	bool any_modelled = false;

	grid_headings(&grid, "#", "board", "latest run (UTC)", "kernel", "runs", "result", NULL);
	for (size_t i = 0; i < history->board_count; i++) {
		const struct board *board = history->ranked[i];
		const struct night *night = board_last_night(board);
		AUTO_FREE char *modelled = results_modelled(&board->latest);

		grid_add(&grid, COLOUR_FAINT, "%zu", i + 1);
		grid_add(&grid, COLOUR_PLAIN, "%s", board->name);
		grid_add(&grid, COLOUR_PLAIN, "%.10s %.5s", night->started, night->started + 11);
		grid_add(&grid, COLOUR_PLAIN, "%s", night_kernel(night));
		grid_add(&grid, COLOUR_PLAIN, "%zu", board->night_count);
		grid_add(&grid, board_colour(board), "%s%s%s", board_result(board).text,
			 *modelled ? "; modelled: " : "", modelled);
		any_modelled |= *modelled;
	}
	grid_write(&grid, out, 0);
	write_absent(history, out);
	if (any_modelled)
		layout_paragraph(out, COLOUR_FAINT, 0,
				 "Some hardware is modelled: " MODELLED_MEANS ".");
	for (size_t i = 0; i < history->board_count; i++) {
		AUTO_FREE char *injected = board_injected(history->ranked[i]);

		if (*injected)
			layout_paragraph(out, COLOUR_YELLOW, 0, "injected on purpose into %s: %s",
					 history->ranked[i]->name, injected);
	}
	for (size_t i = 0; i < history->warnings.count; i++)
		layout_paragraph(out, COLOUR_RED, 0, "left out: %s", history->warnings.items[i]);
}

static bool is_current(const struct history *history, size_t c)
{
	for (size_t i = 0; i < history->board_count; i++)
		if (board_last_outcome(history->ranked[i], c)->present)
			return true;
	return false;
}

static void write_matrix_in_words(const struct history *history, FILE *out)
{
	AUTO_FREE char *alignment = xcalloc(history->board_count + 2, 1);
	struct grid grid = { .alignment = memset(alignment, 'l', history->board_count + 1) };

	grid_headings(&grid, "case", NULL);
	for (size_t i = 0; i < history->board_count; i++)
		grid_headings(&grid, history->ranked[i]->name, NULL);
	for (size_t c = 0; c < history->cases.count; c++) {
		if (!is_current(history, c))
			continue;
		grid_add(&grid, COLOUR_PLAIN, "%s", history->cases.items[c]);
		for (size_t i = 0; i < history->board_count; i++) {
			const struct outcome *outcome = board_last_outcome(history->ranked[i], c);

			grid_add(&grid, status_colour(outcome->status), "%s",
				 outcome->present ? status_label(outcome->status)
				 : history->ranked[i]->state == STATE_DOWN ? "DOWN"
									   : "");
		}
	}
	grid_write(&grid, out, INDENT);
}

/* A letter for each board, under the boards' numbers written downwards. */
static void write_matrix_block(const struct history *history, size_t first, size_t end,
			       int name_width, FILE *out)
{
	static const char letters[STATUS_COUNT] = {
		[STATUS_ERROR] = 'E', [STATUS_PASS] = '.',  [STATUS_FAIL] = 'F',
		[STATUS_SKIP] = 's',  [STATUS_XFAIL] = 'x', [STATUS_XPASS] = 'u',
	};
	size_t place = 1;

	while (place * 10 <= end)
		place *= 10;
	for (; place; place /= 10) {
		fprintf(out, "%*s%-*s", INDENT, "", name_width, place == 1 ? "board #" : "");
		for (size_t number = first + 1; number <= end; number++)
			fputc(number < place ? ' ' : '0' + (int)(number / place % 10), out);
		fputc('\n', out);
	}
	for (size_t c = 0; c < history->cases.count; c++) {
		if (!is_current(history, c))
			continue;
		fprintf(out, "%*s%-*s", INDENT, "", name_width, history->cases.items[c]);
		for (size_t i = first; i < end; i++) {
			const struct outcome *outcome = board_last_outcome(history->ranked[i], c);

			fputc(outcome->present				? letters[outcome->status]
			      : history->ranked[i]->state == STATE_DOWN ? 'D'
									: '-',
			      out);
		}
		fputc('\n', out);
	}
}

static void write_matrix(const struct history *history, FILE *out)
{
	size_t name_width = strlen("board #"), words_width = 0, block;

	for (size_t c = 0; c < history->cases.count; c++)
		name_width = MAX(name_width, strlen(history->cases.items[c]));
	name_width += 2;
	for (size_t i = 0; i < history->board_count; i++)
		words_width += MAX(strlen(history->ranked[i]->name) + 2, STATUS_WIDTH);
	layout_heading(out, "Boards against cases");
	if (INDENT + name_width + words_width <= terminal_page.width) {
		write_matrix_in_words(history, out);
		return;
	}
	block = name_width < 60 ? (terminal_page.width - INDENT - name_width) / 10 * 10 : 30;
	for (size_t first = 0; first < history->board_count; first += block) {
		write_matrix_block(history, first, MIN(first + block, history->board_count),
				   (int)name_width, out);
		fputc('\n', out);
	}
	layout_paragraph(
		out, COLOUR_FAINT, INDENT,
		". pass   F fail   E error   s skip   x xfail   u xpass   D board down   - not selected");
}

/* Writes and empties the grid under a heading, unless it has no rows but its own headings. */
static void write_section(struct grid *grid, const char *heading, size_t heading_cells, FILE *out)
{
	if (grid->count > heading_cells) {
		layout_heading(out, heading);
		grid_write(grid, out, INDENT);
	}
	grid_free(grid);
}

static void add_changes(struct grid *grid, const struct board *board)
{
	const struct comparison *changes = &board->changes;
	size_t first_cell = grid->count;

	for (size_t i = 0; i < changes->count; i++) {
		const struct change *change = &changes->changes[i];
		enum colour colour = change_is_regression(change->kind) ? COLOUR_RED : COLOUR_PLAIN;
		size_t alike = changes->tally[change->kind];
		AUTO_FREE char *words = NULL;

		if (change->kind == CHANGE_NONE || change->kind == CHANGE_STILL_FAILING)
			continue;
		/* The run that it is compared with is then from before it went down. */
		if (board->state == STATE_DOWN && !board->has_news)
			continue;
		/* The size of a known defect often differs from run to run. */
		if (change->kind == CHANGE_MOVED && change->new->status == STATUS_XFAIL)
			continue;
		grid_add(grid, COLOUR_PLAIN, "%s", grid->count == first_cell ? board->name : "");
		grid_add(grid, colour, "%s", change_name(change->kind));
		if (alike > MOST_NAMED &&
		    (change->kind == CHANGE_STOPPED || change->kind == CHANGE_STARTED)) {
			grid_add(grid, COLOUR_PLAIN, "%s and %zu more", change->name, alike - 1);
			i += alike - 1;
			continue;
		}
		if (!strcmp(change->name, BOARD_DOWN) && change->new) {
			grid_add(grid, COLOUR_PLAIN, "%s", change->new->reason);
			continue;
		}
		words = change_text(change);
		grid_add(grid, COLOUR_PLAIN, "%s: %s", change->name, words);
	}
	/* A new kernel every night is no news, unless something changed with it. */
	for (size_t i = 0; grid->count > first_cell && i < changes->differences.count; i++) {
		const struct difference *difference = &changes->differences.items[i];

		grid_headings(grid, "", NULL);
		grid_add(grid, COLOUR_FAINT, "%s", difference->key);
		grid_add(grid, COLOUR_FAINT, "%s -> %s", difference->old_words,
			 difference->new_words);
	}
}

static void write_changes(const struct history *history, FILE *out)
{
	struct grid grid = { .alignment = "lll" };
	bool compared = false;

	for (size_t i = 0; i < history->board_count; i++) {
		compared |= history->ranked[i]->changes.old != NULL;
		if (history->ranked[i]->state != STATE_OVERDUE)
			add_changes(&grid, history->ranked[i]);
	}
	if (!compared)
		return;
	layout_heading(out, "Changed since the run before");
	if (!grid.count)
		layout_paragraph(out, COLOUR_PLAIN, INDENT, "nothing");
	grid_write(&grid, out, INDENT);
}

static void add_trouble(struct grid *grid, const struct history *history, const struct board *board,
			const struct result *result, size_t others)
{
	AUTO_FREE char *since = onset_text(history, board, result->name);
	AUTO_FREE char *evidence = evidence_location(&board->latest, result);
	AUTO_FREE char *suspects = suspects_text(result->suspects);
	AUTO_TEXT struct text words = { 0 };

	if (!result->not_run.count)
		text_add(&words, "%s%s: ", result->name,
			 others ? show_text(" and %zu more", others).text : "");
	text_add(&words, "%s", result->reason);
	if (result->suspects)
		text_add(&words, "; suspects: %s", suspects);
	if (since)
		text_add(&words, "; since %s", since);
	if (result->not_expected)
		text_add(&words, "; %s", result->not_expected);
	if (evidence && result->status != STATUS_SKIP)
		text_add(&words, "; evidence: %s", evidence);
	grid_add(grid, COLOUR_PLAIN, "%s", board->name);
	grid_add(grid, status_colour(result->status), "%s", status_label(result->status));
	grid_add(grid, COLOUR_PLAIN, "%s", words.data);
}

/* A row for each cause of a failure or an error, or else of a skip that lost coverage. */
static void add_troubles(struct grid *grid, const struct history *history,
			 const struct board *board, bool of_lost)
{
	const struct results *latest = &board->latest;
	AUTO_FREE size_t *leads = causes_find(latest, NULL);
	AUTO_FREE size_t *counts = xcalloc(latest->count, sizeof(*counts));

	for (size_t i = 0; i < latest->count; i++)
		counts[leads[i]] +=
			of_lost ? board_lost_case(history, board, board->night_count - 1,
						  latest->items[i].name)
				: status_is_bad(latest->items[i].status);
	for (size_t i = 0; i < latest->count; i++)
		if (counts[i])
			add_trouble(grid, history, board, &latest->items[i], counts[i] - 1);
}

static void write_troubles(const struct history *history, bool of_lost, FILE *out)
{
	struct grid grid = { .alignment = "lll" };

	for (size_t i = 0; i < history->board_count; i++)
		add_troubles(&grid, history, history->ranked[i], of_lost);
	write_section(&grid, of_lost ? "Lost coverage" : "Failing now", 0, out);
}

static void write_flaky(const struct history *history, FILE *out)
{
	struct grid grid = { .alignment = "llrr" };

	grid_headings(&grid, "case", "board", "failed", "rate", NULL);
	for (size_t c = 0; c < history->cases.count; c++) {
		for (size_t i = 0; i < history->board_count; i++) {
			const struct case_history *track = &history->ranked[i]->tracks[c];

			if (!track->flaky)
				continue;
			grid_add(&grid, COLOUR_PLAIN, "%s", history->cases.items[c]);
			grid_add(&grid, COLOUR_PLAIN, "%s", history->ranked[i]->name);
			grid_add(&grid, COLOUR_PLAIN, "%ju of %ju", (uintmax_t)track->failures,
				 (uintmax_t)track->runs);
			grid_add(&grid, COLOUR_YELLOW, "%.1f%%",
				 100.0 * (double)track->failures / (double)track->runs);
		}
	}
	write_section(&grid, "Flaky cases", strlen(grid.alignment), out);
}

static double reach(const struct measurement *measurement)
{
	return fmax(fabs(measurement->low), fabs(measurement->high));
}

/* How far the interval reached from 0, night by night; each bar is the worst of its nights. */
static char *sparkline(const struct case_history *track, size_t night_count)
{
	static const char *const bars[] = { "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█" };
	size_t width = MIN(night_count, SPARK_WIDTH);
	double worst[SPARK_WIDTH], top = track->late.bound;
	struct text line = { 0 };

	for (size_t i = 0; i < SPARK_WIDTH; i++)
		worst[i] = -1;
	for (size_t i = 0; i < night_count; i++) {
		const struct measurement *measurement = &track->outcomes[i]->measurement;
		size_t bar = i * width / night_count;

		if (strcmp(measurement->unit, track->late.unit))
			continue;
		worst[bar] = fmax(worst[bar], reach(measurement));
		top = fmax(top, worst[bar]);
	}
	for (size_t i = 0; i < width; i++)
		text_add(&line, "%s",
			 worst[i] < 0 ? " " : bars[top > 0 ? lround(worst[i] / top * 7) : 0]);
	return text_take(&line);
}

static void add_trend(struct grid *grid, const char *name, const struct board *board, size_t c)
{
	const struct case_history *track = &board->tracks[c];
	AUTO_FREE char *spark = sparkline(track, board->night_count);
	AUTO_FREE char *words = trend_text(board, track);

	grid_add(grid, COLOUR_PLAIN, "%s", name);
	grid_add(grid, COLOUR_PLAIN, "%s", board->name);
	grid_add(grid, COLOUR_PLAIN, "%s", spark);
	grid_add(grid, track->trend == TREND_STEADY ? COLOUR_PLAIN : COLOUR_YELLOW, "%s", words);
}

static void write_trends(const struct history *history, FILE *out)
{
	struct grid grid = { .alignment = "llll" };

	for (size_t c = 0; c < history->cases.count; c++) {
		const char *name = history->cases.items[c];
		const struct board *furthest = NULL;

		for (size_t i = 0; i < history->board_count; i++) {
			const struct board *board = history->ranked[i];
			const struct case_history *track = &board->tracks[c];

			if (track->trend > TREND_STEADY) {
				add_trend(&grid, name, board, c);
				name = "";
			} else if (track->trend == TREND_STEADY &&
				   (!furthest ||
				    reach(&track->late) > reach(&furthest->tracks[c].late))) {
				furthest = board;
			}
		}
		if (furthest)
			add_trend(&grid, name, furthest, c);
	}
	write_section(&grid,
		      history->board_count > 1
			      ? "Trends: every board that moves, and the worst of the steady ones"
			      : "Trends",
		      0, out);
}

static void write_summary(const struct history *history, FILE *out)
{
	/* The last three are told only where there are any. */
	static const enum state order[] = { STATE_PASSED,	 STATE_FAILED,	STATE_ERROR,
					    STATE_UNCHECKED,	 STATE_OVERDUE, STATE_DOWN,
					    STATE_LOST_COVERAGE, STATE_RETIRED };
	size_t tally[STATE_COUNT], runs = 0;
	AUTO_TEXT struct text states = { 0 };
	enum colour colour = history->board_count ? board_colour(history->ranked[0]) : COLOUR_RED;

	history_tally(history, tally);
	for (size_t i = 0; i < ARRAY_SIZE(order); i++)
		if (tally[order[i]] || i < ARRAY_SIZE(order) - 3)
			text_add(&states, "%s%zu %s", i ? ", " : "", tally[order[i]],
				 state_words(order[i]));
	for (size_t i = 0; i < history->board_count; i++)
		runs += history->boards[i].night_count;
	layout_paragraph(out, history->warnings.count ? COLOUR_RED : colour, 0,
			 "%zu board%s, %s run%s; latest runs: %s", history->board_count,
			 plural(history->board_count), show_count((int64_t)runs).text, plural(runs),
			 states.data);
}

void table_write_history(const struct history *history, FILE *out)
{
	write_summary(history, out);
	if (verbosity == VERBOSITY_QUIET)
		return;
	fputc('\n', out);
	write_boards(history, out);
	write_changes(history, out);
	write_troubles(history, false, out);
	write_troubles(history, true, out);
	write_flaky(history, out);
	write_matrix(history, out);
	write_trends(history, out);
}
