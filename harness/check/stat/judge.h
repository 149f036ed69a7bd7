/* SPDX-License-Identifier: GPL-2.0 */
/* The verdict on the logs of programs. */
#pragma once

#include "api/result.h"
#include "check/stat/model.h"

/* A program fails if this many of its runs break a limit. One alone is an anomaly. */
#define CONFIRMING_RUNS 2

void judge_programs(struct evidence *in, struct result *result);
/* The verdict where no reading broke a limit. */
void judge_coverage(uint64_t programs, const struct model_coverage *coverage,
		    struct result *result);
