/* SPDX-License-Identifier: GPL-2.0 */
/* Reads back what console.h writes after "# ". A line that makes no sense is only a note. */
#pragma once

#include "api/results.h"

/* One of those before the first result. */
void preamble_read(struct results *results, const char *comment);
/* One of those after a result's line. Of two that say the same thing, the first holds. */
void explanation_read(struct result *result, const char *comment);
