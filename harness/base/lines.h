/* SPDX-License-Identifier: GPL-2.0 */
/* Text files that people type: one entry a line, with comments, saved by any editor. */
#pragma once

#include "base/strlist.h"

#define LINES_LIMIT (16 << 20)

struct line {
	size_t number;
	const char *text;     /* all of it, trimmed */
	struct strlist words; /* never empty, but in lines_read_whole() */
	const char *remark;   /* the text after a lone "--", or NULL */
};

/* On failure the file and the line's number are put before the error. */
typedef int (*line_handler)(const struct line *line, void *context, struct error *error);

/*
 * Calls the handler for each line that has words. Spaces, tabs and no-break spaces part words,
 * except inside double quotes; "key = value" is the one word "key=value"; a word that starts with
 * # starts a comment. LF, CRLF and CR end lines; the file is UTF-8, with or without a BOM.
 */
int lines_read(const char *path, line_handler handler, void *context, struct error *error);
/* For another program's syntax: gives the text of every line that is not blank, and no words. */
int lines_read_whole(const char *path, line_handler handler, void *context, struct error *error);
int lines_parse(const char *name, const char *text, line_handler handler, void *context,
		struct error *error);
