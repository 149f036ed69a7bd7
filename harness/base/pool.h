/* SPDX-License-Identifier: GPL-2.0 */
/* Runs programs side by side, and hands on what each prints, line by line. */
#pragma once

#include "base/process.h"

struct job {
	struct strlist argv; /* the pool frees it */
	void *context;
	/* Once it has ended: its exit code or -1, and how it ended. */
	int code;
	struct error ending;

	pid_t pid;
	int output;	  /* or -1 */
	struct text line; /* not yet ended */
};

struct pool {
	size_t at_once;
	bool with_stdout; /* otherwise only standard error is handed on */
	void (*line)(struct job *job, const char *line);
	void (*ended)(struct job *job);
};

/* After an interrupt it starts no more jobs. The others get SIGTERM, and the time to clean up. */
void pool_run(const struct pool *pool, struct job *jobs, size_t count);
