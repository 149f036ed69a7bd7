// SPDX-License-Identifier: GPL-2.0
#include "live/outside.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "base/files.h"
#include "base/process.h"
#include "live/machine.h"

/* Only one process at a time may open /dev/rtc0, and it may be the one that sets the RTC. */
#define RTC_DIR "/sys/class/rtc/rtc%d"
#define RTC_SECONDS RTC_DIR "/since_epoch"
#define MAX_RTCS 4
#define RTC_POLL_NS (500 * NS_PER_US)
/* Just after a second has turned, the next is far off, and an emulator pays for each look. */
#define RTC_LAZY_POLL_NS (5 * NS_PER_MS)
#define RTC_LAZY_NS (930 * NS_PER_MS)
#define RTC_PATIENCE_NS (3 * NS_PER_S)
#define HOST_TRIES 8

static struct {
	const char *question;
	int ask_fd, answer_fd;
} host;

void outside_use_host(const char *question, int ask_fd, int answer_fd)
{
	host.question = question;
	host.ask_fd = ask_fd;
	host.answer_fd = answer_fd;
}

int64_t outside_host_ns(void)
{
	return clock_ns(CLOCK_MONOTONIC_RAW);
}

static bool is_efi(int rtc)
{
	AUTO_FREE char *name = file_value(RTC_DIR "/name", rtc);

	return name && starts_with(name, "rtc-efi");
}

/* The first that works, but the firmware's only for want of another; or -1. */
static int find_rtc(void)
{
	int found = -1;

	for (int rtc = 0; rtc < MAX_RTCS && (found < 0 || is_efi(found)); rtc++)
		if (file_number(-1, RTC_SECONDS, rtc) >= 0)
			found = rtc;
	return found;
}

const char *outside_name(void)
{
	int rtc;

	if (host.question)
		return OUTSIDE_HOST;
	rtc = find_rtc();
	if (rtc < 0)
		return NULL;
	return is_efi(rtc) ? OUTSIDE_EFI_RTC : OUTSIDE_RTC;
}

static int rtc_read(int fd, int64_t *now_ns)
{
	char digits[24] = "";

	if (pread(fd, digits, sizeof(digits) - 1, 0) <= 0)
		return -1;
	*now_ns = (int64_t)(strtoull(digits, NULL, 10) * NS_PER_S);
	return 0;
}

/*
 * The second turned between the start of the last read that gave the old one and this one's end.
 * An RTC that is set again and again may never be seen to turn, and then gives its last jump.
 */
static int await_rtc_second(int fd, struct outside_reading *reading,
			    const struct outside_reading *previous, struct error *error)
{
	int64_t deadline_ns = monotonic_ns() + RTC_PATIENCE_NS, old_ns;
	int64_t lazy_end_ns = previous && !previous->jumps ? monotonic_ns() + RTC_LAZY_NS : 0;
	uint64_t old_ticks = previous ? previous->before_ticks : counter_read();

	*reading = (struct outside_reading){ 0 };
	if (previous)
		old_ns = previous->outside_ns;
	else if (rtc_read(fd, &old_ns))
		return fail_errno(error, "cannot read the RTC");
	for (bool is_late = false; !is_late;
	     sleep_ns(!reading->jumps && monotonic_ns() < lazy_end_ns ? RTC_LAZY_POLL_NS
								      : RTC_POLL_NS)) {
		uint64_t start_ticks;
		int64_t now_ns;

		is_late = monotonic_ns() > deadline_ns;
		start_ticks = counter_read();
		if (rtc_read(fd, &now_ns))
			return fail_errno(error, "cannot read the RTC");
		if (now_ns != old_ns) {
			*reading = (struct outside_reading){ old_ticks, counter_read(), now_ns,
							     reading->jumps };
			if ((uint64_t)now_ns - (uint64_t)old_ns == NS_PER_S)
				return 0;
			reading->jumps++;
		}
		old_ns = now_ns;
		old_ticks = start_ticks;
	}
	return reading->jumps ? 0 : fail(error, "the RTC does not tick");
}

static int ask_host(struct outside_reading *reading, struct error *error)
{
	char answer[32] = "";

	*reading = (struct outside_reading){ .before_ticks = counter_read() };
	if (write_all(host.ask_fd, host.question, strlen(host.question)))
		return fail_errno(error, "cannot ask the host for the time");
	for (size_t used = 0; !strchr(answer, '\n');) {
		ssize_t got = read(host.answer_fd, answer + used, sizeof(answer) - 1 - used);

		if (got <= 0)
			return fail(error, "the host did not tell the time");
		used += got;
	}
	reading->after_ticks = counter_read();
	reading->outside_ns = strtoll(answer, NULL, 10);
	return 0;
}

static int read_host(struct outside_reading *reading, struct error *error)
{
	for (int try = 0; try < HOST_TRIES; try++) {
		struct outside_reading next;

		if (ask_host(&next, error))
			return -1;
		if (!try || next.after_ticks - next.before_ticks <
				    reading->after_ticks - reading->before_ticks)
			*reading = next;
	}
	return 0;
}

int outside_read(struct outside_reading *reading, const struct outside_reading *previous,
		 struct error *error)
{
	static char *path;
	AUTO_FD int fd = -1;

	if (host.question) {
		sleep_ns(previous ? NS_PER_S : 0);
		return read_host(reading, error);
	}
	path = path ?: xasprintf(RTC_SECONDS, find_rtc());
	fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return fail_errno(error, "cannot open %s", path);
	return await_rtc_second(fd, reading, previous, error);
}
