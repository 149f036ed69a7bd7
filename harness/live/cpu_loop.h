/*
 * A tour of the CPUs, in several laps: one visit to each would make a step in time look like an
 * offset between them. A soak spreads the same visits over its duration, so its evidence is no
 * larger.
 */
#pragma once

#include "base/cpus.h"

struct tour {
	const struct cpus *cpus;
	int laps;
	int64_t duration_ns;

	int cpu, lap; /* of the present visit */
	int64_t visits, start_ns;
};

/* Waits until the next visit is due and moves to its CPU. Returns 1; 0 after the last; or -1. */
int tour_next(struct tour *tour, struct error *error);
