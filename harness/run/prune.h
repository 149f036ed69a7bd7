/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Frees the room that old runs take. It only ever removes, and never the results, the journal or
 * the evidence of a failure, so it may be killed at any point.
 */
#pragma once

#include "base/strlist.h"

struct prune_rules {
	int64_t age_ns;	   /* runs older than this are pruned; or 0 */
	int64_t max_bytes; /* and then the oldest, until all take no more; or 0 */
	bool with_xfails;
	bool is_dry_run;
};

struct prune_totals {
	size_t runs, pruned_runs;
	size_t left_runs; /* that could not be read or pruned */
	int64_t freed_bytes;
	int64_t kept_bytes; /* counted only with max_bytes */
};

/* A directory that it cannot deal with is named on standard error. */
void prune(const struct strlist *dirs, const struct prune_rules *rules,
	   struct prune_totals *totals);
