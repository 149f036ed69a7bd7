/* Assertions on text that show the text when they fail. For tests, after criterion.h. */
#pragma once

#include <string.h>

#define assert_has(text, part) cr_assert(strstr(text, part), "no \"%s\" in:\n%s", part, text)
#define assert_lacks(text, part) cr_assert(!strstr(text, part), "\"%s\" is in:\n%s", part, text)

/* Runs a command in a struct shell, which must exit with the code. */
#define assert_exit(shell, code, ...)                                                    \
	do {                                                                             \
		int exit_code = shell_run(shell, __VA_ARGS__);                           \
		cr_assert_eq(exit_code, code, "exit %d, not %d:\n%s%s", exit_code, code, \
			     (shell)->out.data, (shell)->err.data);                      \
	} while (0)
