// SPDX-License-Identifier: GPL-2.0
#include "base/process.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "base/files.h"
#include "base/units.h"

#define CAPTURE_LIMIT (256 << 20)
#define GRACE_NS (2 * NS_PER_S)
/* How long an interrupt can go unseen if it comes just before a wait begins. */
#define RECHECK_NS NS_PER_S

static const int stop_signals[] = { SIGINT, SIGTERM, SIGHUP };
static volatile sig_atomic_t caught;

int64_t clock_ns(clockid_t clock)
{
	struct timespec now = { 0 };

	clock_gettime(clock, &now);
	return now.tv_sec * NS_PER_S + now.tv_nsec;
}

int64_t monotonic_ns(void)
{
	return clock_ns(CLOCK_MONOTONIC);
}

void sleep_ns(int64_t ns)
{
	struct timespec left = { ns / NS_PER_S, ns % NS_PER_S };

	while (ns > 0 && nanosleep(&left, &left) && errno == EINTR && !caught)
		;
}

static void note_signal(int number)
{
	caught = number;
}

void interrupts_catch(void)
{
	struct sigaction action = { .sa_handler = note_signal }, old;

	/* What nohup ignores stays ignored. */
	for (size_t i = 0; i < ARRAY_SIZE(stop_signals); i++)
		if (!sigaction(stop_signals[i], NULL, &old) &&
		    (stop_signals[i] != SIGHUP || old.sa_handler != SIG_IGN))
			sigaction(stop_signals[i], &action, NULL);
	signal(SIGPIPE, SIG_IGN);
}

int interrupted(void)
{
	return caught;
}

pid_t process_fork(struct error *error)
{
	pid_t parent = getpid();
	pid_t pid;

	fflush(NULL);
	pid = fork();
	if (pid < 0)
		return fail_errno(error, "cannot start a process");
	/* Both sides set the group, so it exists whichever runs first. */
	setpgid(pid, pid);
	if (pid)
		return pid;
	for (size_t i = 0; i < ARRAY_SIZE(stop_signals); i++)
		signal(stop_signals[i], SIG_DFL);
	signal(SIGPIPE, SIG_DFL);
	signal(SIGTTOU, SIG_IGN);
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	if (getppid() != parent)
		_exit(EXIT_BROKEN);
	return 0;
}

static void redirect(struct child_io io)
{
	int from[] = { io.in, io.out, io.err };

	for (size_t i = 0; i < ARRAY_SIZE(from); i++)
		from[i] = fcntl(from[i] ? from[i] : open("/dev/null", O_RDWR | O_CLOEXEC),
				F_DUPFD_CLOEXEC, 3);
	for (int i = 0; i < (int)ARRAY_SIZE(from); i++)
		dup2(from[i], i);
}

pid_t process_start(const struct strlist *argv, struct child_io io, struct error *error)
{
	int report[2], cause = 0;
	pid_t pid;

	if (pipe2(report, O_CLOEXEC))
		return fail_errno(error, "cannot start %s", argv->items[0]);
	pid = process_fork(error);
	if (!pid) {
		redirect(io);
		execvp(argv->items[0], argv->items);
		cause = errno;
		write_all(report[1], &cause, sizeof(cause));
		_exit(EXIT_BROKEN);
	}
	close(report[1]);
	if (pid > 0 && TEMP_FAILURE_RETRY(read(report[0], &cause, sizeof(cause))) > 0) {
		TEMP_FAILURE_RETRY(waitpid(pid, NULL, 0));
		errno = cause;
		pid = fail_errno(error, "cannot run %s", argv->items[0]);
	}
	close(report[0]);
	return pid;
}

/* Leaves the child unreaped, so that its id still names its group and no other. */
static bool ended_within(pid_t pid, int64_t timeout_ns, bool interruptible)
{
	int64_t deadline_ns = timeout_ns ? monotonic_ns() + timeout_ns : INT64_MAX;
	sigset_t child, old;
	bool ended;

	sigemptyset(&child);
	sigaddset(&child, SIGCHLD);
	sigprocmask(SIG_BLOCK, &child, &old);
	for (;;) {
		int64_t wait_ns = MIN(deadline_ns - monotonic_ns(), RECHECK_NS);
		siginfo_t info = { 0 };

		ended = waitid(P_PID, pid, &info, WEXITED | WNOHANG | WNOWAIT) || info.si_pid;
		if (ended || wait_ns <= 0 || (interruptible && caught))
			break;
		sigtimedwait(&child, NULL,
			     &(struct timespec){ wait_ns / NS_PER_S, wait_ns % NS_PER_S });
	}
	sigprocmask(SIG_SETMASK, &old, NULL);
	return ended;
}

void process_stop(pid_t pid)
{
	kill(-pid, SIGTERM);
	ended_within(pid, GRACE_NS, false);
	kill(-pid, SIGKILL);
	/* A task stuck in the kernel never dies, and must not hold up the rest. */
	if (ended_within(pid, GRACE_NS, false))
		waitpid(pid, NULL, 0);
}

int process_wait(pid_t pid, int64_t timeout_ns, int *status, struct error *error)
{
	if (!ended_within(pid, timeout_ns, true)) {
		process_stop(pid);
		if (caught)
			return fail(error, "interrupted");
		return fail(error, "timed out after %s", show_ns(timeout_ns).text);
	}
	kill(-pid, SIGKILL);
	if (waitpid(pid, status, 0) < 0)
		return fail_errno(error, "cannot wait for process %d", pid);
	return 0;
}

char *process_describe(int status)
{
	if (WIFSIGNALED(status))
		return xasprintf("died of %s", strsignal(WTERMSIG(status)));
	return xasprintf("exited with %d", WEXITSTATUS(status));
}

static void collect(int fd, struct text *text)
{
	char block[1 << 14];
	ssize_t got;

	lseek(fd, 0, SEEK_SET);
	while (text->length < CAPTURE_LIMIT && (got = read(fd, block, sizeof(block))) > 0)
		for (const char *at = block; at < block + got;
		     at += strnlen(at, block + got - at) + 1)
			text_add(text, "%.*s", (int)(block + got - at), at);
	close(fd);
}

int process_capture(const struct strlist *argv, int64_t timeout_ns, struct text *out,
		    struct text *err, struct error *error)
{
	struct child_io io = { .out = out ? memfd_create("out", MFD_CLOEXEC) : 0 };
	int status, code = -1;
	pid_t pid = -1;

	if (err)
		io.err = err == out ? io.out : memfd_create("err", MFD_CLOEXEC);
	if (io.out < 0 || io.err < 0)
		error_format(error, errno, "cannot capture the output of %s", argv->items[0]);
	else
		pid = process_start(argv, io, error);
	if (pid > 0 && process_wait(pid, timeout_ns, &status, error))
		error_format(error, 0, "%s: %s", argv->items[0], error->text);
	else if (pid > 0)
		code = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
	if (out && io.out > 0)
		collect(io.out, out);
	if (err && err != out && io.err > 0)
		collect(io.err, err);
	return code;
}

char *process_find(const char *name)
{
	const char *path = getenv("PATH");

	if (strchr(name, '/'))
		return access(name, X_OK) ? NULL : xstrdup(name);
	for (const char *at = path ? path : "/usr/bin:/bin"; *at;) {
		int length = (int)strcspn(at, ":");
		char *candidate = xasprintf("%.*s/%s", length, at, name);

		if (length && !access(candidate, X_OK))
			return candidate;
		free(candidate);
		at += length + (at[length] == ':');
	}
	return NULL;
}

char *process_self(void)
{
	/* The kernel adds this once a rebuild or an upgrade has replaced the file. */
	static const char gone[] = " (deleted)";
	char path[PATH_MAX];
	ssize_t length = readlink("/proc/self/exe", path, sizeof(path) - 1);
	ssize_t kept = length - (ssize_t)strlen(gone);

	if (length <= 0)
		return xstrdup(program_invocation_name);
	path[length] = '\0';
	if (kept > 0 && !strcmp(path + kept, gone) && access(path, F_OK))
		path[kept] = '\0';
	return xstrdup(path);
}
