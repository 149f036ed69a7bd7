/* `make matrix`: runs each row of the files given in a guest, and prints faults against cases. */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/files.h"
#include "base/process.h"
#include "tests/matrix/mutate.h"
#include "tests/matrix/rows.h"

#define FOLDER "build/matrix"
#define ALL_ROWS "fixtures/matrix"

struct job {
	const struct row *row;
	pid_t pid;
	char *folder;
	char *complaint; /* or NULL, if the row held */
};

static int start(struct job *job, struct error *error)
{
	char *log = xasprintf("%s.log", job->folder);
	int fd = open(log, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
	const char *seed = getenv("SEED");
	struct strlist argv = { 0 };

	strlist_add_all(&argv, "build/perfproof", "run", "--target=qemu", "-o", job->folder, NULL);
	if (seed)
		strlist_addf(&argv, "--seed=%s", seed);
	for (size_t i = 0; i < job->row->flags.count; i++)
		strlist_add(&argv, job->row->flags.items[i]);
	for (size_t i = 0; i < job->row->globs.count; i++)
		strlist_add(&argv, job->row->globs.items[i]);
	job->pid = fd < 0 ? fail_errno(error, "cannot write %s", log)
			  : process_start(&argv, (struct child_io){ 0, fd, fd }, error);
	if (fd >= 0)
		close(fd);
	strlist_free(&argv);
	free(log);
	return job->pid < 0 ? -1 : 0;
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
		char *suspects = suspects_in_words(result->suspects);

		if (result->status == STATUS_FAIL)
			printf("%18s %-32s %-12s %s\n", "trips", result->name, result->diagnosis,
			       suspects);
		free(suspects);
	}
	if (held && results->count > row->catch_count)
		printf("%18s %zu cases\n", "spares", results->count - row->catch_count);
}

static bool finish(struct job *job, int status)
{
	int wanted = job->row->catch_count && !job->row->mutation ? EXIT_FAILED : EXIT_PASSED;
	struct strlist problems = { 0 };
	struct text said = { 0 };
	struct results results;
	struct error error;
	bool held;

	if (results_load(&results, job->folder, &error) ||
	    (job->row->mutation && mutate_and_judge(job->row->mutation, &results, &error)))
		strlist_add(&problems, error.text);
	else
		row_check(job->row, &results, &problems);
	if (!WIFEXITED(status) || WEXITSTATUS(status) != wanted)
		strlist_addf(&problems, "the run should exit with %d", wanted);
	held = !problems.count;
	add_heading(&said, job->row, held);
	fputs(text_get(&said), stdout);
	print_cases(job->row, &results, held);
	fflush(stdout);
	for (size_t i = 0; i < problems.count; i++)
		text_add(&said, "%18s %s\n", "wrong:", problems.items[i]);
	if (!held)
		job->complaint = xasprintf("%s%18s %s.log\n", text_get(&said), "see", job->folder);
	text_free(&said);
	strlist_free(&problems);
	results_free(&results);
	return held;
}

/* Returns how many rows did not hold, or -1. */
static int run_rows(const struct rows *rows, size_t at_once, struct error *error)
{
	struct job *jobs = xcalloc(rows->count, sizeof(*jobs));
	size_t started = 0, ended = 0;
	int failed = 0, status;

	while (failed >= 0 && ended < rows->count) {
		pid_t pid;

		if (started < rows->count && started - ended < at_once) {
			jobs[started] = (struct job){ &rows->items[started], 0,
						      xasprintf(FOLDER "/%zu", started + 1), NULL };
			failed = start(&jobs[started++], error) ? -1 : failed;
			continue;
		}
		pid = wait(&status);
		if (pid < 0)
			failed = fail_errno(error, "cannot wait for a run");
		for (size_t i = 0; pid > 0 && i < started; i++)
			if (jobs[i].pid == pid)
				failed += !finish(&jobs[i], status);
		ended++;
	}
	/* Last, where a reader of a CI log's tail will see them. */
	for (size_t i = 0; i < started; i++) {
		if (jobs[i].complaint)
			printf("\n%s", jobs[i].complaint);
		free(jobs[i].complaint);
		free(jobs[i].folder);
	}
	free(jobs);
	return failed;
}

static int read_rows(struct rows *rows, int argc, char **argv, struct error *error)
{
	struct strlist names = { 0 };
	int status = argc > 1 ? 0 : folder_list(ALL_ROWS, &names, error);

	for (int i = 1; !status && i < argc; i++)
		status = rows_read(rows, argv[i], error);
	for (size_t i = 0; !status && i < names.count; i++) {
		char *path = xasprintf(ALL_ROWS "/%s", names.items[i]);

		if (strstr(path, ".txt"))
			status = rows_read(rows, path, error);
		free(path);
	}
	strlist_free(&names);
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

	if (!read_rows(&rows, argc, argv, &error) && !folder_remove(FOLDER, &error) &&
	    !folder_make(FOLDER, &error))
		failed = run_rows(&rows, MAX(at_once, 1), &error);
	if (failed < 0) {
		progress("matrix: %s", error.text);
		return EXIT_BROKEN;
	}
	if (argc == 1)
		rows_check_coverage(&rows, &gaps);
	for (size_t i = 0; i < gaps.count; i++)
		printf("NOT OK %s\n", gaps.items[i]);
	printf("matrix: %zu passed, %zu failed\n", rows.count - failed, failed + gaps.count);
	failed += (int)gaps.count;
	strlist_free(&gaps);
	return failed || !rows.count ? EXIT_FAILED : EXIT_PASSED;
}
