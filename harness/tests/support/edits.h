/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A copy in memory of the evidence of a healthy run, for a test to edit and judge again.
 * `make build/healthy` records that run; HEALTHY=DIR names another.
 */
#pragma once

#include "api/evidence.h"
#include "api/result.h"

struct edited;

/* A table of the evidence. */
struct edited_table {
	struct strlist columns;
	int64_t *cells;
	size_t rows;
};

/* Any other file of it. The data is from malloc(), and a test may put other such data there. */
struct edited_file {
	uint8_t *data;
	size_t size;
};

/* The result directory of the healthy run. */
const char *healthy_dir(void);
/* Like all that follows, these end the test if what they are asked for is not there. */
struct edited *edited_open(const char *result_dir, const char *case_name);
struct edited_table *edited_table(struct edited *edited, const char *name);
struct edited_file *edited_file(struct edited *edited, const char *name);
int64_t edited_fact(struct edited *edited, const char *name);
void edited_set_fact(struct edited *edited, const char *name, int64_t value);

int64_t *edited_cell(struct edited_table *table, size_t row, const char *column);
void edited_remove_row(struct edited_table *table, size_t row);
/* Puts a copy of the row after it. */
void edited_repeat_row(struct edited_table *table, size_t row);

/* Judges the copy as its case does, and frees it. The caller frees the result. */
void edited_judge(struct edited *edited, int64_t bound_ns, struct result *result);

/* How many edits a property test makes of each case, and its first seed: EDITS and SEED. */
uint64_t edit_count(uint64_t usual);
uint64_t edit_seed(void);
/* From 0 up to the limit, which is left out. */
size_t edit_below(uint64_t *random, size_t limit);
/* Of either sign, and each power of ten is as likely as the next. */
double edit_amount(uint64_t *random, double least, double most);
