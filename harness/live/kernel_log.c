// SPDX-License-Identifier: GPL-2.0
#include "live/kernel_log.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <syslog.h>
#include <unistd.h>

#include "base/files.h"

#define LOG_LIMIT (1 << 20)
#define RECORD_BYTES 8192
/* A kernel that logs without end must not hold us for ever. */
#define RECORD_LIMIT 200000
/* Machine check, bad page, oops and warning. */
#define BAD_TAINT 0x2b0

static int64_t taint(void)
{
	return file_number(0, "/proc/sys/kernel/tainted");
}

static int open_log(void)
{
	return open("/dev/kmsg", O_RDONLY | O_NONBLOCK | O_CLOEXEC);
}

static bool next_record(int fd, char record[RECORD_BYTES])
{
	ssize_t got;

	/* EPIPE says that records were overwritten before we came to them. */
	do
		got = read(fd, record, RECORD_BYTES - 1);
	while (got < 0 && (errno == EPIPE || errno == EINTR));
	record[MAX(got, 0)] = '\0';
	return got > 0;
}

void kernel_watch_start(struct kernel_watch *watch)
{
	*watch = (struct kernel_watch){ .fd = open_log(), .taint = taint() };
	if (watch->fd >= 0)
		lseek(watch->fd, 0, SEEK_END);
}

static bool is_complaint(const char *message)
{
	static const char *const openings[] = {
		"WARNING: ",	    "BUG: ",
		"kernel BUG at",    "Internal error: ",
		"Unable to handle", "watchdog: BUG: ",
		"UBSAN: ",	    "Kernel panic",
		"SError Interrupt", "Oops",
	};

	for (size_t i = 0; i < ARRAY_SIZE(openings); i++)
		if (starts_with(message, openings[i]))
			return true;
	return false;
}

/* A record is "priority,sequence,microseconds,flags;message\n". */
void kernel_news_add(struct kernel_news *news, const char *record)
{
	const char *message = strchr(record, ';');
	unsigned long long fields[3] = { 0 };
	const char *at = record;
	int length;

	if (!message++)
		return;
	for (size_t i = 0; i < ARRAY_SIZE(fields) && at < message; i++) {
		char *end;

		fields[i] = strtoull(at, &end, 10);
		at = end + 1;
	}
	length = (int)strcspn(message, "\n");
	if (news->log.length < LOG_LIMIT)
		text_add(&news->log, "[%5llu.%06llu] %.*s\n", fields[2] / 1000000,
			 fields[2] % 1000000, length, message);
	/* What a program wrote to the log is not the kernel's word. */
	if (!news->complaint && !LOG_FAC(fields[0]) && is_complaint(message))
		news->complaint = xasprintf("%.*s", length, message);
}

static void take_taint(struct kernel_watch *watch, struct kernel_news *news)
{
	int64_t gained = taint() & ~watch->taint & BAD_TAINT;

	watch->taint |= gained;
	if (gained && !news->complaint)
		news->complaint = xasprintf("it gained the taint %#x; see dmesg", (int)gained);
}

void kernel_watch_take(struct kernel_watch *watch, struct kernel_news *news)
{
	char record[RECORD_BYTES];

	*news = (struct kernel_news){ 0 };
	for (int i = 0; watch->fd >= 0 && i < RECORD_LIMIT && next_record(watch->fd, record); i++)
		kernel_news_add(news, record);
	if (watch->fd < 0 || news->log.length)
		take_taint(watch, news);
}

void kernel_watch_end(struct kernel_watch *watch, struct kernel_news *news)
{
	kernel_watch_take(watch, news);
	take_taint(watch, news);
	fd_close(&watch->fd);
}

void kernel_news_free(struct kernel_news *news)
{
	text_free(&news->log);
	free(news->complaint);
}

bool kernel_log_mentions(const char *text)
{
	char record[RECORD_BYTES];
	AUTO_FD int fd = open_log();
	bool found = false;

	for (int i = 0; fd >= 0 && !found && i < RECORD_LIMIT && next_record(fd, record); i++)
		found = strstr(record, text);
	return found;
}
