/* SPDX-License-Identifier: GPL-2.0 */
/* The directory that receives a run's results and evidence. */
#pragma once

#include "base/base.h"

/*
 * Creates the directory, or with none asked for a new out/DATE, and holds it against other runs
 * until this process ends. An earlier run in it is an error, unless force clears it or keep keeps
 * it. A directory that holds anything else is never cleared. The caller frees the path.
 */
char *output_dir_claim(const char *wanted, bool force, bool keep, struct error *error);
/* Whether a run or an analysis has claimed it. */
bool output_dir_is_ours(const char *path);
