/* SPDX-License-Identifier: GPL-2.0 */
/* The verdicts on CoreSight timestamps, for `perfproof analyze` and for the live cases alike. */
#pragma once

#include "check/etm/stats.h"

typedef void etm_verdict_fn(const struct etm_stats *stats, struct result *result);

/* The trace is complete, and is all packets. */
void etm_judge_decode(const struct etm_stats *stats, struct result *result);
/* They are there when asked for, are not zero, advance, and never fall on one CPU. */
void etm_judge_timestamps(const struct etm_stats *stats, struct result *result);
/* Where they come from the virtual counter, they lie between the kernel's own events. */
void etm_judge_alignment(const struct etm_stats *stats, struct result *result);
/* They put the trace of different CPUs in its true order. */
void etm_judge_cpu_order(const struct etm_stats *stats, struct result *result);

/* One of the last three, which then stands only if the trace and its timestamps are complete. */
void etm_judge(const struct etm_stats *stats, etm_verdict_fn *verdict, struct result *result);
/* Reads a whole recording and gives one verdict. One that cannot be read is an error. */
void etm_judge_stream(FILE *stream, const struct etm_knowledge *knowledge, etm_verdict_fn *verdict,
		      struct result *result);
