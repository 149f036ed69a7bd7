/* SPDX-License-Identifier: GPL-2.0 */
/* Makes this machine ready for programs, and finds what they can use. */
#pragma once

#include "api/plan.h"
#include "explore/execute.h"
#include "live/event.h"

struct probed_machine {
	struct offer offer;
	struct event held[KIND_COUNT];
	pid_t sleeper; /* the task of those, or 0 */
	bool has_made_cgroups;
	struct executor executor;
};

/* For those programs, or with none for any. Call machine_release() even if it fails. */
int machine_probe(struct probed_machine *machine, const struct plan *plan,
		  const struct program *programs, size_t count, struct error *error);
void machine_release(struct probed_machine *machine);
