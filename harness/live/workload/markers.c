// SPDX-License-Identifier: GPL-2.0
#include "live/workload/markers.h"

#include <sys/mman.h>
#include <unistd.h>

#include "base/process.h"

/* With no event on it. Twice what it takes at one instruction a nanosecond. */
#define SLOW_MARKER_NS 2500

/*
 * A system-wide recording also has the faults of other programs, and those of perf's child before
 * its exec. So markers lie where the kernel maps nothing unasked: below our own text, within 36
 * bits. The pid chooses one of several places, which keeps two workloads apart.
 */
#define FIRST_PLACE UINT64_C(0x300000000)
#define PLACE_BYTES (UINT64_C(1) << 30)
#define PLACES 16

static int map_near(uintptr_t address, struct markers *markers, size_t count, struct error *error)
{
	*markers = (struct markers){ .stride = getpagesize(), .count = count };
	/* A read maps the zero page, which takes no memory and little time. */
	/* NOLINTNEXTLINE(performance-no-int-to-ptr): mmap() takes its hint as a pointer. */
	markers->base = mmap((void *)address, count * markers->stride, PROT_READ,
			     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
	if (markers->base == MAP_FAILED) {
		markers->base = NULL;
		return fail_errno(error, "cannot map the markers");
	}
	/* A huge page would serve many markers with one fault. Without any, this call fails. */
	madvise(markers->base, count * markers->stride, MADV_NOHUGEPAGE);
	return 0;
}

int markers_map(struct markers *markers, size_t count, struct error *error)
{
	return map_near(FIRST_PLACE + getpid() % PLACES * PLACE_BYTES, markers, count, error);
}

void markers_rearm(const struct markers *markers)
{
	madvise(markers->base, markers->count * markers->stride, MADV_DONTNEED);
}

void markers_unmap(struct markers *markers)
{
	if (markers->base)
		munmap(markers->base, markers->count * markers->stride);
	markers->base = NULL;
}

int marker_cost_ns(int64_t *cost_ns, struct error *error)
{
	struct markers trial;

	if (map_near(0, &trial, 16, error))
		return -1;
	*cost_ns = INT64_MAX;
	for (size_t i = 0; i < trial.count; i++) {
		int64_t start_ns = monotonic_ns(), took_ns;

		marker_hit(&trial, i);
		took_ns = monotonic_ns() - start_ns;
		*cost_ns = MIN(*cost_ns, took_ns);
	}
	markers_unmap(&trial);
	return 0;
}

bool markers_are_slow(void)
{
	struct error ignored;
	int64_t cost_ns;

	return !marker_cost_ns(&cost_ns, &ignored) && cost_ns > SLOW_MARKER_NS;
}
