// SPDX-License-Identifier: GPL-2.0
#include "cli/doctor_boards.h"

#include <string.h>

#include "base/pool.h"
#include "base/process.h"
#include "cli/board_list.h"
#include "reports/layout.h"

#define INDENT 2

/* What a child `perfproof doctor` said of one board. */
struct examination {
	const struct listed_board *board;
	struct strlist lines;
	int code;
};

/* Most settings of a board, such as its expectations, concern only its runs. */
static bool doctor_takes(const char *word)
{
	const struct command *doctor = registry_find(&commands, "doctor", NULL);
	const char *name = word + strlen("--");

	for (const struct flag *flag = doctor->flags; flag->name; flag++)
		if (strlen(flag->name) == strcspn(name, "=") && starts_with(name, flag->name))
			return true;
	return false;
}

static void job_arguments(const struct listed_board *board, const struct arguments *arguments,
			  struct strlist *argv)
{
	AUTO_FREE char *self = process_self();

	strlist_add_all(argv, self, "doctor", "--target", board->target, NULL);
	board_add_shared_flags(arguments, argv);
	for (size_t i = 0; i < board->flags.count; i++)
		if (doctor_takes(board->flags.items[i]))
			strlist_add(argv, board->flags.items[i]);
}

static void keep_line(struct job *job, const char *line)
{
	strlist_add(&((struct examination *)job->context)->lines, line);
}

static void job_ended(struct job *job)
{
	struct examination *examination = job->context;

	examination->code = job->code;
	if (job->code < 0)
		strlist_add(&examination->lines, job->ending.text);
}

/* Its last line says how many cases can run, or why it could not tell. */
static void add_summary(struct grid *grid, const struct examination *examination)
{
	const struct strlist *lines = &examination->lines;
	const char *last = lines->count ? lines->items[lines->count - 1] : "it said nothing";
	AUTO_TEXT struct text lacks = { 0 };

	for (size_t i = 0; i < lines->count; i++) {
		char need[32];

		if (starts_with(lines->items[i], "no ") &&
		    sscanf(lines->items[i], "no %31s", need) == 1)
			text_add(&lacks, "%s%s", lacks.length ? ", " : " It lacks: ", need);
	}
	grid_add(grid, COLOUR_PLAIN, "%s", examination->board->name);
	if (examination->board->is_retired)
		grid_add(grid, COLOUR_FAINT, "retired");
	else
		grid_add(grid, examination->code == EXIT_PASSED ? COLOUR_PLAIN : COLOUR_RED, "%s%s",
			 last + (starts_with(last, "perfproof: ") ? strlen("perfproof: ") : 0),
			 text_get(&lacks));
}

/* Gives the worst exit code, and frees the lines. */
static int write_all_boards(struct examination *examinations, size_t count)
{
	struct grid grid = { .alignment = "ll" };
	int code = EXIT_PASSED;

	for (struct examination *at = examinations; at < examinations + count; at++) {
		if (at->lines.count)
			layout_heading(stdout, at->board->name);
		for (size_t i = 0; i < at->lines.count; i++)
			layout_line(stdout, *at->lines.items[i] ? INDENT : 0, "%s",
				    at->lines.items[i]);
		add_summary(&grid, at);
		if (at->code != EXIT_PASSED && code != EXIT_BROKEN)
			code = at->code == EXIT_NOTHING_CHECKED ? EXIT_NOTHING_CHECKED
								: EXIT_BROKEN;
		strlist_free(&at->lines);
	}
	layout_heading(stdout, "Boards");
	grid_write(&grid, stdout, INDENT);
	return code;
}

int doctor_boards(const struct arguments *arguments, struct error *error)
{
	AUTO(board_list_free) struct board_list list = { 0 };
	AUTO_FREE struct examination *examinations = NULL;
	AUTO_FREE struct job *jobs = NULL;
	size_t count = 0;

	if (board_list_from_flags(&list, arguments, error))
		return -1;
	examinations = xcalloc(list.count, sizeof(*examinations));
	jobs = xcalloc(list.count, sizeof(*jobs));
	for (size_t i = 0; i < list.count; i++) {
		examinations[i].board = &list.boards[i];
		if (list.boards[i].is_retired)
			continue;
		jobs[count].context = &examinations[i];
		job_arguments(&list.boards[i], arguments, &jobs[count++].argv);
	}
	interrupts_catch();
	pool_run(&(struct pool){ count, true, keep_line, job_ended }, jobs, count);
	return write_all_boards(examinations, list.count);
}
