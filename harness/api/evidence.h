/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What a case records and its judge reads: named facts, tables of integers, and whole files.
 * On disk it is a flat directory with facts.tsv, NAME.tsv for each table, and the files.
 * In tests it lives in memory.
 *
 * Trouble is sticky: after a failed write or a missing fact the calls do nothing and yield zeros,
 * and whoever runs the case turns evidence_trouble() into an error. So cases need not check.
 */
#pragma once

#include <stdio.h>

#include "base/base.h"

#define PERF_DATA "perf.data"
#define PERF_LOG "perf.log"

struct evidence;
struct table;

/* The directory must exist. */
struct evidence *evidence_in_dir(const char *path);
struct evidence *evidence_in_memory(void);
/* The first thing that went wrong, or NULL. */
const char *evidence_trouble(const struct evidence *evidence);
/* For a judge that finds its evidence damaged. */
void evidence_complain(struct evidence *evidence, const char *format, ...) PRINTF(2, 3);
/* Saves the facts and closes every table and file; reading may follow. */
int evidence_finish(struct evidence *evidence, struct error *error);
void evidence_free(struct evidence *evidence);

void fact_set(struct evidence *out, const char *name, int64_t value);
void fact_set_text(struct evidence *out, const char *name, const char *value);
/* A missing fact is trouble; one with a fallback is optional. */
int64_t fact(struct evidence *in, const char *name);
int64_t fact_or(struct evidence *in, const char *name, int64_t fallback);
const char *fact_text(struct evidence *in, const char *name, const char *fallback);

/*
 * A row is a struct of 64-bit integers, one for each of the space-separated columns. Tables
 * stream, so they may be larger than memory. The evidence owns them. A table is read by column
 * name, so later releases may add columns; one written "name?" reads 0 where it is absent.
 */
struct table_type {
	const char *name;
	const char *columns;
	size_t row_size;
};

struct table *table_create(struct evidence *out, const struct table_type *type);
void table_add(struct table *table, const void *row);
/* Each call starts again from the first row. */
struct table *table_open(struct evidence *in, const struct table_type *type);
bool table_next(struct table *table, void *row);

/* Whole files. The evidence owns the streams. NULL is trouble. */
FILE *evidence_create(struct evidence *out, const char *name);
FILE *evidence_open(struct evidence *in, const char *name);
bool evidence_has(struct evidence *in, const char *name);
/* For a program that writes the file itself; only for evidence on disk. The caller frees it. */
char *evidence_path(const struct evidence *out, const char *name);
/* Zeroed memory that lasts as long as the evidence. */
void *evidence_allocate(struct evidence *evidence, size_t size) ALLOCATES;
