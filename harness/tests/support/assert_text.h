/* SPDX-License-Identifier: GPL-2.0 */
/* Assertions on text that show the text when they fail. For tests, after criterion.h. */
#pragma once

#include <string.h>

#include "tests/support/scratch.h"

#define assert_has(text, part) cr_assert(strstr(text, part), "no \"%s\" in:\n%s", part, text)
#define assert_lacks(text, part) cr_assert(!strstr(text, part), "\"%s\" is in:\n%s", part, text)

/* Runs a line with scratch_shell(), which must exit with the code. */
#define assert_exit(code, ...)                                                         \
	do {                                                                           \
		int exit_code = scratch_shell(__VA_ARGS__);                            \
		cr_assert_eq(exit_code, code, "exit %d, not %d:\n%s", exit_code, code, \
			     scratch_output());                                        \
	} while (0)
