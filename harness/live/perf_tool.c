// SPDX-License-Identifier: GPL-2.0
#include "live/perf_tool.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/escape.h"
#include "base/files.h"
#include "base/process.h"

#define QUOTED_BYTES 1500

/* A user's ~/.perfconfig, or a debuginfod server, must not change what is tested. */
static void isolate(void)
{
	setenv("PERF_CONFIG", "/dev/null", 1);
	setenv("DEBUGINFOD_URLS", "", 1);
	setenv("LC_ALL", "C", 1);
}

/* What perf prints is kept in memory while it runs, so that a full disk can still be named. */
static void keep_log(struct evidence *out, const struct strlist *argv, int printed, char *tail)
{
	AUTO_FREE char *path = evidence_path(out, PERF_LOG);
	AUTO_FREE char *line = strlist_shell_line(argv);
	off_t size = lseek(printed, 0, SEEK_END);
	ssize_t got = pread(printed, tail, QUOTED_BYTES, MAX(size - QUOTED_BYTES, 0));
	AUTO_STREAM FILE *log = fopen(path, "ae");

	tail[MAX(got, 0)] = '\0';
	if (log)
		fprintf(log, "$ %s\n%s", line, tail);
}

static int run_perf(struct evidence *out, const struct strlist *argv, int output,
		    struct error *error)
{
	int printed = memfd_create("perf", MFD_CLOEXEC);
	char tail[QUOTED_BYTES + 1];
	int status = 0, waited;
	AUTO_FREE char *end = NULL;
	pid_t pid;

	if (printed < 0)
		return fail_errno(error, "cannot capture perf's messages");
	isolate();
	pid = process_start(argv, (struct child_io){ 0, output ? output : printed, printed },
			    error);
	waited = pid < 0 ? -1 : process_wait(pid, 0, &status, error);
	keep_log(out, argv, printed, tail);
	close(printed);
	if (waited || !status)
		return waited;
	end = process_describe(status);
	error_format(error, 0, "perf %s %s\n%s", argv->items[1], end, tail);
	return -1;
}

static int run_with_workload(struct evidence *out, struct strlist *argv, const char *file,
			     const struct strlist *workload, struct error *error)
{
	AUTO_FREE char *path = evidence_path(out, file);
	AUTO_FREE char *self = process_self();

	strlist_add_all(argv, "-o", path, "--", self, "workload", "--", NULL);
	strlist_extend(argv, workload, 0);
	return run_perf(out, argv, 0, error);
}

int perf_record(struct evidence *out, const struct plan *plan, const char *file,
		const struct strlist *options, const struct strlist *workload, struct error *error)
{
	AUTO_STRLIST struct strlist argv = { 0 };
	AUTO_FREE char *self = process_self();

	if (plan->in_pid_namespace)
		strlist_add_all(&argv, self, "workload", "--", "pid-namespace", NULL);
	/* Build ids and BPF events tell nothing about time, and cost seconds in an emulator. */
	strlist_add_all(&argv, plan->perf, "record", "--no-buildid", "--no-buildid-cache",
			"--no-bpf-event", NULL);
	strlist_extend(&argv, options, 0);
	return run_with_workload(out, &argv, file, workload, error);
}

int perf_stat(struct evidence *out, const struct plan *plan, const char *file,
	      const struct strlist *options, const struct strlist *workload, struct error *error)
{
	AUTO_STRLIST struct strlist argv = { 0 };

	strlist_add_all(&argv, plan->perf, "stat", NULL);
	strlist_extend(&argv, options, 0);
	return run_with_workload(out, &argv, file, workload, error);
}

int perf_print(struct evidence *out, const struct plan *plan, const char *file,
	       const struct strlist *words, const char *output, struct error *error)
{
	FILE *stream = evidence_create(out, output);
	AUTO_STRLIST struct strlist argv = { 0 };
	AUTO_FREE char *path = NULL;

	if (!stream)
		return fail(error, "%s", evidence_trouble(out));
	path = evidence_path(out, file);
	strlist_add(&argv, plan->perf);
	strlist_extend(&argv, words, 0);
	strlist_add_all(&argv, "-i", path, NULL);
	return run_perf(out, &argv, fileno(stream), error);
}

char *perf_version(const char *perf)
{
	static const char prefix[] = "perf version ";
	/* Starting perf is slow in an emulator, and every run asks twice. */
	static char *asked, *answer;
	AUTO_STRLIST struct strlist argv = { 0 };
	AUTO_TEXT struct text printed = { 0 };
	struct error ignored;

	if (!asked || strcmp(asked, perf)) {
		free(asked);
		free(answer);
		asked = xstrdup(perf);
		answer = NULL;
		strlist_add_all(&argv, perf, "--version", NULL);
		if (!process_capture(&argv, 60 * NS_PER_S, &printed, NULL, &ignored) &&
		    starts_with(text_get(&printed), prefix))
			answer = text_clean(text_trim(printed.data + strlen(prefix)), true);
	}
	return answer ? xstrdup(answer) : NULL;
}

bool perf_since(const char *perf, const char *version)
{
	AUTO_FREE char *own = perf_version(perf);

	return own && strverscmp(own, version) >= 0;
}
