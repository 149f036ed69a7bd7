// SPDX-License-Identifier: GPL-2.0
/* `make matrix`: runs each row of the files given in a guest, and prints faults against cases. */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/files.h"
#include "base/pool.h"
#include "tests/matrix/mutate.h"
#include "tests/matrix/rows.h"
#include "tests/support/regression.h"

#define OUTPUT_DIR "build/matrix"
#define ALL_ROWS "fixtures/matrix"

struct row_run {
	const struct row *row;
	char *dir;
	struct text log;
	char *complaint; /* or NULL, if the row held */
};

static void add_command(const struct row_run *run, struct strlist *argv)
{
	const char *seed = getenv("SEED");

	strlist_add_all(argv, "build/perfproof", "run", "--target=qemu", "-j1", "-o", run->dir,
			NULL);
	if (seed)
		strlist_addf(argv, "--seed=%s", seed);
	strlist_extend(argv, &run->row->flags, 0);
	strlist_extend(argv, &run->row->globs, 0);
}

static void log_line(struct job *job, const char *line)
{
	text_add(&((struct row_run *)job->context)->log, "%s\n", line);
}

static void add_heading(struct text *text, const struct row *row, bool held)
{
	char *flags = row->mutation ? xstrdup(row->mutation) : strlist_join(&row->flags, " ");
	const char *kind = row->mutation ? "mutated" : (row->catch_count ? "live" : "healthy");

	text_add(text, "%-6s %-8s %s\n", held ? "ok" : "NOT OK", kind,
		 *flags ? flags : "(nothing injected)");
	free(flags);
}

static void print_cases(const struct row *row, const struct results *results, bool held)
{
	for (size_t i = 0; i < results->count; i++) {
		const struct result *result = &results->items[i];
		char *suspects = suspects_text(result->suspects);

		if (result->status == STATUS_FAIL)
			printf("%18s %-32s %-12s %s\n", "trips", result->name, result->diagnosis,
			       suspects);
		free(suspects);
	}
	if (held && results->count > row->catch_count)
		printf("%18s %zu cases\n", "spares", results->count - row->catch_count);
}

static void finish(struct job *ended)
{
	struct row_run *job = ended->context;
	AUTO_FREE char *log = xasprintf("%s.log", job->dir);
	int wanted = job->row->catch_count && !job->row->mutation ? EXIT_FAILED : EXIT_PASSED;
	struct strlist problems = { 0 };
	struct text said = { 0 };
	struct results results;
	struct error error;
	bool held;

	if (results_load(&results, job->dir, &error) ||
	    (job->row->mutation && mutate_and_judge(job->row->mutation, &results, &error)))
		strlist_add(&problems, error.text);
	else
		row_check(job->row, &results, &problems);
	if (file_replace(log, text_get(&job->log), job->log.length, &error))
		strlist_add(&problems, error.text);
	text_free(&job->log);
	if (ended->code != wanted)
		strlist_addf(&problems, "the run should exit with %d", wanted);
	held = !problems.count;
	add_heading(&said, job->row, held);
	fputs(text_get(&said), stdout);
	print_cases(job->row, &results, held);
	fflush(stdout);
	for (size_t i = 0; i < problems.count; i++)
		text_add(&said, "%18s %s\n", "wrong:", problems.items[i]);
	if (!held)
		job->complaint = xasprintf("%s%18s %s.log\n", text_get(&said), "see", job->dir);
	text_free(&said);
	strlist_free(&problems);
	results_free(&results);
}

/* Returns how many rows did not hold. */
static int run_rows(const struct rows *rows, size_t at_once)
{
	const struct pool pool = { at_once, .with_stdout = true, .line = log_line,
				   .ended = finish };
	AUTO_FREE struct job *jobs = xcalloc(rows->count, sizeof(*jobs));
	AUTO_FREE struct row_run *runs = xcalloc(rows->count, sizeof(*runs));
	int failed = 0;

	for (size_t i = 0; i < rows->count; i++) {
		runs[i] = (struct row_run){ &rows->items[i],
					    .dir = xasprintf(OUTPUT_DIR "/%zu", i + 1) };
		jobs[i].context = &runs[i];
		add_command(&runs[i], &jobs[i].argv);
	}
	pool_run(&pool, jobs, rows->count);
	/* Last, where a reader of a CI log's tail will see them. */
	for (size_t i = 0; i < rows->count; i++) {
		if (runs[i].complaint)
			printf("\n%s", runs[i].complaint);
		failed += runs[i].complaint != NULL;
		free(runs[i].complaint);
		free(runs[i].dir);
	}
	return failed;
}

static int read_dir(struct rows *rows, const char *dir, struct error *error)
{
	struct strlist names = { 0 };
	int status = dir_list(dir, &names, error);

	for (size_t i = 0; !status && i < names.count; i++) {
		char *path = xasprintf("%s/%s", dir, names.items[i]);

		if (strstr(path, ".txt"))
			status = rows_read(rows, path, error);
		free(path);
	}
	strlist_free(&names);
	return status;
}

static int read_rows(struct rows *rows, int argc, char **argv, struct error *error)
{
	int status = argc > 1 ? 0 : read_dir(rows, ALL_ROWS, error);

	for (int i = 1; !status && i < argc; i++)
		status = rows_read(rows, argv[i], error);
	return status;
}

/* The slow rows count too, and so does a case that the scoreboard names. */
static int find_gaps(struct strlist *gaps, struct error *error)
{
	AUTO_STRLIST struct strlist ids = { 0 };
	static struct rows all;
	int status = read_dir(&all, ALL_ROWS, error) ?: read_dir(&all, ALL_ROWS "/slow", error) ?: regressions_list(&ids, error);

	for (size_t i = 0; !status && i < ids.count; i++) {
		struct regression entry;

		status = regression_load(&entry, ids.items[i], error);
		if (entry.case_name)
			strlist_add(&all.exempt, entry.case_name);
		regression_free(&entry);
	}
	if (!status)
		rows_check_coverage(&all, gaps);
	return status;
}

int main(int argc, char **argv)
{
	const char *jobs = getenv("JOBS");
	long at_once = jobs ? strtol(jobs, NULL, 10) : sysconf(_SC_NPROCESSORS_ONLN);
	static struct rows rows;
	struct strlist gaps = { 0 };
	struct error error;
	int failed = -1;

	if (!read_rows(&rows, argc, argv, &error) && (argc > 1 || !find_gaps(&gaps, &error)) &&
	    !dir_remove(OUTPUT_DIR, &error) && !dir_make(OUTPUT_DIR, &error))
		failed = run_rows(&rows, MAX(at_once, 1));
	if (failed < 0) {
		progress("matrix: %s", error.text);
		return EXIT_BROKEN;
	}
	for (size_t i = 0; i < gaps.count; i++)
		printf("NOT OK %s\n", gaps.items[i]);
	printf("matrix: %zu passed, %zu failed\n", rows.count - failed, failed + gaps.count);
	failed += (int)gaps.count;
	strlist_free(&gaps);
	return failed || !rows.count ? EXIT_FAILED : EXIT_PASSED;
}
