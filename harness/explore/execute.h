/* SPDX-License-Identifier: GPL-2.0 */
/* Runs programs on this machine, and logs what each call gave. */
#pragma once

#include <sys/types.h>

#include "explore/offer.h"

/*
 * The process that is task 0 of one program after another, since a new one would cost an emulator
 * as much as the program does. If a program kills it, the next starts another.
 */
struct executor {
	const struct offer *offer;
	pid_t pid;	/* or 0 */
	int begin, end; /* pipes: a byte on the one starts a program, and one on the other follows
			   it */
};

void executor_stop(struct executor *executor);
/* Fills in all of the log but its number. The program may come from anywhere. */
int execute_program(struct executor *executor, const struct program *program, struct trial *trial,
		    struct error *error);
