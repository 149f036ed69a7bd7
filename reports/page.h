/* Laying out text for a reader: aligned columns, wrapped paragraphs, and colour on a terminal. */
#pragma once

#include <stdio.h>

#include "judge/result.h"

#define PAGE_WIDTH 100

enum ink {
	INK_PLAIN,
	INK_BOLD,
	INK_FAINT,
	INK_RED,
	INK_GREEN,
	INK_YELLOW
};

struct cell {
	char *text;
	enum ink ink;
};

/* Cells fill it row by row. */
struct grid {
	const char *alignment; /* a letter for each column: l or r */
	const size_t *limits;  /* NULL, or for each column 0 or a width that only outliers pass */
	struct cell *cells;
	size_t count;
};

enum ink status_ink(enum status status);
/* The status's name, in capitals if it needs attention. */
const char *status_label(enum status status);

/* All text is cleaned on its way in, so it cannot move the cursor or start a line. */
void grid_add(struct grid *grid, enum ink ink, const char *format, ...) PRINTF(3, 4);
/* Adds a cell for each argument up to a NULL. */
void grid_headings(struct grid *grid, ...) __attribute__((sentinel));
/* Writes and empties it. A last column that is aligned left wraps at the page's edge. */
void grid_write(struct grid *grid, FILE *out, size_t indent);
void grid_free(struct grid *grid);

/* Wraps at spaces, with later lines indented further. A word too long for a line stays whole. */
void page_paragraph(FILE *out, enum ink ink, size_t indent, const char *format, ...) PRINTF(4, 5);
/* After an empty line. */
void page_heading(FILE *out, const char *heading);
