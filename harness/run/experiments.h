/* SPDX-License-Identifier: GPL-2.0 */
/* Records a case's experiments after it has found an offset. See api/experiment.h. */
#pragma once

#include "run/attempt.h"

/* Together they may take as long as so many attempts. */
#define EXPERIMENT_ATTEMPTS 3

/* The directory is for their evidence, which is not kept. */
int run_experiments(struct attempt attempt, const char *scratch, struct result *failure,
		    struct error *error);
