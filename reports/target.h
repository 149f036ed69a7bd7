/* SPDX-License-Identifier: GPL-2.0 */
/* The target of a run, told to someone who has never seen it. */
#pragma once

#include "api/results.h"

enum fact_rank {
	FACTS_MAIN = 1 << 0,  /* what any reader needs */
	FACTS_OTHER = 1 << 1, /* settings, and members that this release does not know */
	FACTS_TRACE = 1 << 2, /* the ID and configuration values of SPE and of the trace units */
};

/* Labels and their one-line texts, in reading order, as an object. The caller releases it. */
json_t *target_facts(const struct results *results, unsigned int ranks);
/* A member of a description, in words. Whatever is nested deeper is left to results.json. */
void text_add_value(struct text *words, const json_t *value);
/* The faults that were injected on purpose, or "". The caller frees it. */
char *target_faults(const struct results *results);

/* The caller frees these, too. */
/* "aarch64, Linux 6.1.0-50-arm64, perf 6.1.176, 2 CPUs, emulated" */
char *target_text(const struct results *results);
/* The faults that were injected and what that means for a failure, or "". */
char *injected_text(const struct results *results);
/* What was a model and what that means for a pass, or "". */
char *modelled_text(const struct results *results);
#define MODELLED_MEANS "a pass on a model tests the driver and perf, not silicon"
