/* SPDX-License-Identifier: GPL-2.0 */
/* A test's own directory, and lines of shell that work in it. */
#pragma once

#include "base/text.h"

/* Makes the directory, which is also $T. The test's process must end with scratch_remove(). */
void scratch_make(void);
void scratch_remove(void);
/* The path of something in it. Both of these results last until the next call of the same. */
const char *scratch_path(const char *relative);
/* What the last scratch_shell() wrote to standard output and standard error. */
const char *scratch_output(void);
/* Runs a script with `sh -eu` in the checkout's root, and gives its exit code. */
int scratch_shell(const char *format, ...) PRINTF(1, 2);
