#include "reports/page.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define GUTTER 2
#define HANG 2
/* Text that would wrap into less room than this runs past the edge instead. */
#define NARROWEST 24

enum ink status_ink(enum status status)
{
	static const enum ink inks[STATUS_COUNT] = {
		[STATUS_ERROR] = INK_RED,  [STATUS_PASS] = INK_GREEN,	[STATUS_FAIL] = INK_RED,
		[STATUS_SKIP] = INK_FAINT, [STATUS_XFAIL] = INK_YELLOW, [STATUS_XPASS] = INK_YELLOW,
	};

	return inks[status];
}

const char *status_label(enum status status)
{
	if (status == STATUS_FAIL)
		return "FAIL";
	return status == STATUS_ERROR ? "ERROR" : status_name(status);
}

static bool takes_colour(FILE *out)
{
	const char *refused = getenv("NO_COLOR"), *terminal = getenv("TERM");

	return !(refused && *refused) && terminal && strcmp(terminal, "dumb") &&
	       isatty(fileno(out));
}

static void put_inked(FILE *out, enum ink ink, const char *text, size_t size)
{
	static const char *const codes[] = {
		[INK_BOLD] = "1",   [INK_FAINT] = "2",	 [INK_RED] = "1;31",
		[INK_GREEN] = "32", [INK_YELLOW] = "33",
	};

	if (ink != INK_PLAIN && takes_colour(out))
		fprintf(out, "\033[%sm%.*s\033[m", codes[ink], (int)size, text);
	else
		fwrite(text, 1, size, out);
}

/* In characters. */
static size_t width_of(const char *text, size_t size)
{
	size_t width = 0;

	for (size_t i = 0; i < size; i++)
		width += (text[i] & 0xc0) != 0x80;
	return width;
}

/* The bytes that go on a line. A list breaks between its items where it can. */
static size_t fitting_size(const char *text, size_t room)
{
	size_t at_space = 0, at_item = 0, width = 0, i;

	for (i = 0; text[i] && (width <= room || !at_space); i++) {
		if (i && text[i] == ' ' && text[i - 1] != ' ') {
			at_space = i;
			if (text[i - 1] == ';' && 2 * width > room)
				at_item = i;
		}
		width += width_of(text + i, 1);
	}
	if (!text[i] && (width <= room || !at_space))
		return i;
	return at_item ? at_item : at_space;
}

/* From a column that the line has already reached. */
static void put_wrapped(FILE *out, enum ink ink, const char *text, size_t column, size_t later)
{
	for (;; column = later) {
		size_t size = later + NARROWEST > PAGE_WIDTH
				      ? strlen(text)
				      : fitting_size(text, PAGE_WIDTH - column);

		put_inked(out, ink, text, size);
		text += size + strspn(text + size, " ");
		if (!*text)
			return;
		fprintf(out, "\n%*s", (int)later, "");
	}
}

static char *clean_format(const char *format, va_list args) PRINTF(1, 0);
static char *clean_format(const char *format, va_list args)
{
	char *raw, *clean;

	if (vasprintf(&raw, format, args) < 0)
		return xstrdup("?");
	clean = text_clean(raw, true);
	free(raw);
	return clean;
}

void grid_add(struct grid *grid, enum ink ink, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	*APPEND(grid->cells, grid->count) = (struct cell){ clean_format(format, args), ink };
	va_end(args);
}

void grid_headings(struct grid *grid, ...)
{
	const char *heading;
	va_list args;

	va_start(args, grid);
	while ((heading = va_arg(args, const char *)))
		grid_add(grid, INK_BOLD, "%s", heading);
	va_end(args);
}

static size_t cell_width(const struct cell *cell)
{
	return width_of(cell->text, strlen(cell->text));
}

static void write_row(const struct cell *cells, const char *alignment, const size_t *widths,
		      size_t indent, FILE *out)
{
	size_t reached = 0, start = indent;

	for (size_t i = 0; alignment[i]; start += widths[i++] + GUTTER) {
		size_t width = cell_width(&cells[i]);
		size_t end = start + (alignment[i] == 'r' ? widths[i] : width);
		size_t column = MAX(end, (reached ? reached + GUTTER : 0) + width) - width;

		if (!width)
			continue;
		fprintf(out, "%*s", (int)(column - reached), "");
		if (alignment[i] == 'l' && !alignment[i + 1])
			put_wrapped(out, cells[i].ink, cells[i].text, column, column);
		else
			put_inked(out, cells[i].ink, cells[i].text, strlen(cells[i].text));
		reached = column + width;
	}
	fputc('\n', out);
}

void grid_write(struct grid *grid, FILE *out, size_t indent)
{
	size_t columns = strlen(grid->alignment);
	size_t *widths = xcalloc(columns, sizeof(*widths));

	for (size_t i = 0; i < grid->count; i++) {
		size_t width = cell_width(&grid->cells[i]);
		size_t limit = grid->limits ? grid->limits[i % columns] : 0;

		if (!limit || width <= limit)
			widths[i % columns] = MAX(widths[i % columns], width);
	}
	for (size_t i = 0; i + columns <= grid->count; i += columns)
		write_row(&grid->cells[i], grid->alignment, widths, indent, out);
	free(widths);
	grid_free(grid);
}

void grid_free(struct grid *grid)
{
	for (size_t i = 0; i < grid->count; i++)
		free(grid->cells[i].text);
	free(grid->cells);
	grid->cells = NULL;
	grid->count = 0;
}

void page_paragraph(FILE *out, enum ink ink, size_t indent, const char *format, ...)
{
	va_list args;
	char *text;

	va_start(args, format);
	text = clean_format(format, args);
	va_end(args);
	fprintf(out, "%*s", (int)indent, "");
	put_wrapped(out, ink, text, indent, indent + HANG);
	fputc('\n', out);
	free(text);
}

void page_heading(FILE *out, const char *heading)
{
	fputc('\n', out);
	page_paragraph(out, INK_BOLD, 0, "%s", heading);
}
