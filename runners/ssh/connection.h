/* SPDX-License-Identifier: GPL-2.0 */
/*
 * One connection carries the static program out and its output back, so a board needs no scp, sftp
 * or tar, and the program's directory lives exactly as long as its remote shell.
 */
#pragma once

#include <sys/types.h>

#include "run/options.h"

/* For the login, for each stall of the copy, and for the program's first words. */
#define PATIENCE_NS (120 * NS_PER_S)

struct connection {
	pid_t ssh;
	int to, from;
	int messages; /* ssh's standard error, and the board's */
};

/* Sends the program, and any perf of --send-perf, and starts it with those arguments. */
int connection_open(struct connection *connection, const struct options *options,
		    const struct strlist *arguments, struct error *error);
/*
 * Lets the board tidy up, and gives the program's exit code, or -1 if none came. It adds ssh's last
 * words to the error; if the program never started, they say whether the board is down.
 */
int connection_close(const struct connection *connection, bool has_started, struct error *error);
