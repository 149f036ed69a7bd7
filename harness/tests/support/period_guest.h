/* SPDX-License-Identifier: GPL-2.0 */
/* Recordings made in a guest that has the count faults at hand, and analyze's word on them. */
#pragma once

#include "base/base.h"

/*
 * Runs a script in $T/out (see scratch.h) and gives its exit code. It may hold no single quote, and
 * can use $count (the faults' directory), $busy (a workload) and `record FILE OPTION... --
 * COMMAND`.
 */
int period_guest(const char *kernel, const char *script);
/*
 * NULL if the check fails the file with this diagnosis and a measurement that holds the size, or
 * passes it when the diagnosis is empty. Otherwise what it said instead.
 */
const char *period_mismatch(const char *file, const char *check, const char *diagnosis,
			    double size);

/* For files that include Criterion. */
#define expect_analysis(...)                                     \
	do {                                                     \
		const char *said = period_mismatch(__VA_ARGS__); \
		cr_expect_null(said, "%s", said);                \
	} while (0)
