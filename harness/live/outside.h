/* A clock that does not come from this machine's counter: its RTC, or the runner's host. */
#pragma once

#include "base/base.h"

/* The outside clock read this at some moment between two reads of the counter. */
struct outside_reading {
	uint64_t before_ticks, after_ticks;
	int64_t outside_ns;
};

/* The host answers the question, written to one descriptor, with a line of ns on the other. */
void outside_use_host(const char *question, int ask_fd, int answer_fd);
/* "host", "rtc", or NULL when there is none. */
const char *outside_name(void);
/* With an RTC this waits for its next second. */
int outside_read(struct outside_reading *reading, struct error *error);
