// SPDX-License-Identifier: GPL-2.0
#include "check/period/ratios.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Reservoir sampling: taking every nth would alias with the tick. */
void ratios_add(struct ratios *ratios, double ratio)
{
	uint64_t at = ratios->offered++;

	if (at < RATIOS_KEPT)
		ratios->count++;
	else
		at = random_between(&ratios->random, 0, at);
	if (at < RATIOS_KEPT)
		ratios->kept[at] = (float)ratio;
}

static int compare(const void *left, const void *right)
{
	float a = *(const float *)left, b = *(const float *)right;

	return COMPARE(a, b);
}

/* What is left without this many at either end, widened by the rounding of a float. */
static struct span trimmed(const struct ratios *ratios, uint32_t outer)
{
	float sorted[RATIOS_KEPT];
	double low, high;

	memcpy(sorted, ratios->kept, sizeof(sorted));
	qsort(sorted, ratios->count, sizeof(sorted[0]), compare);
	low = sorted[outer];
	high = sorted[ratios->count - 1 - outer];
	return (struct span){ low - fabs(low) * FLT_EPSILON, high + fabs(high) * FLT_EPSILON };
}

struct span ratios_quartiles(const struct ratios *ratios)
{
	return trimmed(ratios, ratios->count / 4);
}

/* The number below the median is binomial, and 3.3 deviations of it are 1.65 * sqrt(n). */
struct span ratios_median(const struct ratios *ratios)
{
	double outer = ratios->count / 2.0 - 1.65 * sqrt(ratios->count);

	return trimmed(ratios, outer > 0 ? (uint32_t)outer : 0);
}

bool ratios_low_cluster(const struct ratios *ratios, double bound, struct span *cluster)
{
	double centre = ratios_quartiles(ratios).low;
	uint32_t members = 0;

	*cluster = (struct span){ centre, centre };
	for (uint32_t i = 0; i < ratios->count; i++) {
		double ratio = ratios->kept[i];

		if (fabs(ratio - centre) > centre * bound)
			continue;
		cluster->low = fmin(cluster->low, ratio * (1 - FLT_EPSILON));
		cluster->high = fmax(cluster->high, ratio * (1 + FLT_EPSILON));
		members++;
	}
	return 3 * members >= ratios->count;
}

struct span ratios_widen(const struct ratios *ratios, struct span span, double noise)
{
	struct span near = { span.low * (1 - noise), span.high * (1 + noise) }, all = span;
	double count = 0, sum = 0, squares = 0, mean, margin;

	for (uint32_t i = 0; i < ratios->count; i++) {
		double ratio = ratios->kept[i];

		if (ratio < near.low || ratio > near.high)
			continue;
		all = span_hull(all, (struct span){ ratio, ratio });
		count++;
		sum += ratio - span.low;
		squares += (ratio - span.low) * (ratio - span.low);
	}
	/* More than noise makes it so wide, so it holds more than one true ratio. */
	if (!count || span.high - span.low > noise * span.high)
		return all;
	mean = sum / count;
	margin = 4 * sqrt(fmax(0, squares / count - mean * mean) / count);
	mean += span.low;
	return span_hull(
		span, (struct span){ fmax(all.low, mean - margin), fmin(all.high, mean + margin) });
}

struct span span_hull(struct span a, struct span b)
{
	return (struct span){ fmin(a.low, b.low), fmax(a.high, b.high) };
}

bool span_is_off(struct span span, double bound)
{
	return span.low > 1 + bound || span.high < 1 - bound;
}
