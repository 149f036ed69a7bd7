/* SPDX-License-Identifier: GPL-2.0 */
/* Laying out text for a reader: aligned columns, wrapped paragraphs, and colour on a terminal. */
#pragma once

#include <stdio.h>

#include "api/result.h"

struct page {
	size_t width, gutter;
	/* As mailing lists want it: our symbols are ASCII, and nothing runs past the edge. */
	bool is_mail;
};

extern const struct page terminal_page, mail_page, unwrapped_page;

enum colour {
	COLOUR_PLAIN,
	COLOUR_BOLD,
	COLOUR_FAINT,
	COLOUR_RED,
	COLOUR_GREEN,
	COLOUR_YELLOW
};

struct cell {
	char *text;
	enum colour colour;
};

/* Cells fill it row by row. */
struct grid {
	const char *alignment;	 /* a letter for each column: l or r */
	const size_t *limits;	 /* NULL, or for each column 0 or a width that only outliers pass */
	const struct page *page; /* NULL for the terminal's */
	struct cell *cells;
	size_t count;
};

enum colour status_colour(enum status status);
/* The status's name, in capitals if it needs attention. */
const char *status_label(enum status status);

/* All text is cleaned on its way in, so it cannot move the cursor or start a line. */
void grid_add(struct grid *grid, enum colour colour, const char *format, ...) PRINTF(3, 4);
/* Adds a cell for each argument up to a NULL. */
void grid_headings(struct grid *grid, ...) __attribute__((sentinel));
/* Writes and empties it. A last column that is aligned left wraps at the page's edge. */
void grid_write(struct grid *grid, FILE *out, size_t indent);
void grid_free(struct grid *grid);

/* Wraps the text after the lead, and begins its later lines with the other string. */
void layout_wrap(FILE *out, const struct page *page, enum colour colour, const char *lead,
		 const char *later, const char *format, va_list args) PRINTF(6, 0);
/* For a terminal, with later lines indented further. A word too long for a line stays whole. */
void layout_paragraph(FILE *out, enum colour colour, size_t indent, const char *format, ...)
	PRINTF(4, 5);
/* Never wrapped, so that a command can be copied. */
void layout_line(FILE *out, size_t indent, const char *format, ...) PRINTF(3, 4);
/* After an empty line. */
void layout_heading(FILE *out, const char *heading);
