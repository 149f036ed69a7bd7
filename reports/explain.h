/* SPDX-License-Identifier: GPL-2.0 */
/* A result as lines of text, for the formats that people read. Each is clean and on one line. */
#pragma once

#include <time.h>

#include "api/results.h"
#include "base/units.h"

#define NEXT_LABEL "next: "
#define ENTRY_LABEL "once it is known, its line for --expect is: "

/* "read 1,000; periods 990; unfinished 10" */
char *terms_text(const struct result *result);

/* Adds a line for each attempt that did not pass. */
void attempts_explain(const struct result *result, struct strlist *lines);
/* Adds a line for each experiment, and for each conclusion from them. */
void experiments_explain(const struct result *result, struct strlist *lines);
/*
 * Adds everything known of a result but its name and status, a line for each thing. The measurement
 * and the diagnosis only repeat the reason, and may be left out.
 */
void result_explain(const struct results *results, const struct result *result, bool repeats_reason,
		    struct strlist *lines);
