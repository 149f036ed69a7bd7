/* SPDX-License-Identifier: GPL-2.0 */
/* What a command takes in time and memory. */
#pragma once

#include "base/base.h"

/* The times are the least of some runs, and the memory the most. */
struct cost {
	double cpu_s, wall_s, memory_mib;
};

/* The words end with NULL, and the command must exit with that code. */
int measure_cost(struct cost *cost, int runs, int code, struct error *error, ...);
