/* SPDX-License-Identifier: GPL-2.0 */
/* `perfproof explore` in a test's own directory, and its reproducers in a guest. */
#pragma once

#include "api/results.h"

/* Into $T/out. Gives its exit code, or -1 if it left no results. */
int explore_in_scratch(const char *flags, struct results *results);
/* Builds each reproducer of $T/out and runs it. scratch_output() then has lines of "NAME CODE". */
int run_reproducers(const char *guest_flags);
/* The exit code of that finding's in such lines, or -1. */
int reproducer_code(const char *lines, const char *name);
