/* SPDX-License-Identifier: GPL-2.0 */
/* Runs every check over a recording, for `perfproof analyze` and for replay. */
#pragma once

#include "check/check.h"
#include "perfdata/reader.h"

struct analyze_options {
	int64_t bound_ns;
	double count_bound;		/* 0 for the default */
	const struct strlist *required; /* globs of results whose skip is a failure; or NULL */
	const struct spe_listener *spe_listener; /* or NULL */
	/* Called now and then; a total of 0 is unknown. May be NULL. */
	void (*progress)(uint64_t done_bytes, uint64_t total_bytes);
};

/* Reads to the end. The caller frees the analysis, also after a failure, and then the reader. */
int analyze(struct reader *reader, const struct analyze_options *options, struct analysis *analysis,
	    struct error *error);
/* Adds the name of each result that an analysis has. */
void analysis_names(struct strlist *names);
void analysis_free(struct analysis *analysis);
struct result *analysis_find(const struct analysis *analysis, const char *name);
