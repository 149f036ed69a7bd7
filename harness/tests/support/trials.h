/* SPDX-License-Identifier: GPL-2.0 */
/* Ordinary recordings, many to a boot of the guest, and what analyze must say of each. */
#pragma once

#include "base/text.h"

#define TRIAL_SPE "-e arm_spe/ts_enable=1/ -c 12000"

/* With -a the trace has perf's own work, for which it runs up to 80 ms between two brackets. */
#define LONG_TURN_NS (200 * NS_PER_MS)

struct trial {
	const char *name;
	const char *options; /* of perf record */
	/* A model's parameter, set for this recording alone: "spe/parameters/zero". Or NULL. */
	const char *parameter;
	int64_t value;
	/* "RESULT:VERDICT ...", each a status or a diagnosis. With no parameter none may fail. */
	const char *verdicts;
	double size;	  /* if not 0, the first result's measurement holds it */
	const char *note; /* part of a note of the first result, or NULL */
	bool compare;	  /* every SPE time that we decode is one that perf script prints */
	int64_t bound_ns; /* or 0 for analyze's own */
};

/* Works in the scratch directory. Adds a line to the text for each thing that is unexpected. */
void trials_run(const char *guest_flags, const struct trial *trials, size_t count,
		struct text *problems);
