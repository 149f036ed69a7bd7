/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A loop over the CPUs, in several rounds: one run on each would make a step in time look like an
 * offset between them. A soak spreads the same runs over its duration, so its evidence is no
 * larger.
 */
#pragma once

#include "base/cpus.h"

struct cpu_loop {
	const struct cpus *cpus;
	int rounds;
	int64_t duration_ns;

	int cpu, round; /* of the present run */
	int64_t steps, start_ns;
};

/* Waits until the next run is due and moves to its CPU. Returns 1; 0 after the last; or -1. */
int cpu_loop_next(struct cpu_loop *loop, struct error *error);

typedef int (*per_cpu_fn)(void *context, int cpu, struct error *error);
/*
 * Calls the function on each CPU, once or for a soak's duration, until it returns other than 0.
 * Where event_read() found no counter, that is a skip.
 */
int run_on_each_cpu(const struct cpus *cpus, int64_t duration_ns, per_cpu_fn run_on_cpu,
		    void *context, struct error *error);
