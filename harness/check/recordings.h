/* SPDX-License-Identifier: GPL-2.0 */
/* Analyses whole recordings into the results that reports read. */
#pragma once

#include "api/results.h"
#include "check/analyze.h"

/*
 * Adds the recording's results, warnings and entry in "recordings", and describes the target by it.
 * With a number other than 0, results are named NAME-NUMBER. Errors name the path.
 */
int analyze_path(const char *path, size_t number, const struct analyze_options *options,
		 struct results *results, struct error *error);
