/* SPDX-License-Identifier: GPL-2.0 */
/* The readings of a period case as rows that a test may change, whichever file holds them. */
#pragma once

#include "cases/period/samples.h"
#include "tests/support/edits.h"

struct reading {
	struct sample_row row;
	size_t offset; /* of a sample in perf.data */
};

/* A perf.data has only samples, and of those only the time, the period and the count are kept. */
struct readings {
	struct edited *edited;
	struct reading *items;
	size_t count;
	enum source source;
	unsigned int rules;
};

void readings_open(struct readings *readings, const char *result_dir, const char *case_name);
void readings_remove(struct readings *readings, size_t index);
/* Puts a copy of the reading after it. */
void readings_repeat(struct readings *readings, size_t index);
/* Frees them. The caller frees the result. */
void readings_judge(struct readings *readings, struct result *result);
