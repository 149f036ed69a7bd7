#include "tests/support/shell.h"

#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/files.h"
#include "base/process.h"

#define TIMEOUT_NS (600 * NS_PER_S)

static void must(bool done, const struct error *error)
{
	if (done)
		return;
	progress("%s", error->text);
	abort();
}

void shell_open(struct shell *shell)
{
	struct error error;

	*shell = (struct shell){ .folder = folder_temporary(&error) };
	must(shell->folder, &error);
}

void shell_close(struct shell *shell)
{
	folder_remove(shell->folder, &(struct error){ "" });
	free(shell->folder);
	text_free(&shell->out);
	text_free(&shell->err);
}

static struct strlist command(const struct shell *shell, const char *format, va_list args)
	PRINTF(2, 0);
static struct strlist command(const struct shell *shell, const char *format, va_list args)
{
	struct strlist argv = { 0 };
	char *line;

	must(vasprintf(&line, format, args) >= 0, &(struct error){ "out of memory" });
	strlist_add(&argv, "env");
	strlist_addf(&argv, "T=%s", shell->folder);
	strlist_add_all(&argv, "sh", "-c", line, NULL);
	free(line);
	return argv;
}

static int run(struct shell *shell, const struct strlist *argv)
{
	text_free(&shell->out);
	text_free(&shell->err);
	text_add(&shell->out, "%s", "");
	text_add(&shell->err, "%s", "");
	return process_capture(argv, TIMEOUT_NS, &shell->out, &shell->err, &(struct error){ "" });
}

int shell_run(struct shell *shell, const char *format, ...)
{
	struct strlist argv;
	va_list args;
	int code;

	va_start(args, format);
	argv = command(shell, format, args);
	va_end(args);
	code = run(shell, &argv);
	strlist_free(&argv);
	return code;
}

pid_t shell_start(const struct shell *shell, const char *format, ...)
{
	struct strlist argv;
	struct error error;
	va_list args;
	pid_t pid;

	va_start(args, format);
	argv = command(shell, format, args);
	va_end(args);
	pid = process_start(&argv, (struct child_io){ 0 }, &error);
	must(pid > 0, &error);
	strlist_free(&argv);
	return pid;
}

bool shell_await(struct shell *shell, int seconds, const char *format, ...)
{
	int64_t deadline_ns = monotonic_ns() + seconds * NS_PER_S;
	struct strlist argv;
	va_list args;
	int code;

	va_start(args, format);
	argv = command(shell, format, args);
	va_end(args);
	while ((code = run(shell, &argv)) && monotonic_ns() < deadline_ns)
		sleep_ns(100 * NS_PER_MS);
	strlist_free(&argv);
	return !code;
}

void shell_write(const struct shell *shell, const char *name, const char *text)
{
	char *path = xasprintf("%s/%s", shell->folder, name), *slash = strrchr(path, '/');
	struct error error;

	*slash = '\0';
	must(!folder_make(path, &error), &error);
	*slash = '/';
	must(!file_replace(path, text, strlen(text), &error), &error);
	free(path);
}

void kill_and_wait(pid_t pid)
{
	kill(pid, SIGKILL);
	process_wait(pid, 0, &(int){ 0 }, &(struct error){ "" });
}
