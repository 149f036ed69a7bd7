/* Running the program as a user does, in a scratch folder. */
#pragma once

#include <sys/types.h>

#include "base/text.h"

/* In a command, $T is the scratch folder. The working folder stays the checkout's root. */
struct shell {
	char *folder;
	struct text out, err; /* of the last command */
};

/* Aborts on failure. */
void shell_open(struct shell *shell);
void shell_close(struct shell *shell);
/* Gives the exit code, or -1 after ten minutes. */
int shell_run(struct shell *shell, const char *format, ...) PRINTF(2, 3);
/* Starts a command and leaves it running, with no output. With `exec`, the id is the program's. */
pid_t shell_start(const struct shell *shell, const char *format, ...) PRINTF(2, 3);
/* Repeats a command until it succeeds, or the time is up. */
bool shell_await(struct shell *shell, int seconds, const char *format, ...) PRINTF(3, 4);
/* Writes $T/NAME, with its folders. Aborts on failure. */
void shell_write(const struct shell *shell, const char *name, const char *text);
/* SIGKILL, and waits for it. */
void kill_and_wait(pid_t pid);
