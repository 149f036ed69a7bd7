/* SPDX-License-Identifier: GPL-2.0 */
/* Makes the calls of a program, with this process as its task 0, and logs what each gave. */
#pragma once

#include "explore/offer.h"

/* It lies in memory that outlasts this process, and that the program's tasks share. */
struct running_log {
	struct trial trial; /* at first, only its operations */
	size_t running;	    /* the step */
	int64_t start_ns;
};

/*
 * Returns 0 or an errno, with every event closed. The process exits with 0 if a task cannot be
 * started, and dies of SIGALRM if the program hangs. A forked task closes the descriptors up to
 * this.
 */
int perform_program(const struct offer *offer, struct running_log *log, int own_fd);
