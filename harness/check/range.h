/* SPDX-License-Identifier: GPL-2.0 */
/* For a judge that holds readings against a floor and a ceiling, one after another. */
#pragma once

#include <math.h>

#include "api/result.h"

struct allowed {
	double low, high; /* the second may be INFINITY */
	const char *unit;
	unsigned int suspects;
};

/*
 * Counts the reading as a sample, and says whether it is within its range. The first that is not
 * fails the result as too-low or too-high. The text names it: "the count of cycles".
 */
bool expect_within(struct result *result, double value, struct allowed range, const char *format,
		   ...) PRINTF(4, 5);
/* Passes a result that has readings and no verdict yet. The text says what they showed. */
void conclude_within(struct result *result, const char *format, ...) PRINTF(2, 3);
