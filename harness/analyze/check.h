/*
 * A check judges a recording with no knowledge of its workload. All checks share one pass over it,
 * so a pipe serves as well as a file, and each must keep its memory bounded. Checks register here.
 */
#pragma once

#include "analyze/stalls.h"
#include "judge/result.h"
#include "trace/aux.h"

/* One recording under analysis. */
struct analysis {
	const struct recording *recording; /* complete only by finish() */
	struct aux_coverage coverage;	   /* known by finish() */
	bool has_trace; /* by its bytes; a check that decodes them may find that they hold nothing
			 */
	struct strlist warnings; /* beside those of the recording */
	int64_t bound_ns;
	double count_bound;
	struct stalls stalls;
	json_t *summary; /* its entry in "recordings", to which a check may add */
	struct result **results;
	size_t result_count;
};

struct check_type {
	const char *name; /* begins with its family; results come in the order of case families */
	/* Returns the check's state. */
	void *(*begin)(struct analysis *analysis);
	/* Each record, in the file's order. May be NULL. */
	void (*record)(void *state, const struct record *record);
	/* Trace of this kind, after the AUX record that covers it went to record(). May be NULL. */
	void (*trace)(void *state, const struct aux_piece *piece);
	enum trace_kind trace_kind;
	/* Adds results. What the file cannot show is a skip that names the options that would. */
	void (*finish)(void *state, struct analysis *analysis);
	/* Always called, also when the recording proved damaged and finish() was not. */
	void (*release)(void *state);
};

void check_register(const struct check_type *type);
#define CHECK(id) REGISTERED(struct check_type, check_register, id)

/* A new result with the bounds set. The analysis owns it, and its address is stable. */
struct result *analysis_result(struct analysis *analysis, const char *name);
