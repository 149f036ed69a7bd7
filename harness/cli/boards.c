#include "cli/boards.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/files.h"
#include "base/process.h"
#include "cli/options.h"
#include "reports/format.h"
#include "reports/history.h"
#include "run/case.h"
#include "run/folder.h"
#include "runners/ssh/board_list.h"

/* A child `perfproof run`. */
struct job {
	const struct listed_board *board;
	char *folder;
	pid_t pid;
	int messages;	   /* its standard error, or -1 once that has closed */
	struct text line;  /* not yet ended */
	struct error last; /* its last complaint */
	int code;
};

static const struct flag *run_flags(void)
{
	size_t i = 0;

	while (strcmp(command_at(i)->name, "run"))
		i++;
	return command_at(i)->flags;
}

static int list_boards(const struct arguments *arguments, struct board_list *list,
		       struct error *error)
{
	for (size_t i = 0; i < arguments->flag_count; i++) {
		const struct given_flag *flag = &arguments->flags[i];

		if (!strcmp(flag->name, "bisect") || !strcmp(flag->name, "label"))
			return fail(error, "--%s takes one target", flag->name);
		if (!strcmp(flag->name, "target") && board_list_add(list, flag->value, error))
			return -1;
		if (!strcmp(flag->name, "boards") &&
		    board_list_read(list, flag->value, run_flags(), error))
			return -1;
	}
	return 0;
}

static bool has_file(const struct job *job, const char *name)
{
	char *path = xasprintf("%s/%s", job->folder, name);
	bool exists = file_exists(path);

	free(path);
	return exists;
}

static void job_arguments(const struct job *job, const struct arguments *arguments,
			  struct strlist *argv)
{
	const struct listed_board *board = job->board;
	const struct strlist *globs = board->globs.count ? &board->globs : &arguments->operands;
	char *self = process_self();

	strlist_add_all(argv, self, "run", "--target", board->target, "--label", board->name, "-o",
			job->folder, NULL);
	/* The whole folder is ours, so what has no journal is only a note of a failed start. */
	strlist_add(argv, has_file(job, JOURNAL_FILE) ? "--resume" : "--force");
	for (size_t i = 0; i < arguments->flag_count; i++) {
		const struct given_flag *flag = &arguments->flags[i];

		if (!flag_is_for_whole_lab(flag->name))
			strlist_addf(argv, "--%s%s%s", flag->name, *flag->value ? "=" : "",
				     flag->value);
	}
	for (size_t i = 0; i < board->flags.count; i++)
		strlist_add(argv, board->flags.items[i]);
	strlist_add(argv, "--");
	for (size_t i = 0; i < globs->count; i++)
		strlist_add(argv, globs->items[i]);
	free(self);
}

static void job_start(struct job *job, const struct arguments *arguments)
{
	struct strlist argv = { 0 };
	int ends[2];

	job->messages = -1;
	job->code = EXIT_BROKEN;
	if (pipe2(ends, O_CLOEXEC)) {
		job->pid = fail_errno(&job->last, "cannot start its run");
		return;
	}
	job_arguments(job, arguments, &argv);
	job->pid = process_start(&argv, (struct child_io){ .err = ends[1] }, &job->last);
	job->messages = ends[0];
	close(ends[1]);
	strlist_free(&argv);
}

static void pass_line_on(struct job *job)
{
	const char *line = text_get(&job->line);

	progress("%s: %s", job->board->name, line);
	if (starts_with(line, "perfproof: "))
		error_format(&job->last, 0, "%s", line + strlen("perfproof: "));
	text_free(&job->line);
}

static void job_read(struct job *job)
{
	char block[4096];
	ssize_t got = TEMP_FAILURE_RETRY(read(job->messages, block, sizeof(block)));

	for (ssize_t i = 0; i < got; i++) {
		if (block[i] == '\n')
			pass_line_on(job);
		else
			text_add(&job->line, "%c", block[i]);
	}
	if (got > 0)
		return;
	if (job->line.length)
		pass_line_on(job);
	close(job->messages);
	job->messages = -1;
}

/* After an interrupt each child is asked to stop, and still has the time to save its results. */
static void relay_messages(struct job *jobs, size_t count)
{
	struct pollfd *watched = xcalloc(count, sizeof(*watched));
	bool stopping = false;

	for (;;) {
		bool any = false, stop = interrupted() && !stopping;

		for (size_t i = 0; i < count; i++) {
			watched[i] = (struct pollfd){ .fd = jobs[i].messages, .events = POLLIN };
			any |= jobs[i].messages >= 0;
			if (stop && jobs[i].pid > 0)
				kill(jobs[i].pid, SIGTERM);
		}
		stopping |= stop;
		if (!any)
			break;
		poll(watched, count, 1000);
		for (size_t i = 0; i < count; i++)
			if (watched[i].revents)
				job_read(&jobs[i]);
	}
	free(watched);
}

/* A board whose run could not begin must not vanish from the morning's report. */
static int note_failed_start(const struct job *job, const struct arguments *arguments,
			     struct error *error)
{
	struct results results;
	struct result result;
	int status;

	results_init(&results, &arguments->line);
	json_object_set_new(results.run, "board", json_text(job->board->name));
	result_init(&result, "setup", 0);
	result_error(&result, "%s", job->last.text);
	results_add(&results, &result);
	results.folder = folder_claim(job->folder, true, false, error);
	status = results.folder ? results_save(&results, error) : -1;
	results_free(&results);
	return status;
}

static void job_finish(struct job *job, const struct arguments *arguments)
{
	struct error error;
	int status;

	if (job->pid > 0 && TEMP_FAILURE_RETRY(waitpid(job->pid, &status, 0)) > 0) {
		char *ending = process_describe(status);

		if (WIFEXITED(status))
			job->code = WEXITSTATUS(status);
		if (!*job->last.text)
			error_format(&job->last, 0, "its run %s", ending);
		free(ending);
	}
	if (!has_file(job, JOURNAL_FILE) && note_failed_start(job, arguments, &error))
		progress("%s: %s", job->board->name, error.text);
}

static int summarise(const struct job *jobs, size_t count, const struct format *format,
		     struct error *error)
{
	struct strlist folders = { 0 };
	struct history history;
	int code;

	for (size_t i = 0; i < count; i++)
		strlist_add(&folders, jobs[i].folder);
	code = history_load(&history, &folders, error);
	strlist_free(&folders);
	if (code)
		return -1;
	for (size_t b = 0; b < history.board_count; b++) {
		struct board *board = &history.boards[b];

		/* All have just run, however long ago a resumed one began. */
		board->overdue = false;
		for (size_t i = 0; i < count; i++)
			if (!strcmp(jobs[i].board->name, board->name) &&
			    jobs[i].code == EXIT_BROKEN &&
			    results_exit_code(&board->latest) != EXIT_BROKEN)
				strlist_addf(&history.warnings, "%s: %s", board->name,
					     jobs[i].last.text);
	}
	code = format_print_history(format, &history, error) ? -1
							     : (int)history_exit_code(&history);
	history_free(&history);
	return code;
}

static int run_jobs(const struct arguments *arguments, const struct board_list *list,
		    const char *folder, const struct format *format, struct error *error)
{
	struct job *jobs = xcalloc(list->count, sizeof(*jobs));
	int code;

	interrupts_catch();
	for (size_t i = 0; i < list->count; i++) {
		jobs[i].board = &list->boards[i];
		jobs[i].folder = xasprintf("%s/%s", folder, list->boards[i].name);
		job_start(&jobs[i], arguments);
	}
	relay_messages(jobs, list->count);
	for (size_t i = 0; i < list->count; i++)
		job_finish(&jobs[i], arguments);
	progress("results and evidence: %s", folder);
	code = summarise(jobs, list->count, format, error);
	for (size_t i = 0; i < list->count; i++)
		free(jobs[i].folder);
	free(jobs);
	return code;
}

/* A slip on the command line is refused before --force can clear anything. */
static char *claim(const struct arguments *arguments, struct error *error)
{
	struct options options;
	int status = options_parse(&options, arguments, error);
	char *folder = NULL;

	for (size_t i = 0; !status && i < options.globs.count; i++)
		status = case_glob_check(options.globs.items[i], error);
	for (size_t i = 0; !status && i < options.require.count; i++)
		status = case_glob_check(options.require.items[i], error);
	if (!status)
		folder = folder_claim(options.folder, options.force, options.resume, error);
	options_free(&options);
	return folder;
}

int run_boards(const struct arguments *arguments, struct error *error)
{
	const struct format *format = format_find(flag_value(arguments, "format"), error);
	struct board_list list = { 0 };
	char *folder = NULL;
	int code = -1;

	if (format && !list_boards(arguments, &list, error))
		folder = claim(arguments, error);
	if (folder)
		code = run_jobs(arguments, &list, folder, format, error);
	board_list_free(&list);
	free(folder);
	return code;
}
