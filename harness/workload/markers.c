#include "workload/markers.h"

#include <sys/mman.h>
#include <unistd.h>

int markers_map(struct markers *markers, size_t count, struct error *error)
{
	*markers = (struct markers){ .stride = getpagesize(), .count = count };
	/* A read maps the zero page, which takes no memory and little time. */
	markers->base = mmap(NULL, count * markers->stride, PROT_READ,
			     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
	if (markers->base == MAP_FAILED) {
		markers->base = NULL;
		return fail_errno(error, "cannot map the markers");
	}
	/* A huge page would serve many markers with one fault. Without any, this call fails. */
	madvise(markers->base, count * markers->stride, MADV_NOHUGEPAGE);
	return 0;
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
