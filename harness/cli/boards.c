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
#include "cli/board_list.h"
#include "cli/options.h"
#include "reports/format.h"
#include "reports/history.h"
#include "run/journal.h"
#include "run/output_dir.h"

/* What a child `perfproof run` is for. */
struct board_run {
	const struct listed_board *board;
	const struct arguments *arguments;
	char *dir;
	struct error last; /* its last complaint */
};

static int list_boards(const struct arguments *arguments, struct board_list *list,
		       struct error *error)
{
	const struct command *run = registry_find(&commands, "run", error);

	for (size_t i = 0; i < arguments->flag_count; i++) {
		const struct given_flag *flag = &arguments->flags[i];

		if (!strcmp(flag->name, "bisect") || !strcmp(flag->name, "label"))
			return fail(error, "--%s takes one target", flag->name);
		if (!strcmp(flag->name, "target") && board_list_add(list, flag->value, error))
			return -1;
		if (!strcmp(flag->name, "boards") &&
		    board_list_read(list, flag->value, run->flags, error))
			return -1;
	}
	return 0;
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
	for (size_t i = 0; i < arguments->flag_count; i++) {
		const struct given_flag *flag = &arguments->flags[i];

		if (!flag_is_for_whole_lab(flag->name))
			strlist_addf(argv, "--%s%s%s", flag->name, *flag->value ? "=" : "",
				     flag->value);
	}
	strlist_extend(argv, &board->flags, 0);
	strlist_add(argv, "--");
	strlist_extend(argv, globs, 0);
}

static void pass_line_on(struct job *job, const char *line)
{
	struct board_run *run = job->context;

	progress("%s: %s", run->board->name, line);
	if (starts_with(line, "perfproof: "))
		error_format(&run->last, 0, "%s", line + strlen("perfproof: "));
}

/* A board whose run could not begin must not vanish from the morning's report. */
static int note_failed_start(const struct board_run *job, const struct arguments *arguments,
			     struct error *error)
{
	AUTO_RESULTS struct results results = { 0 };
	struct result result;
	int status;

	results_init(&results, &arguments->line);
	json_object_set_new(results.run, "board", json_text(job->board->name));
	result_init(&result, "setup", 0);
	result_error(&result, "%s", job->last.text);
	results_add(&results, &result);
	results.dir = output_dir_claim(job->dir, true, false, error);
	status = results.dir ? results_save(&results, error) : -1;
	return status;
}

static void job_ended(struct job *job)
{
	struct board_run *run = job->context;
	struct error error;

	if (!*run->last.text)
		error_format(&run->last, 0, "its run failed: %s", job->ending.text);
	if (!dir_holds(run->dir, JOURNAL_FILE) && note_failed_start(run, run->arguments, &error))
		progress("%s: %s", run->board->name, error.text);
}

static int summarise(const struct job *jobs, const struct board_run *runs, size_t count,
		     const struct format *format, struct error *error)
{
	AUTO_STRLIST struct strlist dirs = { 0 };
	struct history history;
	int code;

	for (size_t i = 0; i < count; i++)
		strlist_add(&dirs, runs[i].dir);
	if (history_load(&history, &dirs, run_load, 1, error))
		return -1;
	for (size_t b = 0; b < history.board_count; b++) {
		struct board *board = &history.boards[b];

		/* All have just run, however long ago a resumed one began. */
		board->overdue = false;
		for (size_t i = 0; i < count; i++)
			if (!strcmp(runs[i].board->name, board->name) &&
			    (jobs[i].code == EXIT_BROKEN || jobs[i].code < 0) &&
			    results_exit_code(&board->latest) != EXIT_BROKEN)
				strlist_addf(&history.warnings, "%s: %s", board->name,
					     runs[i].last.text);
	}
	code = format_print_history(format, &history, error) ? -1
							     : (int)history_exit_code(&history);
	history_free(&history);
	return code;
}

static int run_jobs(const struct arguments *arguments, const struct board_list *list,
		    const char *dir, const struct format *format, struct error *error)
{
	const struct pool pool = { .at_once = list->count,
				   .line = pass_line_on,
				   .ended = job_ended };
	AUTO_FREE struct job *jobs = xcalloc(list->count, sizeof(*jobs));
	AUTO_FREE struct board_run *runs = xcalloc(list->count, sizeof(*runs));
	AUTO_STRLIST struct strlist dirs = { 0 };

	interrupts_catch();
	for (size_t i = 0; i < list->count; i++) {
		strlist_addf(&dirs, "%s/%s", dir, list->boards[i].name);
		runs[i] = (struct board_run){ &list->boards[i], arguments, dirs.items[i], { "" } };
		jobs[i].context = &runs[i];
		job_arguments(&runs[i], &jobs[i].argv);
	}
	pool_run(&pool, jobs, list->count);
	progress("results and evidence: %s", dir);
	return summarise(jobs, runs, list->count, format, error);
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
	const struct format *format = format_find(flag_value(arguments, "format"), error);
	struct board_list list = { 0 };
	AUTO_FREE char *dir = NULL;
	int code = -1;

	if (format && !list_boards(arguments, &list, error))
		dir = claim(arguments, error);
	if (dir)
		code = run_jobs(arguments, &list, dir, format, error);
	board_list_free(&list);
	return code;
}
