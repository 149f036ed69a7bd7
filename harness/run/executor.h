/* Runs cases on this machine, each in a process of its own. */
#pragma once

#include "run/attempt.h"
#include "run/options.h"

/* Where the executor reports. */
struct sink {
	void *context;
	const char *folder; /* the evidence of a case goes to FOLDER/NAME */
	int watch_fd;	    /* the run stops when this is hung up; or -1 */
	int (*target)(void *context, json_t *target, struct error *error);
	int (*begin)(void *context, const char *name, int64_t timeout_s, struct error *error);
	/* Takes over what the result holds. */
	int (*result)(void *context, struct result *result, struct error *error);
};

int plan_from_options(struct plan *plan, const struct options *options, struct error *error);
/* If this machine lacks something that the case needs, makes the result a skip that says what. */
bool case_cannot_run(const struct case_type *type, const struct plan *plan, struct result *result);
/*
 * Makes as many attempts as --repeat asks for or an inconclusive result earns. The worst one's
 * result replaces the one given, and its evidence is left in the folder.
 */
int repeat_case(struct attempt attempt, const struct options *options, const char *folder,
		struct result *kept, struct error *error);
int execute_cases(const struct options *options, const struct strlist *names,
		  const struct sink *sink, struct error *error);
