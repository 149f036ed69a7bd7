/* SPDX-License-Identifier: GPL-2.0 */
/* Many runs, sorted into boards and nights. Plain data, which the formats draw. */
#pragma once

#include "reports/comparison.h"

/* What one run said of one case. */
struct outcome {
	bool present; /* the run had the case; if not, the rest is zero */
	enum status status;
	uint32_t runs, failures; /* verdicts: at most one, but for --repeat */
	struct measurement measurement;
};

enum trend {
	TREND_UNKNOWN, /* fewer than two measurements */
	TREND_STEADY,
	TREND_RISING,
	TREND_FALLING,
	TREND_WIDENING,
};

/* One case on one board. */
struct case_history {
	struct outcome *outcomes; /* one for each night of the board */
	uint64_t runs, failures;  /* their sums */
	bool flaky;
	enum trend trend;
	struct measurement early, late; /* medians of the first and the last third */
};

/* One run on one board. */
struct night {
	char *dir;
	char started[24]; /* "2026-12-25T03:00:00Z" */
	int64_t started_s;
	char *kernel;
	char *faults; /* those injected, or "" */
	size_t tally[STATUS_COUNT];
};

struct board {
	char *name;
	struct night *nights; /* oldest first; at least one */
	size_t night_count;
	struct case_history *tracks; /* one for each case of the history */
	bool overdue;		     /* it has no run in the latest night of the others */
	struct results latest;
	/* The last earlier run that has a verdict; with none, changes.old is NULL. */
	struct results previous;
	struct comparison changes;
};

struct history {
	struct strlist cases;
	struct board *boards; /* by name; at least one */
	size_t board_count;
	struct strlist warnings; /* directories that could not be read */
};

/* Adds the path if it is a result directory or file, else the result directories below it. */
int history_find(const char *path, struct strlist *dirs, struct error *error);
/* Gives the results of one directory: as stored, or judged again. */
typedef int (*results_loader)(struct results *results, const char *dir, struct error *error);
/* Threads is 0 unless the loader is safe in threads, and keeps no JSON for later. */
int history_load(struct history *history, const struct strlist *dirs, results_loader load,
		 int threads, struct error *error);
void history_free(struct history *history);
/* Of the boards' latest runs together. An overdue board or an unread directory is an error. */
enum exit_code history_exit_code(const struct history *history);

const struct night *board_last_night(const struct board *board);
bool night_has_verdict(const struct night *night);
/* "spe-zero in DIR; ...", newest first, for each run with an injected fault. The caller frees
 * it. */
char *board_injected(const struct board *board);

/* Fills in the rest of a track from its outcomes. */
void track_judge(struct case_history *track, size_t night_count);
const char *trend_name(enum trend trend);
