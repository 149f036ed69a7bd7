/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A check judges a recording with no knowledge of its workload. All checks share one pass over it,
 * so a pipe serves as well as a file, and each must keep its memory bounded. Checks register here.
 */
#pragma once

#include "api/result.h"
#include "base/registry.h"
#include "perfdata/walk.h"

struct spe_listener;

/* One recording under analysis. */
struct analysis {
	const struct recording *recording; /* complete only by finish() */
	struct aux_coverage coverage;	   /* known by finish() */
	bool has_trace;			   /* it has AUX data, though that may decode to nothing */
	struct strlist warnings;	   /* beside those of the recording */
	int64_t bound_ns;
	double count_bound;
	const struct spe_listener *spe_listener; /* or NULL */
	struct result *time_conv; /* the one result that needs no sample and no trace */
	json_t *summary;	  /* its entry in "recordings", to which a check may add */
	struct result **results;
	size_t result_count;
};

struct check_type {
	const char *name; /* begins with its family; results come in the order of case families */
	/* Returns the check's state. */
	void *(*begin)(struct analysis *analysis);
	record_fn *record;
	aux_piece_fn *trace; /* of any kind; may be NULL */
	/* Adds results. What the file cannot show is a skip that names the options that would. */
	void (*finish)(void *state, struct analysis *analysis);
	/* Always called, also when the recording proved damaged and finish() was not. */
	void (*release)(void *state);
};

extern struct registry check_registry;
#define CHECK(id) REGISTERED(struct check_type, check_registry, id)

/* For a live case. Where these give NULL or false, they have made the result an error. */
struct reader *check_open(FILE *stream, struct result *result);
bool check_walk(struct reader *reader, const struct walker *walker, struct aux_coverage *coverage,
		struct result *result);

/* A new result with the bounds set. The analysis owns it, and its address is stable. */
struct result *analysis_result(struct analysis *analysis, const char *name);
