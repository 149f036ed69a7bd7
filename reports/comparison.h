/* SPDX-License-Identifier: GPL-2.0 */
/* What changed between two runs. Plain data, which the formats draw. */
#pragma once

#include "api/results.h"
#include "reports/differences.h"

/* In the order in which reports show them. */
enum change_kind {
	CHANGE_NEW_FAILURE, /* a regression */
	CHANGE_STOPPED,	    /* a regression: it had a verdict, and now has none */
	CHANGE_FIXED,
	CHANGE_NOW_EXPECTED, /* it has become an expected failure */
	CHANGE_MOVED,	     /* the same verdict, with a measurement outside the old interval */
	CHANGE_STILL_FAILING,
	CHANGE_STARTED,
	CHANGE_NONE,
};
#define CHANGE_KINDS 8

struct change {
	enum change_kind kind;
	char *name;
	const struct result *old, *new; /* NULL where that run lacks the case */
};

/* It points into the two runs, which must outlive it. */
struct comparison {
	const struct results *old, *new;
	struct change *changes; /* one for each case of either run, sorted by kind */
	size_t count;
	size_t tally[CHANGE_KINDS];
	struct differences differences;
};

void comparison_make(struct comparison *comparison, const struct results *old,
		     const struct results *new);
void comparison_free(struct comparison *comparison);
size_t comparison_regressions(const struct comparison *comparison);
enum exit_code comparison_exit_code(const struct comparison *comparison);

bool change_is_regression(enum change_kind kind);
/* "new-failure", for programs; and "New failures", for headings. */
const char *change_name(enum change_kind kind);
const char *change_heading(enum change_kind kind);
/* "pass [-1.8, +4.1] µs -> fail (offset) [+48.2, +54.1] µs"; the caller frees it. */
char *change_text(const struct change *change);

/* Whether no one value fits both. A measurement that is one point stands for its bound's width. */
bool measurement_moved(const struct measurement *old, const struct measurement *new);
