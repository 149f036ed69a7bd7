/* SPDX-License-Identifier: GPL-2.0 */
/* The verdicts on SPE trace, for `perfproof analyze` and for the live cases alike. */
#pragma once

#include "check/spe/stats.h"

typedef void spe_verdict_fn(const struct spe_stats *stats, struct result *result);

/* It is whole, and every byte belongs to a record. */
void spe_judge_decode(const struct spe_stats *stats, struct result *result);
/* Its timestamps are there, and advance on each CPU. */
void spe_judge_order(const struct spe_stats *stats, struct result *result);
/* They lie between the workload's markers; with no knowledge of those, within their AUX records. */
void spe_judge_alignment(const struct spe_stats *stats, struct result *result);
/* Context packets name the task that was running. */
void spe_judge_context(const struct spe_stats *stats, struct result *result);
/* The status that a verdict would have. */
enum status spe_status(const struct spe_stats *stats, spe_verdict_fn *verdict, int64_t bound_ns);

/* One of those or a case's own, which then stands only if the trace is whole and in order. */
void spe_judge(const struct spe_stats *stats, spe_verdict_fn *verdict, struct result *result);
/* Reads a whole recording and gives one verdict. One that cannot be read is an error. */
void spe_judge_stream(FILE *stream, const struct spe_knowledge *knowledge, spe_verdict_fn *verdict,
		      struct result *result);
