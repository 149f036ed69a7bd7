// SPDX-License-Identifier: GPL-2.0
/* KTAP version 1, flat, as the kernel's Documentation/dev-tools/ktap.rst gives it. */
#include <string.h>

#include "reports/console.h"
#include "reports/format.h"
#include "reports/history.h"
#include "reports/names.h"
#include "reports/target.h"

static const char *directive(const struct result *result)
{
	switch (result->status) {
	case STATUS_SKIP:
		return "SKIP";
	case STATUS_XFAIL:
		return "XFAIL";
	case STATUS_ERROR:
		return result->timed_out ? "TIMEOUT" : "ERROR";
	default:
		return NULL;
	}
}

static void write_result(const struct results *results, size_t index, size_t number,
			 const char *name, FILE *out)
{
	const struct result *result = &results->items[index];
	const char *verdict = status_is_bad(result->status) ? "not ok" : "ok";
	const char *reason = result->reason ? result->reason : "";

	if (directive(result))
		console_line(out, "%s %zu %s # %s %.*s", verdict, number, name, directive(result),
			     (int)strcspn(reason, "\n"), reason);
	else
		console_line(out, "%s %zu %s", verdict, number, name);
	if (result->status == STATUS_XPASS)
		console_line(out, KTAP_XPASS);
	if (result->status != STATUS_SKIP || result->inconclusive || result->notes.count)
		console_explain(out, results, result);
}

static void write_plan(size_t count, FILE *out)
{
	console_line(out, KTAP_VERSION);
	console_line(out, "1..%zu", count);
}

/* Numbers them after those before, and puts the board, if there is one, in front of the names. */
static void write_results(const struct results *results, const char *board, size_t before,
			  FILE *out)
{
	AUTO_FREE char *prefix = board ? plain_name(board) : NULL;
	AUTO_STRLIST struct strlist names = { 0 };
	size_t tally[STATUS_COUNT];

	results_unique_names(results, &names);
	console_preamble(out, results);
	for (size_t i = 0; i < results->count; i++) {
		AUTO_FREE char *name = board ? xasprintf("%s.%s", prefix, names.items[i])
					     : xstrdup(names.items[i]);

		write_result(results, i, before + i + 1, name, out);
	}
	results_tally(results, tally);
	console_line(out, KTAP_TOTALS " pass:%zu fail:%zu xfail:%zu xpass:%zu skip:%zu error:%zu",
		     tally[STATUS_PASS], tally[STATUS_FAIL], tally[STATUS_XFAIL],
		     tally[STATUS_XPASS], tally[STATUS_SKIP], tally[STATUS_ERROR]);
}

static void write_ktap(const struct results *results, FILE *out)
{
	write_plan(results->count, out);
	write_results(results, NULL, 0, out);
}

static void write_boards(const struct history *history, FILE *out)
{
	size_t count = 0;

	for (size_t i = 0; i < history->board_count; i++)
		count += history->boards[i].latest.count;
	write_plan(count, out);
	for (size_t i = 0; i < history->warnings.count; i++)
		console_line(out, "# left out: %s", history->warnings.items[i]);
	count = 0;
	for (size_t i = 0; i < history->board_count; i++) {
		const struct board *board = &history->boards[i];

		console_line(out, "# board: %s%s", board->name,
			     board->state == STATE_OVERDUE ? " (overdue)" : "");
		if (board_last_night(board)->lost)
			console_line(out, "# lost coverage: %zu cases",
				     board_last_night(board)->lost);
		write_results(&board->latest, board->name, count, out);
		count += board->latest.count;
	}
	for (size_t i = 0; i < history->retired_count; i++)
		console_line(out, "# retired: %s", history->boards[history->board_count + i].name);
}

static void write_comparison(const struct comparison *comparison, FILE *out)
{
	AUTO_FREE char *injected = injected_text(comparison->old);

	write_plan(comparison->count, out);
	console_preamble(out, comparison->new);
	if (*injected)
		console_line(out, "# injected into the old run: %s", injected);
	for (size_t i = 0; i < comparison->count; i++) {
		const struct change *change = &comparison->changes[i];
		bool regression = change_is_regression(change->kind);
		bool judged = change->new &&status_is_verdict(change->new->status);
		AUTO_FREE char *words = change_text(change);

		console_line(out, "%s %zu %s%s", regression ? "not ok" : "ok", i + 1, change->name,
			     regression || judged ? "" : " # SKIP no verdict in either run");
		console_line(out, "# %s: %s", change_name(change->kind), words);
		if (regression && change->new)
			console_explain(out, comparison->new, change->new);
	}
}

FORMAT(ktap) = {
	.name = "ktap",
	.for_console = true,
	.write = write_ktap,
	.write_history = write_boards,
	.write_comparison = write_comparison,
};
