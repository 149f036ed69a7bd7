// SPDX-License-Identifier: GPL-2.0
#include "run/sysctl.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/files.h"

static const struct sysctl *first_unlike(const char *root, const struct sysctl *wanted, bool absent)
{
	for (size_t i = 0; i < CASE_SYSCTLS && wanted[i].name; i++) {
		AUTO_FREE char *now = file_value("%s/%s", root, wanted[i].name);
		bool unlike = absent ? !now : now && strcmp(now, wanted[i].value);

		if (unlike)
			return &wanted[i];
	}
	return NULL;
}

const struct sysctl *sysctl_absent(const char *root, const struct sysctl wanted[CASE_SYSCTLS])
{
	return first_unlike(root, wanted, true);
}

const struct sysctl *sysctl_differing(const char *root, const struct sysctl wanted[CASE_SYSCTLS])
{
	return first_unlike(root, wanted, false);
}

/* Some refuse any write while another has a certain value, so one that is right is left alone. */
static int set(const char *root, const char *name, const char *value, struct error *error)
{
	AUTO_FREE char *path = xasprintf("%s/%s", root, name);
	AUTO_FREE char *now = file_value("%s", path);

	return now && !strcmp(now, value) ? 0 : file_set(path, value, error);
}

/* The pipe closes when the run releases it or dies. */
static _Noreturn void stand_guard(const char *root, const struct sysctl *wanted,
				  const struct strlist *old, int fd)
{
	struct error error;
	int code = 0;
	char byte;

	TEMP_FAILURE_RETRY(read(fd, &byte, 1));
	for (size_t i = old->count; i--;) {
		if (set(root, wanted[i].name, old->items[i], &error)) {
			progress("perfproof: %s", error.text);
			code = 1;
		}
	}
	_exit(code);
}

/* Over pipes, since a small kernel has no sockets. */
static int post_guard(const char *root, const struct sysctl *wanted, const struct strlist *old,
		      struct sysctl_guard *guard, struct error *error)
{
	sigset_t all, before;
	int ends[2], ready[2];
	pid_t pid;
	char byte;

	if (pipe2(ready, O_CLOEXEC))
		return fail_errno(error, "cannot guard the sysctls");
	AUTO_FD int ready_fd = ready[0];

	if (pipe2(ends, O_CLOEXEC)) {
		close(ready[1]);
		return fail_errno(error, "cannot guard the sysctls");
	}
	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, &before);
	pid = fork();
	if (!pid) {
		setsid();
		close(ready[1]);
		close(ends[1]);
		stand_guard(root, wanted, old, ends[0]);
	}
	sigprocmask(SIG_SETMASK, &before, NULL);
	close(ends[0]);
	/* Until it has left our process group, whatever kills that would kill it too. */
	close(ready[1]);
	TEMP_FAILURE_RETRY(read(ready_fd, &byte, 1));
	if (pid < 0) {
		close(ends[1]);
		return fail(error, "cannot start a process to guard the sysctls");
	}
	*guard = (struct sysctl_guard){ pid, ends[1] };
	return 0;
}

int sysctls_apply(const char *root, const struct sysctl wanted[CASE_SYSCTLS],
		  struct sysctl_guard *guard, struct error *error)
{
	AUTO_STRLIST struct strlist old = { 0 };
	int status;

	*guard = (struct sysctl_guard){ 0 };
	if (!sysctl_differing(root, wanted))
		return 0;
	for (size_t i = 0; i < CASE_SYSCTLS && wanted[i].name; i++) {
		AUTO_FREE char *now = file_value("%s/%s", root, wanted[i].name);

		strlist_add(&old, now ? now : "");
	}
	status = post_guard(root, wanted, &old, guard, error);
	for (size_t i = 0; !status && i < old.count; i++)
		status = set(root, wanted[i].name, wanted[i].value, error);
	return status;
}

int sysctls_restore(struct sysctl_guard *guard, struct error *error)
{
	int status = 0;

	if (!guard->pid)
		return 0;
	/* A byte as well, since a case stuck in the kernel would hold the pipe open. */
	write_all(guard->release_fd, "", 1);
	close(guard->release_fd);
	TEMP_FAILURE_RETRY(waitpid(guard->pid, &status, 0));
	guard->pid = 0;
	return status ? fail(error, "a sysctl could not be restored") : 0;
}
