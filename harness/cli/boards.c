// SPDX-License-Identifier: GPL-2.0
#include "cli/boards.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "api/case.h"
#include "base/files.h"
#include "base/pool.h"
#include "base/process.h"
#include "base/progress.h"
#include "cli/board_list.h"
#include "cli/options.h"
#include "cli/outputs.h"
#include "reports/history.h"
#include "run/journal.h"
#include "run/output_dir.h"

/* What a child `perfproof run` is for. */
struct board_run {
	const struct listed_board *board;
	const struct arguments *arguments;
	char *dir;
	struct error last; /* its last complaint */
	bool is_broken;
};

static int list_boards(const struct arguments *arguments, struct board_list *list,
		       struct error *error)
{
	if (flag_given(arguments, "bisect") || flag_given(arguments, "label"))
		return fail(error, "--%s takes one target",
			    flag_given(arguments, "bisect") ? "bisect" : "label");
	return board_list_from_flags(list, arguments, error);
}

static void job_arguments(const struct board_run *job, struct strlist *argv)
{
	const struct arguments *arguments = job->arguments;
	const struct listed_board *board = job->board;
	const struct strlist *globs = board->globs.count ? &board->globs : &arguments->operands;
	AUTO_FREE char *self = process_self();

	strlist_add_all(argv, self, "run", "--target", board->target, "--label", board->name, "-o",
			job->dir, NULL);
	/* The whole directory is ours, so what has no journal is only a note of a failed start. */
	strlist_add(argv, dir_holds(job->dir, JOURNAL_FILE) ? "--resume" : "--force");
	board_add_shared_flags(arguments, argv);
	strlist_extend(argv, &board->flags, 0);
	strlist_add(argv, "--");
	strlist_extend(argv, globs, 0);
}

static void pass_line_on(struct job *job, const char *line)
{
	struct board_run *run = job->context;

	if (verbosity != VERBOSITY_QUIET)
		progress("%s: %s", run->board->name, line);
	if (starts_with(line, "perfproof: "))
		error_format(&run->last, 0, "%s", line + strlen("perfproof: "));
}

/*
 * A board that is retired, or whose run could not begin, must not just vanish from the morning's
 * report. One that has a journal keeps what it ran.
 */
static void note_no_run(const struct board_run *job)
{
	AUTO_RESULTS struct results results = { 0 };
	struct result result;
	struct error error;

	if (dir_holds(job->dir, JOURNAL_FILE))
		return;
	results_init(&results, &job->arguments->line);
	json_object_set_new(results.run, "board", json_text(job->board->name));
	if (job->board->is_retired) {
		json_object_set_new(results.run, "retired", json_true());
		strlist_add(&results.warnings, "the board is retired");
	} else {
		result_init(&result, "setup", 0);
		result_error(&result, "%s", job->last.text);
		results_add(&results, &result);
	}
	results.dir = output_dir_claim(job->dir, true, false, &error);
	if (!results.dir || results_save(&results, &error))
		progress("%s: %s", job->board->name, error.text);
}

static void job_ended(struct job *job)
{
	struct board_run *run = job->context;

	if (!*run->last.text)
		error_format(&run->last, 0, "its run failed: %s", job->ending.text);
	run->is_broken = job->code == EXIT_BROKEN || job->code < 0;
	note_no_run(run);
}

static int summarise(const struct board_run *runs, size_t count, const struct outputs *outputs,
		     struct error *error)
{
	const struct history_source source = { .load = run_load, .is_stored = true };
	AUTO_STRLIST struct strlist dirs = { 0 };
	struct history history;
	int code;

	for (size_t i = 0; i < count; i++)
		strlist_add(&dirs, runs[i].dir);
	if (history_load(&history, &dirs, &source, error))
		return -1;
	/* All have just run, however long ago a resumed one began. */
	history_judge(&history, true);
	for (size_t b = 0; b < history.board_count; b++) {
		const struct board *board = &history.boards[b];

		for (size_t i = 0; i < count; i++)
			if (!strcmp(runs[i].board->name, board->name) && runs[i].is_broken &&
			    results_exit_code(&board->latest) != EXIT_BROKEN)
				strlist_addf(&history.warnings, "%s: %s", board->name,
					     runs[i].last.text);
	}
	code = outputs_write_history(outputs, &history, error);
	history_free(&history);
	return code;
}

static int run_jobs(const struct arguments *arguments, const struct board_list *list,
		    const char *dir, const struct outputs *outputs, struct error *error)
{
	const struct pool pool = { .at_once = list->count,
				   .line = pass_line_on,
				   .ended = job_ended };
	AUTO_FREE struct job *jobs = xcalloc(list->count, sizeof(*jobs));
	AUTO_FREE struct board_run *runs = xcalloc(list->count, sizeof(*runs));
	AUTO_STRLIST struct strlist dirs = { 0 };
	size_t count = 0;

	interrupts_catch();
	for (size_t i = 0; i < list->count; i++) {
		strlist_addf(&dirs, "%s/%s", dir, list->boards[i].name);
		runs[i] = (struct board_run){ &list->boards[i], arguments, .dir = dirs.items[i] };
		if (list->boards[i].is_retired) {
			note_no_run(&runs[i]);
		} else {
			jobs[count].context = &runs[i];
			job_arguments(&runs[i], &jobs[count++].argv);
		}
	}
	pool_run(&pool, jobs, count);
	if (verbosity != VERBOSITY_QUIET)
		progress("results and evidence: %s", dir);
	return summarise(runs, list->count, outputs, error);
}

/* A slip on the command line is refused before --force can clear anything. */
static char *claim(const struct arguments *arguments, struct error *error)
{
	struct options options;
	int status = options_parse(&options, arguments, error);
	char *dir = NULL;

	for (size_t i = 0; !status && i < options.globs.count; i++)
		status = case_glob_check(options.globs.items[i], error);
	for (size_t i = 0; !status && i < options.require.count; i++)
		status = case_glob_check(options.require.items[i], error);
	if (!status)
		dir = output_dir_claim(options.dir, options.force, options.resume, error);
	options_free(&options);
	return dir;
}

int run_boards(const struct arguments *arguments, struct error *error)
{
	AUTO_OUTPUTS struct outputs outputs = { 0 };
	struct board_list list = { 0 };
	AUTO_FREE char *dir = NULL;
	int code = -1;

	if (!outputs_parse(&outputs, arguments, error) && !list_boards(arguments, &list, error))
		dir = claim(arguments, error);
	if (dir)
		code = run_jobs(arguments, &list, dir, &outputs, error);
	board_list_free(&list);
	return code;
}
