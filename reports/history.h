/* SPDX-License-Identifier: GPL-2.0 */
/* Many runs, sorted into boards and nights. Plain data, which the formats draw. */
#pragma once

#include "reports/comparison.h"

/* What one run said of one case. */
struct outcome {
	struct measurement measurement;
	uint32_t runs, failures; /* verdicts: at most one, but for --repeat */
	enum status status : 8;
	enum diagnosis diagnosis : 8;
	bool present; /* the run had the case; if not, only is_lost may be set */
	bool inconclusive;
	bool is_lost; /* it should have given a verdict on this board, and gave none */
};

enum trend {
	TREND_UNKNOWN, /* fewer than two measurements */
	TREND_STEADY,
	TREND_RISING,
	TREND_FALLING,
	TREND_WIDENING,
	TREND_STEP,
};

/* Two nights of a board, by their places, between which something happened. */
struct transition {
	size_t before, after; /* both are 0 if there is none */
};

/* One case on one board. */
struct case_history {
	struct outcome **outcomes; /* one for each night of the board, which owns it */
	uint64_t runs, failures;   /* their sums */
	bool flaky;
	enum trend trend;
	/* Medians of the first and the last third, or of the two sides of a step. */
	struct measurement early, late;
	struct transition step;
	struct transition onset; /* of the failure that it has now */
};

/* Of a run, or of a board by its latest. The worst come first. */
enum state {
	STATE_FAILED,
	STATE_DOWN,
	STATE_ERROR,
	STATE_OVERDUE, /* a board with no run in the latest night of the others */
	STATE_UNCHECKED,
	STATE_LOST_COVERAGE,
	STATE_PASSED,
	STATE_RETIRED,
};
#define STATE_COUNT 8

/* One run on one board. */
struct night {
	char *dir;
	char started[24]; /* "2026-12-25T03:00:00Z" */
	int64_t started_s;
	json_t *setup; /* see target_setup() */
	char *faults;  /* those injected, or "" */
	size_t tally[STATUS_COUNT];
	size_t lost; /* cases */
	enum state state;
	struct outcome *outcomes; /* in the run's order */
};

struct board {
	char *name;
	struct night *nights; /* oldest first; at least one, unless it is retired */
	size_t night_count;
	struct case_history *tracks; /* one for each case of the history */
	enum state state;
	bool has_news;	  /* the latest night of the lab changed something about it */
	char retired[24]; /* when a run first said so, or "" */
	struct results latest;
	/* The last earlier run that has a verdict; with none, changes.old is NULL. */
	struct results previous;
	struct comparison changes;
};

/* Gives the results of one directory: as stored, or judged again. */
typedef int (*results_loader)(struct results *results, const char *dir, struct error *error);

/* How runs are read. */
struct history_source {
	results_loader load;
	bool is_stored; /* it only reads, so results_skim() may stand in for it, in threads */
	/* If set, this may change each run once it is read. It must be safe in threads. */
	void (*amend)(const void *context, struct results *results);
	const void *context;
	struct strlist retired; /* boards that are so, whatever their runs say */
};

struct history {
	const struct history_source *source;
	struct strlist cases;
	/* Those in use by name, and after them the retired, whose latest and previous are empty. */
	struct board *boards;
	size_t board_count, retired_count;
	const struct board **ranked; /* the same, with the worst state first */
	struct strlist warnings;     /* directories that could not be read */
	const char *page_dir;	     /* where links start from; NULL is the working directory */
};

/* Adds the path if it is a result directory or file, else the result directories below it. */
int history_find(const char *path, struct strlist *dirs, struct error *error);
int history_read_run(const struct history_source *source, struct results *results, const char *dir,
		     struct error *error);
/* The source must outlive the history. */
int history_load(struct history *history, const struct strlist *dirs,
		 const struct history_source *source, struct error *error);
void history_free(struct history *history);
/* How many there are, the retired included. */
size_t history_all_boards(const struct history *history);
/* Decides the boards' states and their order. In one night's runs no board is overdue. */
void history_judge(struct history *history, bool is_one_night);
/* Of the boards' latest runs together. An overdue board or an unread directory is an error. */
enum exit_code history_exit_code(const struct history *history);
bool history_has_news(const struct history *history);
void history_tally(const struct history *history, size_t tally[STATE_COUNT]);

/* "lost-coverage", for programs; and "lost coverage", for people. */
const char *state_name(enum state state);
const char *state_words(enum state state);
const struct night *board_last_night(const struct board *board);
const struct outcome *board_last_outcome(const struct board *board, size_t case_index);
/* NULL if the history has no such case. */
const struct case_history *board_track(const struct history *history, const struct board *board,
				       const char *name);
bool board_lost_case(const struct history *history, const struct board *board, size_t night,
		     const char *name);
bool night_has_verdict(const struct night *night);
const char *night_kernel(const struct night *night);
/* "spe-zero in DIR; ...", newest first, for each run with an injected fault. The caller frees
 * it. */
char *board_injected(const struct board *board);
/* "2026-12-25, when the kernel changed from A to B". The caller frees it. */
char *transition_text(const struct board *board, struct transition transition);
/* The same for the start of the failure that the case has now; NULL if that is not known. */
char *onset_text(const struct history *history, const struct board *board, const char *name);
/* "step: A -> B on 2026-12-25, when ...", likewise. */
char *trend_text(const struct board *board, const struct case_history *track);

/* What a night that lacks a case has in its place. */
extern struct outcome no_outcome;
/* Fills in the rest of a track from its outcomes, and marks those that are lost. */
void track_judge(struct case_history *track, const struct night *nights, size_t night_count);
const char *trend_name(enum trend trend);
