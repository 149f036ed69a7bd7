// SPDX-License-Identifier: GPL-2.0
#include "check/etm/curve.h"

#include <stdlib.h>
#include <string.h>

void etm_curve_add(struct etm_curve *curve, uint64_t time_ns, uint64_t ticks)
{
	const struct etm_point point = { time_ns, ticks };

	if (!curve->points)
		curve->points = xcalloc(SERIES_POINTS, sizeof(*curve->points));
	/* A point stands for several. It is a zero if any of them is, so that rare ones show. */
	if (curve->offered++ % (UINT64_C(1) << curve->halvings)) {
		if (!ticks)
			curve->points[curve->count - 1] = point;
		return;
	}
	if (curve->count == SERIES_POINTS) {
		curve->count /= 2;
		curve->halvings++;
		for (size_t i = 0; i < curve->count; i++)
			curve->points[i] = curve->points[2 * i + !curve->points[2 * i + 1].ticks];
	}
	curve->points[curve->count++] = point;
}

static int by_time(const void *left, const void *right)
{
	const struct etm_point *one = left, *other = right;

	return COMPARE(one->time_ns, other->time_ns);
}

/* From a shared sink, one CPU's trace comes in several buffers and so out of order. */
void etm_curve_draw(const struct etm_curve *curve, uint64_t origin_ns, json_t *series)
{
	struct etm_point sorted[SERIES_POINTS];

	memcpy(sorted, curve->points, curve->count * sizeof(*sorted));
	qsort(sorted, curve->count, sizeof(*sorted), by_time);
	for (size_t i = 0; i < curve->count; i++)
		series_point(series, (double)(sorted[i].time_ns - origin_ns),
			     (double)sorted[i].ticks);
}
