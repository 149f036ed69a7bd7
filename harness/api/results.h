/* SPDX-License-Identifier: GPL-2.0 */
/* results.json: everything that one run or one analysis found. */
#pragma once

#include "api/result.h"

#define RESULTS_FORMAT 1
#define RESULTS_FILE "results.json"
#define JOURNAL_FILE "journal.jsonl"
#define DETAIL_FILE "detail.json"
#define PAGE_FILE "report.html"
#define CONSOLE_FILE "console.log"
/* Some 100,000 results. Jansson limits nesting to 2,048 levels. */
#define JSON_LIMIT (256 << 20)
/* The one result of a board that cannot be reached, and how reasons begin. */
#define BOARD_DOWN "board-down"
#define BOARD_DOWN_LEAD "board down: "
#define NOT_RUN_LEAD "not run: "
/* The term that counts the recordings of a case that gave no verdict. */
#define INCONCLUSIVE_TRIES "inconclusive_tries"

struct results {
	json_t *run; /* "command" (an array), "started" (UTC, RFC 3339), "version", "seed", ... */
	json_t *target;	    /* "arch", "kernel", "perf", "modelled", and more where known */
	json_t *recordings; /* an array */
	struct strlist warnings;
	struct result *items;
	size_t count;
	char *dir; /* where the evidence is, or NULL; not stored */
};

/* Empty, and started now by this command line. */
void results_init(struct results *results, const struct strlist *command);
void results_free(struct results *results);
#define AUTO_RESULTS AUTO(results_free)
/* Takes over what the result holds, and gives its new place. */
struct result *results_add(struct results *results, struct result *result);
struct result *results_find(const struct results *results, const char *name);
void results_tally(const struct results *results, size_t tally[STATUS_COUNT]);
enum exit_code results_exit_code(const struct results *results);
/* Replaces the cases that did not run because their board was down with one BOARD_DOWN. */
void results_fold_down(struct results *results);
/* Why their board could not be reached, in ssh's words; or NULL if it could. */
const char *results_down_cause(const struct results *results);
/* Whether they only say that their board is retired. */
bool results_are_retirement(const struct results *results);
size_t results_lacking_perf(const struct results *results);
/* "spe, etm": the hardware that was a model, or "". The caller frees it. */
char *results_modelled(const struct results *results);

/* Adds a CPU to a target's "trace_units", unless it has no registers. Takes those over. */
void trace_units_add(json_t *units, int cpu, json_t *registers);

json_t *results_to_json(const struct results *results);
/* Writes results.json into results->directory, atomically. */
int results_save(const struct results *results, struct error *error);
/* Reads a directory's results.json, or that file itself. */
int results_load(struct results *results, const char *path, struct error *error);

/* The same for the text of such a file. */
int results_parse(struct results *results, const char *file, const char *text, size_t size,
		  struct error *error);
/*
 * Many times faster, but gives no text of a result beyond its names, and not all of the run and
 * the target. False where it takes results_load() to read the directory, or to say what is wrong.
 */
bool results_skim(struct results *results, const char *dir);

/* Writes the result's detail to NAME/detail.json under the directory, if it has any. */
int detail_save(const char *dir, const struct result *result, struct error *error);
/* Fills in the detail of every result that has one stored. */
void details_load(struct results *results);

/* When the run began. False if that is not stored, or is malformed. */
bool results_started(const struct results *results, time_t *started_s);
/* The path of the result's evidence as seen from here, or NULL. The caller frees it. */
char *evidence_location(const struct results *results, const struct result *result);
/* The same for an analysis: where the recording of that name is now, if it can be found. */
char *recording_location(const struct results *results, const struct result *result);
/* These add the words of the command that made the results, and each value of a flag in it. */
void results_command_line(const struct results *results, struct strlist *words);
void results_flag_values(const struct results *results, const char *flag, struct strlist *values);
/* Of several recordings, each result has its recording's number after its name. Else it is 0. */
size_t recording_number(const char *name);
/* The entry of "recordings" in which an analysis found the result; NULL for a run. */
const json_t *result_recording(const struct results *results, const struct result *result);
