/* SPDX-License-Identifier: GPL-2.0 */
/* Records a case again: under --repeat, after an inconclusive result, and for each SPE PMU. */
#pragma once

#include "run/attempt.h"
#include "run/options.h"

/*
 * Makes as many attempts as --repeat asks for or an inconclusive result earns. The worst one's
 * result replaces the one given, and its evidence is left in the directory.
 */
int repeat_case(struct attempt attempt, const struct options *options, const char *dir,
		struct result *kept, struct error *error);
int64_t most_attempts(const struct attempt *attempt, const struct options *options);
