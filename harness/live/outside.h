/* SPDX-License-Identifier: GPL-2.0 */
/* A clock that does not come from this machine's counter: its RTC, or the runner's host. */
#pragma once

#include "base/base.h"

#define OUTSIDE_RTC "rtc"
#define OUTSIDE_EFI_RTC "EFI rtc"
#define OUTSIDE_HOST "host's raw clock"

/* The outside clock read this at some moment between two reads of the counter. */
struct outside_reading {
	uint64_t before_ticks, after_ticks;
	int64_t outside_ns;
	int64_t jumps; /* how often, since the reading before, it moved by other than one second */
};

/* The host answers the question, written to one descriptor, with a line of ns on the other. */
void outside_use_host(const char *question, int ask_fd, int answer_fd);
/* That answer: CLOCK_MONOTONIC_RAW, which no time daemon slews or steps. */
int64_t outside_host_ns(void);
/* One of the names above, or NULL when there is none. */
const char *outside_name(void);
/*
 * Takes a reading about a second after the previous one, which must have only just been taken, or
 * as soon as it can if that is NULL. An RTC is watched all the while, until its second turns.
 */
int outside_read(struct outside_reading *reading, const struct outside_reading *previous,
		 struct error *error);
