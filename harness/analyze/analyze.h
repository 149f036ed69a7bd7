/* Runs the checks over a recording: for `perfproof analyze`, for live cases and for replay. */
#pragma once

#include "analyze/check.h"
#include "perfdata/reader.h"

struct analyze_options {
	int64_t bound_ns;
	double count_bound;   /* 0 for the default */
	const char *checks;   /* a glob of the checks to run; NULL for all */
	struct stalls stalls; /* if the workload is ours */
	/* Called now and then; a total of 0 is unknown. May be NULL. */
	void (*progress)(uint64_t done_bytes, uint64_t total_bytes);
};

/* Reads to the end. The caller frees the analysis, also after a failure, and then the reader. */
int analyze(struct reader *reader, const struct analyze_options *options, struct analysis *analysis,
	    struct error *error);
void analysis_free(struct analysis *analysis);
struct result *analysis_find(const struct analysis *analysis, const char *name);

/*
 * For a case's judge: makes the verdict of that name on the stream its own, under its own name and
 * bounds. A stream that is NULL or cannot be read makes it an error.
 */
void analyze_into(FILE *stream, const char *name, struct result *result);
void analyze_with_stalls(FILE *stream, const char *name, struct stalls stalls,
			 struct result *result);
/* The parts of that, for a judge that weighs several verdicts. The recording is not kept. */
int analyze_stream(FILE *stream, const struct analyze_options *options, struct analysis *analysis,
		   struct error *error);
/* Swaps all but their names. */
void result_adopt(struct result *result, struct result *verdict);
