// SPDX-License-Identifier: GPL-2.0
#include "cases/period/work.h"

#include <sys/ioctl.h>

#include "base/process.h"

/* Some time slices of a host, and far more than a tick's handler takes on silicon. */
#define WATCH_NS (12 * NS_PER_MS)
#define HELD_UP_NS (100 * NS_PER_US)
/* Frequency mode starts with 20 restarts, and this much for each is 1% of its usual run. */
#define SLOW_RESTART_NS (16 * NS_PER_US)

bool may_count_kernel(void)
{
	struct perf_event_attr attr = event_attr(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY);
	struct error ignored;
	struct event event;

	attr.exclude_kernel = 0;
	if (event_open(&event, &attr, NULL, &ignored))
		return false;
	event_close(&event);
	return true;
}

bool pmu_is_slow(void)
{
	struct perf_event_attr attr = event_attr(PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES);
	int64_t least_ns = INT64_MAX;
	struct error ignored;
	struct event event;

	if (event_open(&event, &attr, NULL, &ignored))
		return false;
	for (int i = 0; i < 4; i++) {
		int64_t start_ns = monotonic_ns(), took_ns;

		event_ioctl(&event, PERF_EVENT_IOC_DISABLE, 0, &ignored);
		event_ioctl(&event, PERF_EVENT_IOC_ENABLE, 0, &ignored);
		took_ns = monotonic_ns() - start_ns;
		least_ns = MIN(least_ns, took_ns);
	}
	event_close(&event);
	return least_ns > SLOW_RESTART_NS;
}

bool is_often_held_up(void)
{
	int64_t last_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID), end_ns = last_ns + WATCH_NS;

	while (last_ns < end_ns) {
		int64_t now_ns;

		busy_loop(4096);
		now_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
		if (now_ns - last_ns > HELD_UP_NS)
			return true;
		last_ns = now_ns;
	}
	return false;
}
