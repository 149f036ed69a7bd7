/* SPDX-License-Identifier: GPL-2.0 */
/* Lost coverage must not look green, so some skips are failures. */
#pragma once

#include "api/needs.h"
#include "api/result.h"
#include "run/options.h"

/* What a runner knows that its target offers. Zeroed, it knows nothing. */
struct target_offer {
	unsigned int provided;	  /* needs that it must meet: a skip for one is a failure */
	char *broken[NEED_COUNT]; /* by bit: why a need could not be provided, which is an error */
	struct strlist decidable; /* cases that must give a verdict, if it provides their needs */
};

/* Applies that, and --require. */
void enforce_coverage(const struct target_offer *offer, const struct options *options,
		      struct result *result);
