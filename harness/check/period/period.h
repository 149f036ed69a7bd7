/* SPDX-License-Identifier: GPL-2.0 */
/* The account of a recording's samples, for a live case. */
#pragma once

#include "api/result.h"
#include "check/period/stalls.h"

/* Reads the whole recording, knowing when its workload was held up. One that cannot be read is an
 * error. */
void period_judge_stream(FILE *stream, struct stalls stalls, struct result *result);
