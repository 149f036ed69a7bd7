/* SPDX-License-Identifier: GPL-2.0 */
/* Judging the evidence in a result directory again. */
#pragma once

#include "api/results.h"

/* Gives the directory's run with today's verdicts, under its own bound and expectations. Only
 * reads.
 */
int replay_run(struct results *results, const char *dir, struct error *error);
