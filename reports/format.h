/* SPDX-License-Identifier: GPL-2.0 */
/* A format writes results for a reader or a program. Formats register here. */
#pragma once

#include <stdio.h>

#include "api/results.h"
#include "base/registry.h"

struct comparison;
struct history;

struct format {
	const char *name;
	bool needs_detail; /* call details_load() first */
	bool for_console;  /* a program may read it off a serial console, so printk is held */
	bool piecewise;	   /* the output for a run is that for each of its results in turn */
	void (*write)(const struct results *results, FILE *out);
	void (*write_history)(const struct history *history, FILE *out);
	/* These may be NULL. The check of its settings comes before any work is done. */
	void (*write_comparison)(const struct comparison *comparison, FILE *out);
	int (*check)(struct error *error);
};

extern struct registry formats;
#define FORMAT(id) REGISTERED(struct format, formats, id)

/* With no name: the table if standard output is a terminal, else KTAP. */
const struct format *format_find(const char *name, struct error *error);
/*
 * Prints the results that are new since the last call, if the format is piecewise, so that a hang
 * cannot cost the reader those before it. format_print() then gives only the rest.
 */
void format_announce(const void *format, const struct results *results);
/* Writes to standard output, and fails if that could not take it. */
int format_print(const struct format *format, struct results *results, struct error *error);
int format_print_history(const struct format *format, const struct history *history,
			 struct error *error);
int format_print_comparison(const struct format *format, const struct comparison *comparison,
			    struct error *error);
/* Each replaces the file, atomically. */
int format_save(const struct format *format, struct results *results, const char *path,
		struct error *error);
int format_save_history(const struct format *format, const struct history *history,
			const char *path, struct error *error);
/* For writers: puts out the document and releases it. */
void format_put_json(json_t *document, FILE *out);
