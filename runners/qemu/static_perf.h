/* SPDX-License-Identifier: GPL-2.0 */
/* A perf that needs no library, for a board that has none of its own. */
#pragma once

#include "base/base.h"

/* The error is the end of a sentence about the file: "cannot be read: ...". */
int arm64_program_check(const char *path, bool *is_static, struct error *error);
/* Refuses what is neither one of Debian's versions nor a static arm64 program, at no cost. */
int static_perf_check(const char *wanted, struct error *error);
/* The program's path, for the caller to free. A version is built once, into the cache. */
char *static_perf_get(const char *wanted, struct error *error);
