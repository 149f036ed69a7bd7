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

static json_t *comparison_to_json(const struct comparison *comparison)
{
	json_t *changes = json_array(), *differences = json_object();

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
	for (size_t i = 0; i < comparison->difference_count; i++)
		json_object_set_new(differences, comparison->differences[i].key,
				    json_pack("[ss]", comparison->differences[i].old,
					      comparison->differences[i].new));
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

static json_t *track_to_json(const struct case_history *track, const struct outcome *latest)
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
	return object;
}

static json_t *night_to_json(const struct night *night)
{
	json_t *tally = json_object();

	for (enum status status = 0; status < STATUS_COUNT; status++)
		if (night->tally[status])
			json_object_set_new(tally, status_name(status),
					    json_integer((json_int_t)night->tally[status]));
	return json_pack("{so ss ss so ss*}", "folder", json_text(night->dir), "started",
			 night->started, "kernel", night->kernel, "tally", tally, "injected",
			 *night->faults ? night->faults : NULL);
}

static json_t *board_to_json(const struct board *board, const struct strlist *names)
{
	json_t *nights = json_array(), *cases = json_object();

	for (size_t i = 0; i < board->night_count; i++)
		json_array_append_new(nights, night_to_json(&board->nights[i]));
	for (size_t c = 0; c < names->count; c++) {
		const struct case_history *track = &board->tracks[c];
		const struct outcome *latest = &track->outcomes[board->night_count - 1];

		if (track->runs || latest->present)
			json_object_set_new(cases, names->items[c], track_to_json(track, latest));
	}
	return json_pack("{ss sb so so so? so}", "name", board->name, "overdue", board->overdue,
			 "runs", nights, "cases", cases, "comparison",
			 board->changes.old ? comparison_to_json(&board->changes) : NULL, "latest",
			 results_to_json(&board->latest));
}

static void write_history(const struct history *history, FILE *out)
{
	json_t *boards = json_array();

	for (size_t i = 0; i < history->board_count; i++)
		json_array_append_new(boards, board_to_json(&history->boards[i], &history->cases));
	format_put_json(json_pack("{si so so}", "format", RESULTS_FORMAT, "boards", boards,
				  "warnings", strlist_to_json(&history->warnings)),
			out);
}

FORMAT(json) = {
	.name = "json",
	.write = write_json,
	.write_history = write_history,
	.write_comparison = write_comparison,
};
