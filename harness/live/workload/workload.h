/* SPDX-License-Identifier: GPL-2.0 */
/* Workloads that perf records: `perfproof workload NAME ARGUMENT...`. They register here. */
#pragma once

#include "base/registry.h"

struct workload {
	const char *name;
	/* The arguments are those after the name. */
	int (*run)(const struct strlist *arguments, struct error *error);
};

extern struct registry workloads;
#define WORKLOAD(id) REGISTERED(struct workload, workloads, id)

/* The first word is the name. */
int workload_run(const struct strlist *words, struct error *error);
