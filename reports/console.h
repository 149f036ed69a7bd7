/* SPDX-License-Identifier: GPL-2.0 */
/* Lines for a program that reads them off a serial console, which printk shares. */
#pragma once

#include <stdio.h>

#include "api/results.h"

#define KTAP_VERSION "KTAP version 1"
#define KTAP_XPASS "# passed, though expected to fail"
#define KTAP_TOTALS "# Totals:"

/* A line in ASCII, in which nothing reads as a LAVA signal. */
void console_line(FILE *out, const char *format, ...) PRINTF(2, 3);
/* The target, what was modelled and the warnings, as lines after "# ". */
void console_preamble(FILE *out, const struct results *results);
/* All that is known of a result, likewise. */
void console_explain(FILE *out, const struct results *results, const struct result *result);
