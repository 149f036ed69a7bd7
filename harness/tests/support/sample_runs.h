/* SPDX-License-Identifier: GPL-2.0 */
/* Made-up runs, for testing and timing the reports. */
#pragma once

#include "reports/format.h"
#include "reports/history.h"

#define FIRST_NIGHT_S 1790812800 /* 2026-10-01T00:00:00Z */
#define NIGHT_S (24 * 3600)

/* Reads runs as they are stored. */
extern const struct history_source stored_runs;

/* A run with no results yet, started at 03:00 of a night that counts from 0. */
void sample_run(struct results *results, const char *board, int night);
/* Adds a result with a time error. */
struct result *sample_result(struct results *results, const char *name, enum status status,
			     int64_t low_ns, int64_t high_ns);
/* A run with every status and every kind of field, and SPE modelled. */
void sample_mixed_run(struct results *results);
/* Saves it as ROOT/night-N/BOARD and frees it. Aborts on failure. */
void sample_save(struct results *results, const char *root, int night);

/* What the format writes, for the caller to free. Aborts on failure. */
char *written_run(const char *format, const struct results *results);
char *written_history(const char *format, const struct history *history);
char *written_comparison(const char *format, const struct comparison *comparison);
