/* SPDX-License-Identifier: GPL-2.0 */
/* The machines of fixtures/machines: likenesses of real ones, as each machine.conf describes it. */
#pragma once

#include "base/registry.h"
#include "run/options.h"

#define DEFAULT_MACHINE "default"

struct machine {
	const char *name, *summary;
	const char *lacks; /* of the real thing, or NULL */
	const char *cpu_model;
	int64_t cpu_count, memory_mib, counter_hz;
	bool has_el2;
	bool is_nested;		/* the cases run in a KVM guest of it */
	struct strlist models;	/* each a name, and then " PARAMETER=VALUE" for its module */
	struct strlist quirks;	/* NAME[=VALUE] */
	struct strlist configs; /* fragments that a tree needs for it */
	struct strlist skips;	/* globs of the cases that it cannot decide */
};

/* Of struct machine. */
const struct registry *machines(void);
/* Refuses an unknown --machine, and flags that do not go with it or with --accel kvm. */
int machine_check(const struct options *options, struct error *error);
/* The machine of checked options, with their changes to it. It borrows from both. */
struct machine machine_of(const struct options *options);
/* The parameters with which it loads that model, or NULL if it does not. */
const char *machine_model(const struct machine *machine, const char *name);
