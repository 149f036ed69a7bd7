/* SPDX-License-Identifier: GPL-2.0 */
/* What a full report quotes of a failure, from its result and its detail (judge/detail.h). */
#pragma once

#include "api/detail.h"
#include "api/results.h"
#include "base/units.h"

/* A timestamp outside its bracket, in words. An open side reads "-". */
struct quoted_violation {
	struct shown cpu, ticks, time, after, before;
	struct shown miss; /* "48.2 µs late" */
};

struct violation violation_from_json(const json_t *object);
size_t violations_read(const struct result *result, struct violation list[DETAIL_VIOLATIONS]);
struct quoted_violation violation_quote(const struct violation *violation);

/* The caller frees these, and they are "" when there is nothing to say. */

/* "3 of 5 runs (60%)": always of the runs that gave a verdict. A recording has none. */
char *failure_rate(const struct results *results, const struct result *result);
/* "2, 5-7", under --repeat. */
char *failed_runs(const struct result *result);
/* "3,950 of 3,962 comparisons ..." */
char *violated_share(const struct result *result);
/* "[3,018, 3,157] ticks at 62.5 MHz" */
char *error_in_ticks(const struct results *results, const struct result *result);
/* A line for an expectation file that would make this failure an xfail. */
char *known_failure_entry(const struct results *results, const struct result *result);
/* The suspects that the evidence clears. */
char *suspects_cleared(const struct result *result);
/* The command line that made the results. */
char *results_command(const struct results *results);
/* Adds a line for each of the first bad ordinary samples. */
void bad_samples_read(const struct result *result, struct strlist *lines);
/* The same for those and for violations, numbered. */
void bad_samples_explain(const struct result *result, struct strlist *lines);
