// SPDX-License-Identifier: GPL-2.0
#include "runners/qemu/watchdog.h"

#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

#include "base/process.h"

#define ASK_EVERY_NS (3 * NS_PER_S)
#define POLL_MS 500
/* Patience is counted in QEMU's CPU time, so that a busy host is not taken for a hung guest... */
#define SPINNING_LIMIT_NS (10 * NS_PER_S)
/* ...and in polls for a guest that hangs asleep, so that neither is a suspended host. */
#define MAX_POLLS 240

static int64_t cpu_time_ns(pid_t pid)
{
	clockid_t clock;

	return clock_getcpuclockid(pid, &clock) ? 0 : clock_ns(clock);
}

static bool answers(pid_t qemu, int echo, int64_t slowdown)
{
	int64_t limit_ns = cpu_time_ns(qemu) + SPINNING_LIMIT_NS * slowdown;

	for (int i = 0; i < MAX_POLLS * slowdown && cpu_time_ns(qemu) < limit_ns; i++)
		if (poll(&(struct pollfd){ echo, POLLIN, 0 }, 1, POLL_MS) > 0)
			return true;
	return false;
}

pid_t watchdog_start(pid_t qemu, int echo, int console, int64_t slowdown, struct error *error)
{
	pid_t pid = process_fork(error);
	char byte = '?';

	if (pid)
		return pid;
	/* The first echo comes when the guest has booted, which has a limit of its own. */
	if (write(echo, &byte, 1) != 1)
		_exit(0);
	do {
		if (read(echo, &byte, 1) != 1)
			_exit(0);
		sleep_ns(ASK_EVERY_NS);
	} while (write(echo, &byte, 1) == 1 && answers(qemu, echo, slowdown));
	dprintf(console, "\nperfproof: the guest's kernel has hung, so QEMU is ended\n");
	kill(qemu, SIGKILL);
	_exit(0);
}
