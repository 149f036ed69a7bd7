/* SPDX-License-Identifier: GPL-2.0 */
/* The reference model: holds every reading in the log of a program against its limits. Pure. */
#pragma once

#include "check/stat/bounds.h"

enum quantity {
	QUANTITY_COUNT,
	QUANTITY_ENABLED,
	QUANTITY_RUNNING,
	QUANTITY_IDLE,
	QUANTITY_SAMPLES,
	QUANTITY_AUX,
	QUANTITY_PERIOD,
	QUANTITY_RESIDUE,
	QUANTITY_PAGE_COUNT,
	QUANTITY_PAGE_ENABLED,
	QUANTITY_PAGE_RUNNING,
	QUANTITY_END_OF_FILE,
	QUANTITY_SIGNAL,
	QUANTITIES
};

/* A reading that lies outside its limits. */
struct breach {
	enum quantity quantity;
	bool is_high;
	size_t step;
	ptrdiff_t since; /* the earlier read from which it is counted, or -1 */
	double seen, expected;
	struct limit limit;
};

/* How many readings were held against a limit, and how many limits demanded more than 0, or exactly
 * 0. */
struct model_coverage {
	uint64_t readings, demanding;
};

/* Gives the first breach, if there is one. Adds to the coverage, which may be NULL. */
bool model_check(const struct trial *trial, struct breach *breach, struct model_coverage *coverage);
/* "the count of e2 is 0, but must be at least 24". The caller frees it. */
char *breach_describe(const struct breach *breach, const struct trial *trial);
/* "the count of e2". The caller frees it. */
char *breach_subject(const struct breach *breach, const struct trial *trial);
