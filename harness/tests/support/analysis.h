/* SPDX-License-Identifier: GPL-2.0 */
/* The checks of analyze, and the SPE engine's records, from a stream. */
#pragma once

#include "check/analyze.h"
#include "check/spe/spe.h"

/* The recording is not kept. */
int analyze_stream(FILE *stream, const struct analyze_options *options, struct analysis *analysis,
		   struct error *error);
/* Makes the result of that name the caller's. */
void analyze_into(FILE *stream, const char *name, struct result *result);
/* Each CPU's records come in their order. The totals may be NULL. */
int spe_walk(FILE *stream, void (*visit)(void *context, const struct spe_sample *sample),
	     void *context, struct spe_totals *totals, struct error *error);
