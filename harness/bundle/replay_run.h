/* Judging the evidence in a result folder again. */
#pragma once

#include "api/results.h"

/* Gives the folder's run with today's verdicts, under its own bound and expectations. Only reads.
 */
int replay_run(struct results *results, const char *folder, struct error *error);
