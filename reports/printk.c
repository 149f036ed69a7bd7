// SPDX-License-Identifier: GPL-2.0
#include "reports/printk.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/klog.h>
#include <sys/sysmacros.h>
#include <termios.h>
#include <unistd.h>

#include "base/files.h"

/* From syslog(2). Off leaves only level 0, and an oops turns the console on again by itself. */
#define SYSLOG_CONSOLE_OFF 6
#define SYSLOG_CONSOLE_ON 7
/* About a second of a serial line. */
#define REPLAY_LIMIT (16 << 10)
#define ACTIVE_CONSOLES "/sys/class/tty/console/active"

static bool is_kernel_console(int fd)
{
	AUTO_FREE char *active = NULL;
	char *rest, *name;
	AUTO_FREE char *ours = NULL;
	unsigned int device;
	bool found = false;

	/* Unlike fstat(), this sees through /dev/console and /dev/tty. */
	if (!isatty(fd) || ioctl(fd, TIOCGDEV, &device))
		return false;
	ours = xasprintf("%u:%u", major(device), minor(device));
	active = file_value(ACTIVE_CONSOLES);
	rest = active;
	while (!found && (name = strsep(&rest, " "))) {
		AUTO_FREE char *theirs = file_value("/sys/class/tty/%s/dev", name);

		found = theirs && !strcmp(ours, theirs);
	}
	return found;
}

void printk_hold(struct printk_hold *hold, FILE *out)
{
	sigset_t all;

	*hold = (struct printk_hold){ .log = -1 };
	if (!is_kernel_console(fileno(out)))
		return;
	hold->level = file_number(0, "/proc/sys/kernel/printk");
	if (hold->level <= 1)
		return;
	hold->log = open("/dev/kmsg", O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	if (hold->log >= 0)
		lseek(hold->log, 0, SEEK_END);
	/* Ctrl-C must not leave the console silent. */
	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, &hold->signals);
	hold->held = !klogctl(SYSLOG_CONSOLE_OFF, NULL, 0);
	if (!hold->held)
		sigprocmask(SIG_SETMASK, &hold->signals, NULL);
	/* Reading this takes the console's lock, and so waits for a message that is under way. */
	free(file_value(ACTIVE_CONSOLES));
	/* A message may have been left unfinished. */
	fputc('\n', out);
}

/* A record is "PRIORITY,SEQUENCE,MICROSECONDS,FLAGS;TEXT\n", with the text already escaped. */
static void show_record(const char *record, int64_t level, FILE *out)
{
	const char *text = strchr(record, ';');
	char *field;
	long priority = strtol(record, &field, 10);
	unsigned long long us;

	field = *field ? strchr(field + 1, ',') : NULL;
	if (!text || !field || (priority & 7) >= level || !(priority & 7))
		return;
	us = strtoull(field + 1, NULL, 10);
	fprintf(out, "[%5llu.%06llu] %.*s\n", us / 1000000, us % 1000000,
		(int)strcspn(text + 1, "\n"), text + 1);
}

/* Drains the line, then shows what came meanwhile, until nothing has. */
static void replay(const struct printk_hold *hold, FILE *out)
{
	char record[8192];

	for (size_t total = 0; total < REPLAY_LIMIT;) {
		ssize_t got;

		fflush(out);
		tcdrain(fileno(out));
		got = read(hold->log, record, sizeof(record) - 1);
		/* EPIPE says that some were overwritten. */
		if (got <= 0 && (!got || errno != EPIPE))
			return;
		record[MAX(got, 0)] = '\0';
		show_record(record, hold->level, out);
		total += MAX(got, 1);
	}
	fputs("# more kernel messages are in dmesg\n", out);
	fflush(out);
	tcdrain(fileno(out));
}

void printk_release(struct printk_hold *hold, FILE *out)
{
	if (hold->held) {
		replay(hold, out);
		klogctl(SYSLOG_CONSOLE_ON, NULL, 0);
		sigprocmask(SIG_SETMASK, &hold->signals, NULL);
	}
	fd_close(&hold->log);
}
