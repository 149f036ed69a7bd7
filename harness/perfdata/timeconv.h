/* SPDX-License-Identifier: GPL-2.0 */
/* Counter ticks to perf time, with the parameters of the mmap page or of a TIME_CONV record. */
#pragma once

#include "base/base.h"

struct time_conv {
	uint64_t shift, mult, zero;
	uint64_t cycles, mask; /* apply only to a short counter */
	bool has_zero;	       /* cap_user_time_zero */
	bool is_short;	       /* cap_user_time_short */
};

/* The nanoseconds since the counter's own zero. Exact modulo 2^64, at any uptime. */
static inline uint64_t ticks_scaled(const struct time_conv *conv, uint64_t ticks)
{
	if (conv->is_short)
		ticks = conv->cycles + ((ticks - conv->cycles) & conv->mask);
	return (uint64_t)((unsigned __int128)ticks * conv->mult >> (conv->shift & 63));
}

/* time_zero is a negative number stored unsigned, so the sum is meant to wrap. */
static inline uint64_t ticks_to_ns(const struct time_conv *conv, uint64_t ticks)
{
	return conv->zero + ticks_scaled(conv, ticks);
}

static inline double ns_per_tick(const struct time_conv *conv)
{
	return (double)conv->mult / (double)(UINT64_C(1) << (conv->shift & 63));
}

/* A span of ticks in nanoseconds, rounded up. */
static inline int64_t span_ns(const struct time_conv *conv, uint64_t ticks)
{
	unsigned __int128 scaled = (unsigned __int128)ticks * conv->mult;
	unsigned int shift = conv->shift & 63;

	return (int64_t)MIN((scaled + (UINT64_C(1) << shift) - 1) >> shift, INT64_MAX / 8);
}
