#include "cases/period/work.h"

#include <sys/mman.h>
#include <unistd.h>

#include "base/process.h"
#include "live/machine.h"

#define MOST_VISITS 512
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

int visit_cpus(const struct cpus *cpus, int64_t duration_ns, visitor visit, void *context,
	       struct error *error)
{
	int64_t most = MAX(2, MOST_VISITS / MAX(1, cpus_count(cpus)));
	int64_t step_ns = MAX(SHORTEST_ROUND_NS, duration_ns / (most - 1));
	int64_t begin_ns = monotonic_ns();
	int cpu, status;

	for (int64_t next_ns = step_ns;; next_ns += step_ns) {
		int64_t elapsed_ns;

		for_each_cpu(cpu, cpus) {
			status = pin_to_cpu(cpu, error);
			if (!status)
				status = visit(context, cpu, error);
			if (status)
				return status;
		}
		elapsed_ns = monotonic_ns() - begin_ns;
		if (elapsed_ns >= duration_ns)
			return 0;
		if (elapsed_ns < next_ns)
			sleep_ns(MIN(next_ns, duration_ns) - elapsed_ns);
	}
}
