// SPDX-License-Identifier: GPL-2.0
#include "cases/period/work.h"

#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/process.h"

/* Some time slices of a host, and far more than a tick's handler takes on silicon. */
#define WATCH_NS (12 * NS_PER_MS)
#define HELD_UP_NS (100 * NS_PER_US)
/* Frequency mode starts with 20 restarts, and this much for each is 1% of its usual run. */
#define SLOW_RESTART_NS (16 * NS_PER_US)

/* One page of its own, so that neither the page size nor huge pages matter. */
int fault_pages(unsigned int count, struct error *error)
{
	static volatile char *page;

	if (!page) {
		void *mapped = mmap(NULL, getpagesize(), PROT_READ | PROT_WRITE,
				    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

		if (mapped == MAP_FAILED)
			return fail_errno(error, "cannot map a page");
		page = mapped;
	}
	for (unsigned int i = 0; i < count; i++) {
		if (madvise((void *)page, getpagesize(), MADV_DONTNEED))
			return fail_errno(error, "cannot discard a page");
		(void)*page;
	}
	return 0;
}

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
