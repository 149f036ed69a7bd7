/* SPDX-License-Identifier: GPL-2.0 */
/* What to tell the owner of a recording, in terms of the program and the machine that made it. */
#pragma once

#include "api/result.h"
#include "perfdata/producer.h"

enum wanted {
	WANT_SPE,
	WANT_ETM,
	WANT_TIME_CONV,
	WANT_COUNTS,
	WANT_MORE_COUNTS,
	WANT_READ_RECORDS,
	WANT_SAMPLE_CPU,
	WANT_SWITCHES,
	WANT_NO_LOSS,
	WANT_COUNT
};

/* How to get a recording that has it, or why there can be none. It can end a sentence. */
const char *advice(const struct recording *recording, enum wanted wanted);
/* Adds what a failure means for the data and what is still usable, if its judge has not said so. */
void advise_on_failure(struct result *result);
/* What to run after a failure, for a shell. The caller frees it. */
char *next_command(const struct recording *recording, const struct result *result,
		   const char *path);
/* The command that reads a trace with no regard to its times. The caller frees it. */
char *timeless_command(enum trace_kind kind, const char *path);
/* Whether it fails because timestamps are zero, stuck or not there. */
bool lacks_time(const struct result *result);
