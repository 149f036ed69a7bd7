// SPDX-License-Identifier: GPL-2.0
#include "tests/support/scratch_jobs.h"

#include <libgen.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/files.h"
#include "base/process.h"

static void must(bool done, const struct error *error)
{
	if (done)
		return;
	progress("%s", error->text);
	abort();
}

void scratch_write(const char *relative, const char *text)
{
	char *dir = xstrdup(scratch_path(relative));
	struct error error;

	must(!dir_make(dirname(dir), &error), &error);
	must(!file_replace(scratch_path(relative), text, strlen(text), &error), &error);
	free(dir);
}

pid_t scratch_start(const char *format, ...)
{
	struct error error = { "out of memory" };
	struct strlist argv = { 0 };
	va_list args;
	char *line;
	pid_t pid;

	va_start(args, format);
	must(vasprintf(&line, format, args) >= 0, &error);
	va_end(args);
	strlist_add_all(&argv, "sh", "-euc", line, NULL);
	pid = process_start(&argv, (struct child_io){ 0 }, &error);
	must(pid > 0, &error);
	strlist_free(&argv);
	free(line);
	return pid;
}

bool scratch_await(int seconds, const char *format, ...)
{
	int64_t deadline_ns = monotonic_ns() + seconds * NS_PER_S;
	va_list args;
	char *line;
	int code;

	va_start(args, format);
	must(vasprintf(&line, format, args) >= 0, &(struct error){ "out of memory" });
	va_end(args);
	while ((code = scratch_shell("%s", line)) && monotonic_ns() < deadline_ns)
		sleep_ns(100 * NS_PER_MS);
	free(line);
	return !code;
}

void kill_and_wait(pid_t pid)
{
	kill(pid, SIGKILL);
	process_wait(pid, 0, &(int){ 0 }, &(struct error){ "" });
}
