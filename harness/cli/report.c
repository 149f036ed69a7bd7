// SPDX-License-Identifier: GPL-2.0
/* perfproof report: stored results in any format, for one run or for a lab's history. */
#include "cli/report.h"

#include <stdlib.h>
#include <string.h>

#include "base/files.h"
#include "cli/board_list.h"
#include "cli/options.h"
#include "cli/outputs.h"
#include "reports/ktap_log.h"
#include "reports/names.h"
#include "run/expect.h"
#include "run/journal.h"

/* What the flags change in each stored run. */
struct amendments {
	const char *label;
	struct expectations *common; /* or NULL */
	struct board_list list;
	struct expectations **of_board; /* one for each of the list */
};

static void amendments_free(struct amendments *amendments)
{
	for (size_t i = 0; amendments->of_board && i < amendments->list.count; i++)
		expectations_free(amendments->of_board[i]);
	free(amendments->of_board);
	expectations_free(amendments->common);
	board_list_free(&amendments->list);
}

/* As in a run, a board has the files of the command line, and then its own. */
static struct expectations *expectations_of(const struct listed_board *board,
					    const struct strlist *common, struct error *error)
{
	AUTO_STRLIST struct strlist paths = { 0 };

	strlist_extend(&paths, common, 0);
	for (size_t i = 0; i < board->flags.count; i++)
		if (starts_with(board->flags.items[i], "--expect="))
			strlist_add(&paths, board->flags.items[i] + strlen("--expect="));
	return expectations_load(&paths, error);
}

static int amendments_parse(struct amendments *amendments, struct strlist *retired,
			    const struct arguments *arguments, struct error *error)
{
	struct board_list *list = &amendments->list;
	AUTO_STRLIST struct strlist paths = { 0 };

	amendments->label = flag_value(arguments, "label");
	flag_values(arguments, "expect", &paths);
	if ((paths.count && !(amendments->common = expectations_load(&paths, error))) ||
	    board_list_from_flags(list, arguments, error))
		return -1;
	amendments->of_board = xcalloc(list->count, sizeof(struct expectations *));
	for (size_t i = 0; i < list->count; i++) {
		if (list->boards[i].is_retired)
			strlist_add(retired, list->boards[i].name);
		else if (!(amendments->of_board[i] =
				   expectations_of(&list->boards[i], &paths, error)))
			return -1;
	}
	return 0;
}

static void amend(const void *context, struct results *results)
{
	const struct amendments *amendments = context;
	const struct expectations *set = amendments->common;
	AUTO_FREE char *board = NULL;

	if (amendments->label)
		json_object_set_new(results->run, "board", json_text(amendments->label));
	board = results_board(results);
	for (size_t i = 0; i < amendments->list.count; i++)
		if (!strcmp(amendments->list.boards[i].name, board))
			set = amendments->of_board[i] ?: set;
	for (size_t i = 0; set && i < results->count; i++)
		expectations_apply(set, results->target, &results->items[i]);
	/* A skimmed run has no directory, and is never written out. */
	if (set && results->dir)
		json_object_set_new(results->run, "expectations", expectations_to_json(set, NULL));
}

static int load_run_or_log(struct results *results, const char *path, struct error *error)
{
	return is_dir(path) ? run_load(results, path, error) : ktap_log_load(results, path, error);
}

static int report_run(const struct outputs *outputs, const char *dir,
		      const struct history_source *source, struct error *error)
{
	AUTO_RESULTS struct results results = { 0 };

	if (!history_read_run(source, &results, dir, error))
		return outputs_write(outputs, &results, results_exit_code(&results), error);
	if (is_dir(dir))
		return -1;
	return fail(
		error,
		"%s (for a bundle use `perfproof replay`, and for a perf.data `perfproof analyze`)",
		error->text);
}

static int report_history(const struct outputs *outputs, const struct strlist *dirs,
			  const struct history_source *source, struct error *error)
{
	struct history history;
	int code;

	if (history_load(&history, dirs, source, error))
		return -1;
	for (size_t i = 0; i < history.warnings.count; i++)
		progress("warning: %s", history.warnings.items[i]);
	code = outputs_write_history(outputs, &history, error);
	history_free(&history);
	return code;
}

int report_dirs(const struct arguments *arguments, const struct history_source *source,
		struct error *error)
{
	const struct strlist *operands = &arguments->operands;
	AUTO_OUTPUTS struct outputs outputs = { 0 };
	AUTO_STRLIST struct strlist dirs = { 0 };

	if (outputs_parse(&outputs, arguments, error))
		return -1;
	for (size_t i = 0; i < operands->count; i++) {
		if (!history_find(operands->items[i], &dirs, error))
			continue;
		if (operands->count == 1)
			return -1;
		/* Among many, it is shown as left out, and costs only its own results. */
		strlist_add(&dirs, operands->items[i]);
	}
	if (dirs.count == 1 && !flag_given(arguments, "history") && !outputs.only_news)
		return report_run(&outputs, dirs.items[0], source, error);
	return report_history(&outputs, &dirs, source, error);
}

static int report(const struct arguments *arguments, struct error *error)
{
	AUTO(amendments_free) struct amendments amendments = { 0 };
	AUTO_STRLIST struct strlist retired = { 0 };

	if (amendments_parse(&amendments, &retired, arguments, error))
		return -1;
	return report_dirs(
		arguments,
		&(struct history_source){ load_run_or_log, true, amend, &amendments, retired },
		error);
}

static const struct flag flags[] = {
	FORMAT_FLAGS,
	{ "history", NULL, "use the form for many runs, even if there is only one", 0 },
	{ "if-changed", NULL, "the same, but print nothing unless the latest night brought news",
	  0 },
	{ "expect", "FILE",
	  "judge the runs by these known failures (\"default\": the built-in set)", 0 },
	{ "boards", "FILE", "judge each board by the known failures that this list gives it", 0 },
	{ "label", "NAME", "the board's name, in place of the stored one or the log's own", 0 },
	{ 0 },
};

COMMAND(report) = {
	.name = "report",
	.operands = "DIR|LOG...",
	.min_operands = 1,
	.max_operands = SIZE_MAX,
	.summary =
		"show a stored run or a console's log; or, for many, the boards and their trends",
	.flags = flags,
	.examples = "perfproof report out/2026-12-25T030000 --format junit\n"
		    "perfproof report out/tonight --expect known.txt --expect default\n"
		    "perfproof report out --if-changed --format table --report html=lab.html\n"
		    "perfproof report serial.log --label juno",
	.run = report,
};
