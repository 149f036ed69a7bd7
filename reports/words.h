/* The wording that all formats share. Text that comes back is clean and on one line. */
#pragma once

#include <time.h>

#include "base/units.h"
#include "run/results.h"

#define MODELLED_MEANS "a pass there speaks for the driver and perf, not for silicon"

/* "[-1.8, +4.1] µs", "[0.99, 1.01] ratio" or "0 events", rounded outwards; "" if there is none. */
struct shown show_measurement(const struct measurement *measurement);
/* "±10 µs", or "". */
struct shown show_bound(const struct measurement *measurement);
/* "2026-12-25T03:00:00Z" */
struct shown show_utc(time_t seconds);
/* "31 pass, 1 fail, 2 skip" */
struct shown show_tally(const size_t tally[STATUS_COUNT]);
/* The middle of the interval, for formats that take one number. False if it has none. */
bool measurement_middle(const struct measurement *measurement, double *middle);
/* Whether it is fail or error. */
bool status_is_bad(enum status status);

/* When the run began. False if that is not stored, or is malformed. */
bool results_started(const struct results *results, time_t *started_s);

/* The caller frees all of these. */

/* The name of the board that ran them: its label, its ssh host or its host name. Never empty. */
char *results_board(const struct results *results);

/* "aarch64, Linux 6.1.0-50-arm64, perf 6.1.176, 2 CPUs, emulated" */
char *target_in_words(const struct results *results);
/* The faults that were injected and what that means for a failure, or "". */
char *injected_in_words(const struct results *results);
/* What was a model and what that means for a pass, or "". */
char *modelled_in_words(const struct results *results);
/* "read 1,000; periods 990; unfinished 10" */
char *terms_in_words(const struct result *result);
/* With _ for every byte outside [A-Za-z0-9-]; so a dot can join two such names. */
char *plain_name(const char *text);
/* The path of the result's evidence as seen from here, or NULL. Not cleaned. */
char *evidence_location(const struct results *results, const struct result *result);
/* The same for an analysis: where the recording of that name is now, if it can be found. */
char *recording_location(const struct results *results, const struct result *result);

/* Adds a line for each attempt that did not pass. */
void attempts_explain(const struct result *result, struct strlist *lines);
/* Adds everything known of a result but its name and status, a line for each thing. */
void result_explain(const struct results *results, const struct result *result,
		    struct strlist *lines);
/* Adds a name for each result, of [A-Za-z0-9._-] only; a repeated one ends in .2, .3 and so on. */
void results_unique_names(const struct results *results, struct strlist *names);
