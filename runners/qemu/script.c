// SPDX-License-Identifier: GPL-2.0
#include "runners/qemu/script.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/escape.h"
#include "base/places.h"
#include "base/process.h"
#include "base/progress.h"
#include "base/units.h"

/* A script may print this and a number. */
#define EXPECTED_OBJECTS "Objects in a full build: "
#define REMINDER_NS (30 * NS_PER_S)
#define POLL_MS 500
#define QUOTED_LINES 15
#define MAX_EXCERPT 2800 /* leaves room in a struct error */

static volatile sig_atomic_t ending;

char *script_path(const char *name)
{
	AUTO_FREE char *relative = xasprintf("runners/qemu/scripts/%s", name);

	return place_data(relative);
}

char *log_excerpt(const char *log, const char *landmark, size_t max_lines)
{
	const char *start = landmark, *end;
	AUTO_TEXT struct text kept = { 0 };

	if (start) {
		while (start > log && start[-1] != '\n')
			start--;
		for (end = start; *end && end - start < MAX_EXCERPT && max_lines; end++)
			max_lines -= *end == '\n';
	} else {
		end = log + strlen(log);
		for (start = end; start > log && end - start < MAX_EXCERPT; start--)
			if (start < end && start[-1] == '\n' && !--max_lines)
				break;
	}
	for (; start < end; start++)
		if (*start != '\r')
			text_add(&kept, "%c", *start);
	return text_clean(kept.data ? text_trim(kept.data) : "", false);
}

/* First gently, so that make removes a half-written object. */
static void end_group(int number)
{
	signal(SIGTERM, SIG_IGN);
	kill(0, number == SIGALRM ? SIGKILL : SIGTERM);
	alarm(1);
	ending = true;
}

/*
 * The script's parent. A killed run takes only its own children with it, so this one stays to end
 * the compilers and downloads below, which would else write into a part that another run is making.
 */
static void supervise(const struct strlist *argv, const char *dir, int output)
{
	int status = 0;
	pid_t pid;

	signal(SIGTERM, end_group);
	signal(SIGALRM, end_group);
	prctl(PR_SET_PDEATHSIG, SIGTERM);
	dup2(output, STDOUT_FILENO);
	dup2(output, STDERR_FILENO);
	dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
	pid = chdir(dir) ? -1 : fork();
	if (!pid)
		execvp(argv->items[0], argv->items);
	if (pid <= 0 || waitpid(pid, &status, 0) < 0) {
		progress("cannot run %s: %s", argv->items[1], strerror(errno));
		_exit(1);
	}
	while (ending)
		pause();
	_exit(status != 0);
}

/* How far a build is, by the line that kbuild prints for each object. */
struct build {
	size_t read, objects, expected;
	char last[64];
};

static void follow_build(struct build *build, const struct text *log)
{
	for (const char *end; (end = strchr(text_get(log) + build->read, '\n'));) {
		const char *line = text_get(log) + build->read;
		const char *word = memrchr(line, ' ', end - line);

		build->read += end + 1 - line;
		if (starts_with(line, EXPECTED_OBJECTS))
			build->expected = strtoul(word, NULL, 10);
		if (!starts_with(line, "  CC "))
			continue;
		build->objects++;
		snprintf(build->last, sizeof(build->last), "%.*s", (int)(end - word), word);
	}
}

static void remind(const char *action, const struct build *build, int64_t elapsed_ns)
{
	AUTO_TEXT struct text reached = { 0 };

	if (build->objects)
		text_add(&reached, ", %zu objects", build->objects);
	if (build->objects && build->expected > build->objects)
		text_add(&reached, " of about %zu", build->expected);
	if (build->objects)
		text_add(&reached, ", now%s", build->last);
	progress("still %s (%d s%s)", action, (int)(elapsed_ns / NS_PER_S), text_get(&reached));
}

static void collect(int fd, const char *action, struct text *log)
{
	int64_t start_ns = monotonic_ns(), told_ns = start_ns;
	struct build build = { 0 };
	char block[4096];

	while (!interrupted()) {
		if (poll(&(struct pollfd){ fd, POLLIN, 0 }, 1, POLL_MS) > 0) {
			ssize_t got = read(fd, block, sizeof(block));

			if (got <= 0)
				break;
			text_add(log, "%.*s", (int)got, block);
			follow_build(&build, log);
		}
		if (build.expected && build.objects && progress_has_bar()) {
			progress_bar((double)build.objects / (double)build.expected, false,
				     show_text("%zu%s", build.objects, build.last).text);
		} else if (monotonic_ns() - told_ns >= REMINDER_NS) {
			told_ns = monotonic_ns();
			remind(action, &build, told_ns - start_ns);
		}
	}
}

int script_run(const char *name, const struct strlist *arguments, const char *dir,
	       const char *action, struct error *error)
{
	AUTO_FREE char *path = script_path(name);
	AUTO_STRLIST struct strlist argv = { 0 };
	AUTO_TEXT struct text log = { 0 };
	int output[2], status = -1;
	pid_t pid;

	strlist_add_all(&argv, "sh", path, NULL);
	strlist_extend(&argv, arguments, 0);
	if (pipe2(output, O_CLOEXEC))
		return fail_errno(error, "cannot run %s", name);
	progress("%s", action);
	pid = process_fork(error);
	if (!pid)
		supervise(&argv, dir, output[1]);
	close(output[1]);
	if (pid > 0)
		collect(output[0], action, &log);
	if (pid > 0 && !process_wait(pid, 0, &status, error) && status) {
		AUTO_FREE char *excerpt = log_excerpt(
			text_get(&log), strstr(text_get(&log), " error: "), QUOTED_LINES);

		error_format(error, 0, "%s failed:\n%s", action, excerpt);
	}
	close(output[0]);
	return status ? -1 : 0;
}
