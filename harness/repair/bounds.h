/* SPDX-License-Identifier: GPL-2.0 */
/* The straight lines from ticks to true time that pass through some brackets. */
#pragma once

#include "api/detail.h"

#define HULL_POINTS 32

struct moment {
	uint64_t ticks, ns;
};

struct line {
	struct moment through;
	double ns_per_tick;
};

struct span {
	double low, high; /* empty when low > high */
};

/* Only the corners of a convex hull can limit a line. In order of ticks. */
struct hull {
	struct moment points[HULL_POINTS];
	size_t count;
};

/* Zeroed, it has no bracket. */
struct bounds {
	struct hull earliest, latest;
};

uint64_t line_ns(const struct line *line, uint64_t ticks);
/* Either time may be open. */
void bounds_add(struct bounds *bounds, uint64_t ticks, uint64_t after_ns, uint64_t before_ns);
void bounds_merge(struct bounds *bounds, const struct bounds *other);
/* By how much the line may be moved later, to pass through every bracket. */
struct span bounds_shifts(const struct bounds *bounds, const struct line *line);
/* The slopes, in nanoseconds for each tick, of all the lines that do. None is negative. */
struct span bounds_slopes(const struct bounds *bounds);

static inline bool span_empty(struct span span)
{
	return !(span.low <= span.high);
}

static inline struct span span_meet(struct span a, struct span b)
{
	return (struct span){ MAX(a.low, b.low), MIN(a.high, b.high) };
}

/* With one or two AUX records, a line as good as flat passes through them too. */
static inline bool slopes_are_limited(struct span slopes)
{
	return !span_empty(slopes) && slopes.low > slopes.high / 2;
}
