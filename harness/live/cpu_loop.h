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
