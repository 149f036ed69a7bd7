/* SPDX-License-Identifier: GPL-2.0 */
/* Self-contained HTML pages: no script, no network, and plots as inline SVG. */
#pragma once

#include <stdio.h>

#include "reports/history.h"

/* Call details_load() first, or there are no plots. */
void html_write_results(const struct results *results, FILE *out);
void html_write_comparison(const struct comparison *comparison, FILE *out);
void html_write_history(const struct history *history, FILE *out);

/* The part of a comparison that a history shows too: what differs in the target and the cases. */
void html_write_changes(const struct comparison *comparison, FILE *out);
