/* SPDX-License-Identifier: GPL-2.0 */
/* The cases that run one pattern of a program for each common kind of event. */
#pragma once

#include "cases/stat/program_case.h"

/* Page faults, both clocks, cycles, instructions and context switches. */
#define COUNTING_KINDS (KIND_CONTEXT_SWITCHES + 1)

/* The pattern is such a case's variant. Gives the number of programs. */
size_t counting_programs(const struct program *pattern, struct program programs[COUNTING_KINDS]);
int record_counting(struct evidence *out, const struct plan *plan, struct error *error);
