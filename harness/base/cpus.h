/* SPDX-License-Identifier: GPL-2.0 */
/* Sets of CPUs, and the kernel's list notation for them ("0-3,6"). */
#pragma once

#include "base/units.h"

/* The most that an arm64 kernel can be configured for. */
#define MAX_CPUS 4096

struct cpus {
	uint64_t bits[MAX_CPUS / 64];
};

/* Numbers outside 0 to MAX_CPUS - 1 are never members. */
void cpus_add(struct cpus *set, int64_t cpu);
bool cpus_has(const struct cpus *set, int64_t cpu);
int cpus_count(const struct cpus *set);
/* The lowest member above a CPU, or -1. From -1 it gives the first. */
int cpus_next(const struct cpus *set, int cpu);
void cpus_intersect(struct cpus *set, const struct cpus *other);
/* Keeps at most so many, spread over the set. The seed says which. */
void cpus_thin(struct cpus *set, int most, uint64_t seed);
int cpus_parse(const char *list, struct cpus *set, struct error *error);
/* "0-3,6". The caller frees it. */
char *cpus_format(const struct cpus *set);
/* "CPU 1", "CPUs 0-3,6", or "40 CPUs" where a sentence has no room for the list. */
struct shown show_cpus(const struct cpus *set);
/* The same after " on "; or "" for no CPU. */
struct shown on_cpus(const struct cpus *set);

#define for_each_cpu(cpu, set) \
	for ((cpu) = cpus_next(set, -1); (cpu) >= 0; (cpu) = cpus_next(set, cpu))
