/* SPDX-License-Identifier: GPL-2.0 */
/* A runner gets the cases to a target and their results back. Runners register here. */
#pragma once

#include "base/registry.h"
#include "run/session.h"

struct runner {
	const char *name; /* --target NAME, or NAME:ARGUMENT */
	/* Refuses bad options before anything is created. May be NULL. */
	int (*check)(const struct options *options, struct error *error);
	/* Runs the session's pending cases. On failure, the results that came are kept. */
	int (*run)(struct session *session, struct error *error);
	/* Runs `perfproof doctor` on the target, and gives its exit code or -1. NULL for this
	 * machine. */
	int (*doctor)(const struct options *options, struct error *error);
};

/* In an exported guest, what the QEMU runner would add to the target's description. */
#define GUEST_DESCRIPTION "/perfproof/target.json"

extern struct registry runners;
#define RUNNER(id) REGISTERED(struct runner, runners, id)

const struct runner *runner_find(const char *target, struct error *error);
