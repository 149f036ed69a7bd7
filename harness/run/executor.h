/* SPDX-License-Identifier: GPL-2.0 */
/* Runs cases on this machine, each in a process of its own. */
#pragma once

#include "run/attempt.h"
#include "run/options.h"

/* Where the executor reports. */
struct sink {
	void *context;
	const char *dir; /* the evidence of a case goes to DIR/NAME */
	int watch_fd;	 /* the run stops when this is hung up; or -1 */
	int (*target)(void *context, json_t *target, struct error *error);
	int (*begin)(void *context, const char *name, int64_t timeout_s, struct error *error);
	/* Takes over what the result holds. */
	int (*result)(void *context, struct result *result, struct error *error);
	int (*warn)(void *context, const char *warning, struct error *error);
	/* If set, this is asked whenever the cases are done, and may add one more. */
	int (*more)(void *context, struct strlist *names, struct error *error);
};

int execute_cases(const struct options *options, const struct strlist *first,
		  const struct sink *sink, struct error *error);
