/* SPDX-License-Identifier: GPL-2.0 */
/* The defects of an ETM timestamp source, and the groups of CPUs that verdicts speak of. */
#pragma once

#include "base/units.h"
#include "check/etm/stats.h"

#define SOURCE_SUSPECTS (SUSPECT_HARDWARE | SUSPECT_FIRMWARE | SUSPECT_KERNEL)
#define TRACE_SUSPECTS (SUSPECT_HARDWARE | SUSPECT_KERNEL)
#define MIN_TIMESTAMPS 8

/* Some of the CPUs, and their totals. */
struct etm_group {
	size_t count;
	struct cpus cpus;
	struct etm_cpu_stats sum;
};

typedef bool etm_cpu_test(const struct etm_stats *stats, const struct etm_cpu_stats *cpu_stats);

/* Those that pass the test. */
struct etm_group etm_gather(const struct etm_stats *stats, etm_cpu_test *test);
bool etm_has_trace(const struct etm_stats *stats, const struct etm_cpu_stats *cpu_stats);
bool etm_owes_timestamps(const struct etm_stats *stats, const struct etm_cpu_stats *cpu_stats);
/* A live case ran its workload there. */
bool etm_is_required(const struct etm_stats *stats, const struct etm_cpu_stats *cpu_stats);
/* Enough timestamps, and nothing wrong with them. */
bool etm_is_sound(const struct etm_stats *stats, const struct etm_cpu_stats *cpu_stats);
/* Fails the result for zero, missing, stuck or backwards timestamps, which are of no use at all. */
bool etm_source_fails(const struct etm_stats *stats, struct result *result);
