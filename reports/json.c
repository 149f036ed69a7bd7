// SPDX-License-Identifier: GPL-2.0
/* JSON: a run as in results.json; a comparison and a history as README.md describes them. */
#include "base/progress.h"
#include "reports/failure.h"
#include "reports/format.h"
#include "reports/history.h"

static void write_json(const struct results *results, FILE *out)
{
	json_t *document = results_to_json(results);

	for (size_t i = 0; verbosity == VERBOSITY_FULL && i < results->count; i++) {
		AUTO_STRLIST struct strlist lines = { 0 };

		bad_samples_explain(&results->items[i], &lines);
		if (lines.count)
			json_object_set_new(json_array_get(json_object_get(document, "results"), i),
					    "bad_samples", strlist_to_json(&lines));
	}
	format_put_json(document, out);
}

static json_t *side_to_json(const struct results *results)
{
	return json_pack("{so sO sO}", "folder", json_text(results->dir ? results->dir : ""), "run",
			 results->run, "target", results->target);
}

static json_t *differences_to_json(const struct differences *found)
{
	json_t *object = json_object();

	for (const struct difference *at = found->items; at < found->items + found->count; at++)
		json_object_set_new(object, at->key, json_pack("[ss]", at->old, at->new));
	return object;
}

static json_t *comparison_to_json(const struct comparison *comparison)
{
	json_t *changes = json_array(),
	       *differences = differences_to_json(&comparison->differences);

	for (size_t i = 0; i < comparison->count; i++) {
		const struct change *change = &comparison->changes[i];

		if (change->kind == CHANGE_NONE)
			continue;
		json_array_append_new(
			changes, json_pack("{ss ss sb so? so?}", "name", change->name, "change",
					   change_name(change->kind), "regression",
					   change_is_regression(change->kind), "old",
					   change->old ? result_to_json(change->old) : NULL, "new",
					   change->new ? result_to_json(change->new) : NULL));
	}
	return json_pack("{si so so so sI sI so}", "format", RESULTS_FORMAT, "old",
			 side_to_json(comparison->old), "new", side_to_json(comparison->new),
			 "differences", differences, "regressions",
			 (json_int_t)comparison_regressions(comparison), "unchanged",
			 (json_int_t)comparison->tally[CHANGE_NONE], "changes", changes);
}

static void write_comparison(const struct comparison *comparison, FILE *out)
{
	format_put_json(comparison_to_json(comparison), out);
}

static json_t *transition_to_json(const struct board *board, struct transition transition)
{
	const struct night *after = &board->nights[transition.after];
	AUTO(differences_free) struct differences found = { 0 };

	differences_find(&found, board->nights[transition.before].setup, after->setup);
	return json_pack("{so ss so}", "folder", json_text(after->dir), "started", after->started,
			 "differences", differences_to_json(&found));
}

static json_t *track_to_json(const struct board *board, const struct case_history *track,
			     const struct outcome *latest)
{
	json_t *object = json_pack("{ss? sI sI sb}", "status",
				   latest->present ? status_name(latest->status) : NULL, "runs",
				   (json_int_t)track->runs, "failures", (json_int_t)track->failures,
				   "flaky", track->flaky);

	if (*track->late.unit)
		json_object_set_new(
			object, "trend",
			json_pack("{ss so s[ff] s[ff]}", "direction", trend_name(track->trend),
				  "unit", json_text(track->late.unit), "early", track->early.low,
				  track->early.high, "late", track->late.low, track->late.high));
	if (track->step.after)
		json_object_set_new(object, "step", transition_to_json(board, track->step));
	if (track->onset.after)
		json_object_set_new(object, "failing_since",
				    transition_to_json(board, track->onset));
	if (latest->is_lost)
		json_object_set_new(object, "lost", json_true());
	return object;
}

static json_t *night_to_json(const struct night *night)
{
	json_t *tally = json_object();

	for (enum status status = 0; status < STATUS_COUNT; status++)
		if (night->tally[status])
			json_object_set_new(tally, status_name(status),
					    json_integer((json_int_t)night->tally[status]));
	return json_pack("{so ss so ss so ss*}", "folder", json_text(night->dir), "started",
			 night->started, "kernel", json_text(night_kernel(night)), "state",
			 state_name(night->state), "tally", tally, "injected",
			 *night->faults ? night->faults : NULL);
}

static json_t *nights_to_json(const struct board *board)
{
	json_t *nights = json_array();

	for (size_t i = 0; i < board->night_count; i++)
		json_array_append_new(nights, night_to_json(&board->nights[i]));
	return nights;
}

static json_t *board_to_json(const struct board *board, const struct strlist *names)
{
	json_t *cases = json_object();

	for (size_t c = 0; c < names->count; c++) {
		const struct case_history *track = &board->tracks[c];
		const struct outcome *latest = board_last_outcome(board, c);

		if (track->runs || latest->present)
			json_object_set_new(cases, names->items[c],
					    track_to_json(board, track, latest));
	}
	return json_pack("{ss ss sb sb so so so? so}", "name", board->name, "state",
			 state_name(board->state), "changed", board->has_news, "overdue",
			 board->state == STATE_OVERDUE, "runs", nights_to_json(board), "cases",
			 cases, "comparison",
			 board->changes.old ? comparison_to_json(&board->changes) : NULL, "latest",
			 results_to_json(&board->latest));
}

static void write_history(const struct history *history, FILE *out)
{
	json_t *boards = json_array(), *retired = json_array();

	for (size_t i = 0; i < history->board_count; i++)
		json_array_append_new(boards, board_to_json(&history->boards[i], &history->cases));
	for (size_t i = 0; i < history->retired_count; i++) {
		const struct board *board = &history->boards[history->board_count + i];

		json_array_append_new(retired,
				      json_pack("{ss ss* so}", "name", board->name, "since",
						*board->retired ? board->retired : NULL, "runs",
						nights_to_json(board)));
	}
	format_put_json(json_pack("{si so so so}", "format", RESULTS_FORMAT, "boards", boards,
				  "retired", retired, "warnings",
				  strlist_to_json(&history->warnings)),
			out);
}

FORMAT(json) = {
	.name = "json",
	.write = write_json,
	.write_history = write_history,
	.write_comparison = write_comparison,
};
