/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Every limit that a recording puts on the true times of its SPE timestamps. There can be millions,
 * so they wait in a temporary file.
 */
#pragma once

#include "check/analyze.h"
#include "repair/correction.h"

struct bracket {
	uint64_t ticks, index;	      /* of the timestamp, among those of its CPU */
	uint64_t after_ns, before_ns; /* with their allowances; either may be open */
	int32_t cpu;
	uint32_t is_of_slice; /* it is from the time slices, and not from an AUX record */
};

/* Zeroed is empty. */
struct brackets {
	FILE *file;
	uint64_t count;
	bool use_slices; /* brackets_visit() leaves those out unless this is set */
};

/*
 * Analyzes the original, and fills in the correction's traces. Of a copy that the correction has
 * made, it gives the brackets in the original's ticks instead.
 */
int brackets_gather(struct reader *reader, struct correction *correction, bool is_copy,
		    struct brackets *brackets, struct analysis *analysis, struct error *error);
/* Each CPU's come in the order of their timestamps, or in its reverse. */
int brackets_visit(const struct brackets *brackets, bool in_reverse,
		   void (*visit)(void *context, const struct bracket *bracket), void *context,
		   struct error *error);
void brackets_free(struct brackets *brackets);

struct aux_piece;

/* Whether the piece's timestamps have a bracket, and so an index. */
bool is_bracketed(const struct aux_piece *piece);
