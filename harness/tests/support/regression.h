/* SPDX-License-Identifier: GPL-2.0 */
/* The entries of fixtures/regressions, whose README.md has the format, and how each is scored. */
#pragma once

#include "api/results.h"

#define REGRESSIONS "fixtures/regressions"

enum first_sight {
	SIGHT_NOT_YET, /* it has not been run */
	SIGHT_CAUGHT,
	SIGHT_MISSED,
	SIGHT_KNOWN, /* the suite was written with it in view */
};

struct regression {
	char *id, *commit, *symptom;
	char *machine;	 /* or NULL */
	char *case_name; /* that catches it; or NULL */
	char *why_missed;
	enum first_sight first_sight;
	char *patch;
};

/* Adds the id of each, in order. */
int regressions_list(struct strlist *ids, struct error *error);
/* Call regression_free() even if it fails. */
int regression_load(struct regression *regression, const char *id, struct error *error);
void regression_free(struct regression *regression);
/* SUSPECT_PERF or SUSPECT_KERNEL, by the files that it edits. */
unsigned int regression_culprit(const struct regression *regression);
/* Whether the result is a failure that the stock tree lacks, and that suspects the culprit. */
bool regression_is_caught_by(const struct regression *regression, const struct result *result,
			     const struct results *stock);
