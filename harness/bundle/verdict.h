/* SPDX-License-Identifier: GPL-2.0 */
/* Judging a result's evidence again, and whether the verdict stands. */
#pragma once

#include "api/result.h"

enum judged_by {
	JUDGED_BY_CASE,	   /* the evidence is a case's directory */
	JUDGED_BY_ANALYZE, /* it is one recording */
};

/* With the stored name and bound. Evidence that cannot be read makes the new result an error. */
void verdict_again(const struct result *stored, enum judged_by judge, const char *evidence,
		   struct result *again);
/* The same diagnosis on the same CPUs, with an error that overlaps the stored one. */
bool verdict_stands(const struct result *stored, const struct result *again);
/* Says in the first note how the two compare. The source is what stored it: "run" or "bundle". */
void verdict_note_standing(struct result *again, const struct result *stored, const char *source);
