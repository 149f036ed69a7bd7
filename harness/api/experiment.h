/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Experiments: recordings that follow a failure and change one thing, to part its suspects. They
 * never change its verdict. A result stores them as
 *
 *   {"runs": [{"name": "pct_enable=1" | "CPU 3 alone", "cpu": 3, "status": S, "diagnosis": D,
 *              "error_ns": [LOW, HIGH], "reason": TEXT}], "conclusions": [TEXT]}
 */
#pragma once

#include "api/result.h"

/* What an experiment showed of the failure. */
enum experiment_outcome {
	EXPERIMENT_UNKNOWN, /* it was not made, or gave no verdict */
	EXPERIMENT_PASSES,
	EXPERIMENT_SAME, /* an error in time of the same size */
	EXPERIMENT_DIFFERS,
};

/* The CPU is -1 unless it ran on one alone. */
void experiment_add(struct result *failure, const char *name, int cpu, const struct result *seen);
void experiment_conclude(struct result *failure, const char *format, ...) PRINTF(2, 3);

const json_t *experiment_runs(const struct result *failure);
enum experiment_outcome experiment_outcome(const struct result *failure, const json_t *run);
/* The same for the run of that name. */
enum experiment_outcome experiment_named(const struct result *failure, const char *name);
/* Adds the CPUs that gave this outcome alone. */
void experiment_cpus(const struct result *failure, enum experiment_outcome outcome,
		     struct cpus *cpus);
