/* SPDX-License-Identifier: GPL-2.0 */
/* Defects of the perf tool, which no guest module can inject: made in a healthy run's evidence. */
#pragma once

#include "api/results.h"

/* Changes the evidence of each result, and judges it again. */
int mutate_and_judge(const char *mutation, struct results *results, struct error *error);
