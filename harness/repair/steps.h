/* SPDX-License-Identifier: GPL-2.0 */
/* Finds where a CPU's time jumps, if one jump between two constant errors explains its brackets. */
#pragma once

#include "repair/brackets.h"

/* The step comes after the one timestamp, and no later than the other. */
struct step_zone {
	bool fits; /* no constant error does, and one step does */
	uint64_t after, until;
	struct span size_ns;
	struct bracket start; /* the first of an AUX record before it, where decoding may begin */
};

/* Fills in the zone of each CPU, at its number plus 1. */
int steps_narrow(const struct correction *correction, const struct brackets *brackets,
		 struct step_zone zones[MAX_CPUS + 1], struct error *error);
/*
 * Reads the original again, and gives each CPU whose zone fits its step: at the longest gap that
 * could hold it. A CPU with no such gap gets none.
 */
int steps_place(FILE *original, struct correction *correction,
		const struct step_zone zones[MAX_CPUS + 1], struct error *error);
