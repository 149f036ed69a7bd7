// SPDX-License-Identifier: GPL-2.0
#include "cases/period/work.h"

#include <sys/mman.h>
#include <unistd.h>

#include "base/process.h"
#include "live/cpu_loop.h"

#define MOST_MIGRATIONS 512
/* Some time slices of a host, and far more than a tick's handler takes on silicon. */
#define WATCH_NS (12 * NS_PER_MS)
#define HELD_UP_NS (100 * NS_PER_US)
#define SHORTEST_ROUND_NS (NS_PER_S / 4)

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

bool is_often_held_up(void)
{
	int64_t last_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID), end_ns = last_ns + WATCH_NS;

	while (last_ns < end_ns) {
		int64_t now_ns;

		spin(0, 4096);
		now_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
		if (now_ns - last_ns > HELD_UP_NS)
			return true;
		last_ns = now_ns;
	}
	return false;
}

int run_on_each_cpu(const struct cpus *cpus, int64_t duration_ns, per_cpu_fn run_on_cpu,
		    void *context, struct error *error)
{
	int64_t most =
		MIN(MOST_MIGRATIONS / MAX(1, cpus_count(cpus)), duration_ns / SHORTEST_ROUND_NS);
	struct cpu_loop loop = { .cpus = cpus,
				 .rounds = duration_ns ? (int)MAX(2, most) : 1,
				 .duration_ns = duration_ns };
	int status;

	while ((status = cpu_loop_next(&loop, error)) > 0) {
		status = run_on_cpu(context, loop.cpu, error);
		if (status)
			break;
	}
	return status;
}
