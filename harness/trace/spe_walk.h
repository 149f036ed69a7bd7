/* Every SPE record of a recording, in one call. */
#pragma once

#include <stdio.h>

#include "trace/aux.h"
#include "trace/spe.h"

struct spe_sample {
	const struct spe_record *record;
	int32_t cpu;			   /* -1 when not known */
	uint64_t time_ns;		   /* by TIME_CONV; 0 without that or without a timestamp */
	const struct aux_window *window;   /* or NULL */
	bool in_doubt;			   /* it ends past spe_sound_bytes() */
	const struct recording *recording; /* for its conv */
};

typedef void spe_sample_fn(void *context, const struct spe_sample *sample);

/* Reads the whole stream. Each CPU's records come in their order. The totals may be NULL. */
int spe_walk(FILE *stream, spe_sample_fn *visit, void *context, struct spe_totals *totals,
	     struct error *error);

/*
 * How much of the piece can be believed. Where data was lost, the last record may be made up of
 * whatever the buffer held before.
 */
size_t spe_sound_bytes(const struct aux_piece *piece);
