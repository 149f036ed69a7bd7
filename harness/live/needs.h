/* SPDX-License-Identifier: GPL-2.0 */
/* Whether this machine has what a case needs, and how to get it. */
#pragma once

#include "api/needs.h"
#include "base/base.h"

struct plan;

struct finding {
	bool met;
	char *why; /* what is there, or what is missing */
	char *fix; /* or NULL */
};

/* "spe", "perf-tool", ...; and back, where an unknown name gives 0. */
const char *need_name(enum need need);
unsigned int need_from_name(const char *name);
/* Probes the machine once for each need, and keeps the answer. */
const struct finding *need_probe(enum need need, const struct plan *plan);
