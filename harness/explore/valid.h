/* SPDX-License-Identifier: GPL-2.0 */
/* Which calls are valid, and safe, at a point in a program. */
#pragma once

#include "check/stat/state.h"

/* The executor adds an OP_EXIT for each task that is left. */
#define MAX_PROGRAM_OPS (MAX_OPS - MAX_TASKS)
#define MOST_HZ 4000

bool op_is_valid(const struct program_state *state, const struct op *op);
/* Drops each operation that is not valid where it stands. */
void program_make_valid(struct program *program);
