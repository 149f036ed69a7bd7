/* SPDX-License-Identifier: GPL-2.0 */
/* What the cases share that record the phased workload in one of perf's other modes. */
#pragma once

#include "cases/spe/phased.h"

/*
 * Among so many samples in a row, the one nearest to a marker is about a phase's length divided by
 * their number away from it. So it takes short phases to limit a lasting error.
 */
#define MODE_PHASE_NS (30 * NS_PER_US)
#define MODE_SPACING_NS (50 * NS_PER_US)
#define SMALLEST_RECORD 32

#define FEW_CPUS 8

/* The plan on at most so many of its CPUs with SPE, spread over the machine, moved by the seed. */
struct plan some_spe_cpus(const struct plan *plan, int most);
/*
 * Tracing every CPU while visiting each would take time in the square of their number. So this
 * keeps a few, and adds -C for them.
 */
struct plan trace_whole_cpus(const struct plan *plan, struct strlist *options);
/* Adds -m for an AUX buffer of at least this size, which is also at least two pages. */
size_t add_aux_buffer(struct strlist *options, size_t bytes);
/* Judges the times. A pass also needs a count other than 0, to show that the mode took effect. */
void judge_mode(const struct spe_stats *stats, uint64_t count, const char *term, const char *what,
		struct result *result);
