/* SPDX-License-Identifier: GPL-2.0 */
/* Recordings with markers under a fault, repaired in the guest, and printed by its own perf. */
#pragma once

#include "base/text.h"

struct repair_trial {
	const char *name;
	const char *parameter; /* of a model, set for this recording alone: "spe/parameters/zero" */
	int64_t value;
	int64_t most_remainder_ns; /* a step may leave one wide AUX record alone on its side */
};

/*
 * Works in the scratch directory. Adds a line to the text for each copy that fails analyze, or has
 * a sample that perf script puts further from its markers than the remainder.
 */
void repair_trials_run(const char *guest_flags, const struct repair_trial *trials, size_t count,
		       struct text *problems);
