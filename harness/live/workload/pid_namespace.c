// SPDX-License-Identifier: GPL-2.0
/* pid-namespace COMMAND...: runs it as the first process of a new one, with a /proc to match. */
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/units.h"
#include "live/workload/workload.h"

#define KALLSYMS "/proc/kallsyms"

static _Noreturn void be_first(char *const *argv)
{
	/* A guest or a container may have put a shorter one in its place. */
	int symbols = open(KALLSYMS, O_PATH | O_CLOEXEC);

	prctl(PR_SET_PDEATHSIG, SIGKILL);
	if (!mount("proc", "/proc", "proc", 0, NULL)) {
		mount(show_text("/proc/self/fd/%d", symbols).text, KALLSYMS, NULL, MS_BIND, NULL);
		execvp(argv[0], argv);
	}
	perror("cannot run in a pid namespace");
	_exit(EXIT_BROKEN);
}

static int run(const struct strlist *arguments, struct error *error)
{
	pid_t child;
	int status;

	if (!arguments->count)
		return fail(error, "usage: pid-namespace COMMAND...");
	/* Or the new /proc would appear outside too. */
	if (unshare(CLONE_NEWPID | CLONE_NEWNS) ||
	    mount(NULL, "/proc", NULL, MS_REC | MS_PRIVATE, NULL))
		return fail_errno(error, "cannot make a pid namespace");
	child = fork();
	if (!child)
		be_first(arguments->items);
	if (child < 0 || waitpid(child, &status, 0) < 0 || status)
		return fail(error, "%s failed in its pid namespace", arguments->items[0]);
	return 0;
}

WORKLOAD(pid_namespace) = { "pid-namespace", run };
