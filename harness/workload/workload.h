/* Workloads that perf records: `perfproof workload NAME ARGUMENT...`. They register here. */
#pragma once

#include "base/text.h"

struct workload {
	const char *name;
	/* The arguments are those after the name. */
	int (*run)(const struct strlist *arguments, struct error *error);
};

void workload_register(const struct workload *workload);
#define WORKLOAD(id) REGISTERED(struct workload, workload_register, id)

/* The first word is the name. */
int workload_run(const struct strlist *words, struct error *error);
