/* SPDX-License-Identifier: GPL-2.0 */
/* One CPU's timestamps against perf time, thinned evenly, for a report to draw. */
#pragma once

#include "api/detail.h"

/* Zeroed is empty. Its owner frees the points. */
struct etm_curve {
	struct etm_point {
		uint64_t time_ns, ticks;
	} * points;
	size_t count;
	uint64_t offered;
	unsigned int halvings;
};

void etm_curve_add(struct etm_curve *curve, uint64_t time_ns, uint64_t ticks);
void etm_curve_draw(const struct etm_curve *curve, uint64_t origin_ns, json_t *series);
