/* SPDX-License-Identifier: GPL-2.0 */
/* An even selection from a stream of ratios, in constant memory, and where their middle lies. */
#pragma once

#include "base/base.h"

#define RATIOS_KEPT 128

/* Zeroed is empty. */
struct ratios {
	float kept[RATIOS_KEPT];
	uint32_t count;
	uint64_t offered, random;
};

struct span {
	double low, high;
};

void ratios_add(struct ratios *ratios, double ratio);
/* The middle half. Both need at least one ratio. */
struct span ratios_quartiles(const struct ratios *ratios);
/* Makes a span hold the mean of the ratios that lie within this share of it. */
struct span ratios_widen(const struct ratios *ratios, struct span span, double noise);
/* Holds the median of whatever the ratios were drawn from, 999 times in 1,000. */
struct span ratios_median(const struct ratios *ratios);
/* The ratios within this share of the lower quartile; false if they are under a third of all. */
bool ratios_low_cluster(const struct ratios *ratios, double bound, struct span *cluster);
/* The least span that holds both. */
struct span span_hull(struct span a, struct span b);
/* Whether all of the span is further from 1 than the bound. */
bool span_is_off(struct span span, double bound);
