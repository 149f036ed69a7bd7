/* SPDX-License-Identifier: GPL-2.0 */
/* The results of a run, from the KTAP that it printed to a console. */
#pragma once

#include "api/results.h"

/*
 * Reads the last run in the file, or else the file as results_load() does. A result that cannot be
 * read is an error that names its lines.
 */
int ktap_log_load(struct results *results, const char *path, struct error *error);
