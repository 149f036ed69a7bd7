/* SPDX-License-Identifier: GPL-2.0 */
/* The rows of fixtures/matrix, and whether a run's results bear one out. */
#pragma once

#include "api/results.h"

struct catch
{
	char *name, *diagnosis;
	unsigned int suspects;
	bool has_true_value;
	double true_value;
};

struct row {
	struct strlist flags, globs;
	char *mutation; /* or NULL */
	struct catch *catches;
	size_t catch_count;
};

struct rows {
	struct row *items;
	size_t count;
	struct strlist exempt; /* faults that are tested elsewhere */
};

int rows_read(struct rows *rows, const char *path, struct error *error);
/* Adds a line for each way in which the results differ from the row. */
void row_check(const struct row *row, const struct results *results, struct strlist *problems);
/* Adds a line for each fault or quirk with no row, and each case that no row trips. */
void rows_check_coverage(const struct rows *rows, struct strlist *problems);
