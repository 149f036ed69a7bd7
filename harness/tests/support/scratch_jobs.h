/* SPDX-License-Identifier: GPL-2.0 */
/* More for a test's own directory: files in it, and commands that run while the test goes on. */
#pragma once

#include <sys/types.h>

#include "tests/support/scratch.h"

/* Writes $T/RELATIVE, with its directories. */
void scratch_write(const char *relative, const char *text);
/* Starts a line of shell, with no output. After `exec`, the id is the program's. */
pid_t scratch_start(const char *format, ...) PRINTF(1, 2);
/* Repeats a line of shell until it succeeds, or the time is up. */
bool scratch_await(int seconds, const char *format, ...) PRINTF(2, 3);
/* SIGKILL, and waits for it. */
void kill_and_wait(pid_t pid);
