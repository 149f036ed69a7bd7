// SPDX-License-Identifier: GPL-2.0
/* The state of each board of a history, and whether its latest night is news. */
#include <stdlib.h>
#include <string.h>

#include "reports/history.h"
#include "reports/numbers.h"

/* Nights are 24 hours apart, and one night's runs start within a few. */
#define NIGHT_SPAN_S (INT64_C(18) * 3600)

static const struct {
	const char *name, *words;
} states[STATE_COUNT] = {
	[STATE_FAILED] = { "failed", "failed" },
	[STATE_DOWN] = { "down", "board down" },
	[STATE_ERROR] = { "error", "with errors" },
	[STATE_OVERDUE] = { "overdue", "overdue" },
	[STATE_UNCHECKED] = { "unchecked", "checked nothing" },
	[STATE_LOST_COVERAGE] = { "lost-coverage", "lost coverage" },
	[STATE_PASSED] = { "passed", "passed" },
	[STATE_RETIRED] = { "retired", "retired" },
};

const char *state_name(enum state state)
{
	return states[state].name;
}

const char *state_words(enum state state)
{
	return states[state].words;
}

const struct night *board_last_night(const struct board *board)
{
	return &board->nights[board->night_count - 1];
}

const struct outcome *board_last_outcome(const struct board *board, size_t case_index)
{
	return board->tracks[case_index].outcomes[board->night_count - 1];
}

size_t history_all_boards(const struct history *history)
{
	return history->board_count + history->retired_count;
}

const struct case_history *board_track(const struct history *history, const struct board *board,
				       const char *name)
{
	for (size_t c = 0; c < history->cases.count; c++)
		if (!strcmp(history->cases.items[c], name))
			return &board->tracks[c];
	return NULL;
}

bool board_lost_case(const struct history *history, const struct board *board, size_t night,
		     const char *name)
{
	const struct case_history *track = board_track(history, board, name);

	return track && track->outcomes[night]->is_lost;
}

bool night_has_verdict(const struct night *night)
{
	for (enum status status = 0; status < STATUS_COUNT; status++)
		if (night->tally[status] && status_is_verdict(status))
			return true;
	return false;
}

const char *night_kernel(const struct night *night)
{
	return json_get_text(night->setup, "kernel", "");
}

char *board_injected(const struct board *board)
{
	AUTO_TEXT struct text words = { 0 };

	for (size_t i = board->night_count; i--;)
		if (*board->nights[i].faults)
			text_add(&words, "%s%s in %s", words.length ? "; " : "",
				 board->nights[i].faults, board->nights[i].dir);
	return text_clean(text_get(&words), true);
}

char *transition_text(const struct board *board, struct transition transition)
{
	const struct night *before = &board->nights[transition.before];
	const struct night *after = &board->nights[transition.after];
	AUTO(differences_free) struct differences changed = { 0 };
	struct text words = { 0 };

	differences_find(&changed, before->setup, after->setup);
	text_add(&words, "%.10s, when ", after->started);
	for (size_t i = 0; i < changed.count; i++)
		text_add(&words, "%s%s changed from %s to %s", i ? "; " : "", changed.items[i].key,
			 changed.items[i].old_words, changed.items[i].new_words);
	if (!changed.count)
		text_add(&words, "kernel, firmware and perf were the same as on %.10s",
			 before->started);
	if (strcmp(before->faults, after->faults))
		text_add(&words, "; injected: %s", *after->faults ? after->faults : "nothing");
	return text_take_clean(&words);
}

char *onset_text(const struct history *history, const struct board *board, const char *name)
{
	const struct case_history *track = board_track(history, board, name);

	return track && track->onset.after ? transition_text(board, track->onset) : NULL;
}

char *trend_text(const struct board *board, const struct case_history *track)
{
	AUTO_FREE char *when = track->step.after ? transition_text(board, track->step) : NULL;

	if (track->trend == TREND_STEADY)
		return xasprintf("steady at %s", show_measurement(&track->late).text);
	return xasprintf("%s: %s -> %s%s%s", trend_name(track->trend),
			 show_measurement(&track->early).text, show_measurement(&track->late).text,
			 when ? " on " : "", when ?: "");
}

/* Passes, known failures and skips that cost no coverage are all the same to a reader. */
static int concern(const struct outcome *outcome)
{
	if (outcome->is_lost)
		return -1;
	if (!outcome->present ||
	    (!status_is_bad(outcome->status) && outcome->status != STATUS_XPASS))
		return -2;
	return (int)(outcome->status * (DIAGNOSIS_COUNT + 1) + outcome->diagnosis);
}

static bool last_night_is_news(const struct board *board, size_t case_count)
{
	size_t last = board->night_count - 1;

	if (!last || board->nights[last].state != board->nights[last - 1].state)
		return true;
	for (const struct case_history *at = board->tracks; at < board->tracks + case_count; at++)
		if (concern(at->outcomes[last]) != concern(at->outcomes[last - 1]) ||
		    (at->trend == TREND_STEP && at->step.after == last))
			return true;
	return false;
}

/* When the latest run before that time began, on any board in use. */
static int64_t newest_before(const struct history *history, int64_t limit_s)
{
	int64_t newest_s = INT64_MIN / 2;

	for (size_t b = 0; b < history->board_count; b++)
		for (size_t i = 0; i < history->boards[b].night_count; i++)
			if (history->boards[b].nights[i].started_s < limit_s)
				newest_s = MAX(newest_s, history->boards[b].nights[i].started_s);
	return newest_s;
}

static int worst_first(const void *a, const void *b)
{
	const struct board *const *left = a, *const *right = b;

	return COMPARE((*left)->state, (*right)->state) ?: COMPARE(*left, *right);
}

void history_judge(struct history *history, bool is_one_night)
{
	int64_t tonight_s = newest_before(history, INT64_MAX) - NIGHT_SPAN_S;
	int64_t last_night_s = newest_before(history, tonight_s) - NIGHT_SPAN_S;
	size_t count = history_all_boards(history);

	history->ranked = xreallocarray(history->ranked, count, sizeof(struct board *));
	for (size_t i = 0; i < count; i++) {
		struct board *board = &history->boards[i];

		history->ranked[i] = board;
		if (i >= history->board_count) {
			board->has_news = strcmp(board->retired, show_utc(tonight_s).text) > 0;
		} else if (!is_one_night && board_last_night(board)->started_s < tonight_s) {
			board->state = STATE_OVERDUE;
			board->has_news = board_last_night(board)->started_s >= last_night_s;
		} else {
			board->state = board_last_night(board)->state;
			board->has_news = last_night_is_news(board, history->cases.count);
		}
	}
	qsort(history->ranked, count, sizeof(struct board *), worst_first);
}

bool history_has_news(const struct history *history)
{
	for (size_t i = 0; i < history_all_boards(history); i++)
		if (history->boards[i].has_news)
			return true;
	return history->warnings.count;
}

void history_tally(const struct history *history, size_t tally[STATE_COUNT])
{
	memset(tally, 0, STATE_COUNT * sizeof(*tally));
	for (size_t i = 0; i < history_all_boards(history); i++)
		tally[history->boards[i].state]++;
}

enum exit_code history_exit_code(const struct history *history)
{
	bool broken = history->warnings.count, checked = false;

	for (size_t i = 0; i < history->board_count; i++) {
		enum exit_code code = results_exit_code(&history->boards[i].latest);

		if (code == EXIT_FAILED)
			return EXIT_FAILED;
		broken |= code == EXIT_BROKEN || history->boards[i].state == STATE_OVERDUE;
		checked |= code == EXIT_PASSED;
	}
	if (broken)
		return EXIT_BROKEN;
	return checked ? EXIT_PASSED : EXIT_NOTHING_CHECKED;
}
