#include "live/outside.h"

#include <fcntl.h>
#include <linux/rtc.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <time.h>
#include <unistd.h>

#include "base/files.h"
#include "base/process.h"
#include "live/machine.h"

#define RTC_DEVICE "/dev/rtc0"
#define RTC_POLL_NS (500 * NS_PER_US)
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

static int rtc_seconds(int fd, int64_t *seconds)
{
	struct rtc_time now;

	if (ioctl(fd, RTC_RD_TIME, &now))
		return -1;
	*seconds = timegm(&(struct tm){ .tm_sec = now.tm_sec,
					.tm_min = now.tm_min,
					.tm_hour = now.tm_hour,
					.tm_mday = now.tm_mday,
					.tm_mon = now.tm_mon,
					.tm_year = now.tm_year });
	return 0;
}

const char *outside_name(void)
{
	int64_t seconds;
	bool readable;
	int fd;

	if (host.question)
		return "host";
	fd = open(RTC_DEVICE, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return NULL;
	readable = !rtc_seconds(fd, &seconds);
	close(fd);
	return readable ? "rtc" : NULL;
}

/* The second turned between the start of the last read that gave the old one and this one's end. */
static int await_rtc_second(int fd, struct outside_reading *reading, struct error *error)
{
	int64_t deadline_ns = monotonic_ns() + 5 * NS_PER_S;
	int64_t old = -1, now;

	while (monotonic_ns() < deadline_ns) {
		uint64_t start_ticks = counter_read();

		if (rtc_seconds(fd, &now))
			return fail_errno(error, "cannot read " RTC_DEVICE);
		if (old >= 0 && now == old + 1) {
			reading->after_ticks = counter_read();
			reading->outside_ns = now * NS_PER_S;
			return 0;
		}
		old = now;
		reading->before_ticks = start_ticks;
		sleep_ns(RTC_POLL_NS);
	}
	return fail(error, RTC_DEVICE " does not tick");
}

static int ask_host(struct outside_reading *reading, struct error *error)
{
	char answer[32] = "";

	reading->before_ticks = counter_read();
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

int outside_read(struct outside_reading *reading, struct error *error)
{
	int fd, status;

	for (int try = 0; host.question && try < HOST_TRIES; try++) {
		struct outside_reading next;

		if (ask_host(&next, error))
			return -1;
		if (!try || next.after_ticks - next.before_ticks <
				    reading->after_ticks - reading->before_ticks)
			*reading = next;
	}
	if (host.question)
		return 0;
	fd = open(RTC_DEVICE, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return fail_errno(error, "cannot open " RTC_DEVICE);
	status = await_rtc_second(fd, reading, error);
	close(fd);
	return status;
}
