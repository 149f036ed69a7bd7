/* SPDX-License-Identifier: GPL-2.0 */
/* Other forms of a program, to be tried in its place. Pure. */
#pragma once

#include "check/stat/program.h"

/*
 * Gives the next valid one from this index on, and moves the index to it. False if there is none.
 * Each is simpler than the program, so that taking them one after another comes to an end.
 */
bool shrink_next(const struct program *program, size_t *index, struct program *simpler);
/* Likewise, the program with more work in one place, if it is short enough to take that. */
bool lengthen_next(const struct program *program, size_t *index, struct program *longer);
/* Numbers its events and tasks in the order of their first use. */
void program_renumber(struct program *program);
