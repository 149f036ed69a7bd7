/* SPDX-License-Identifier: GPL-2.0 */
/* The one pass over a recording: its records, and its trace paired with AUX records. */
#pragma once

#include "perfdata/aux.h"
#include "perfdata/reader.h"

typedef void record_fn(void *context, const struct record *record);

/* Either function may be NULL. Trace comes after the AUX record that covers it. */
struct walker {
	record_fn *record;
	aux_piece_fn *trace;
	void *context;
};

/* Reads to the end. The coverage may be NULL, and is known only to a walker that takes trace. */
int recording_walk(struct reader *reader, const struct walker *walker,
		   struct aux_coverage *coverage, struct error *error);
/* The same, but it reads no further record once the function, given the context, says so. */
int recording_walk_until(struct reader *reader, const struct walker *walker,
			 bool (*is_done)(const void *context), struct error *error);
