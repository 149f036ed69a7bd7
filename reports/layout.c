// SPDX-License-Identifier: GPL-2.0
#include "reports/layout.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/units.h"

#define HANG 2
/* Text that would wrap into less room than this runs past the edge instead. */
#define NARROWEST 24

const struct page terminal_page = { 100, 2, false }, mail_page = { 72, 1, true },
		  unwrapped_page = { INT32_MAX, 2, false };

enum colour status_colour(enum status status)
{
	static const enum colour colours[STATUS_COUNT] = {
		[STATUS_ERROR] = COLOUR_RED,	[STATUS_PASS] = COLOUR_GREEN,
		[STATUS_FAIL] = COLOUR_RED,	[STATUS_SKIP] = COLOUR_FAINT,
		[STATUS_XFAIL] = COLOUR_YELLOW, [STATUS_XPASS] = COLOUR_YELLOW,
	};

	return colours[status];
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

static void put_coloured(FILE *out, enum colour colour, const char *text, size_t size)
{
	static const char *const codes[] = {
		[COLOUR_BOLD] = "1",   [COLOUR_FAINT] = "2",   [COLOUR_RED] = "1;31",
		[COLOUR_GREEN] = "32", [COLOUR_YELLOW] = "33",
	};

	if (colour != COLOUR_PLAIN && takes_colour(out))
		fprintf(out, "\033[%sm%.*s\033[m", codes[colour], (int)size, text);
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

/* A word that is too long for a mail is split after a comma, or else between two characters. */
static size_t split_word(const char *text, size_t room)
{
	const char *comma = memrchr(text, ',', room);

	if (comma)
		return comma + 1 - text;
	while (room > 1 && (text[room] & 0xc0) == 0x80)
		room--;
	return room;
}

/* The bytes that go on a line. A list breaks between its items where it can. */
static size_t fitting_size(const struct page *page, const char *text, size_t room)
{
	size_t at_space = 0, at_item = 0, width = 0, i;

	for (i = 0; text[i] && (width <= room || (!at_space && !page->is_mail)); i++) {
		if (i && text[i] == ' ' && text[i - 1] != ' ') {
			at_space = i;
			if (text[i - 1] == ';' && 2 * width > room)
				at_item = i;
		}
		width += page->is_mail ? 1 : width_of(text + i, 1);
	}
	if (width > room && !at_space && page->is_mail)
		return split_word(text, room);
	if (!text[i] && (width <= room || !at_space))
		return i;
	return at_item ? at_item : at_space;
}

/* From a column that the line has already reached. */
static void put_wrapped(FILE *out, const struct page *page, enum colour colour, const char *text,
			size_t column, const char *later)
{
	for (;; column = strlen(later)) {
		size_t size = strlen(later) + NARROWEST > page->width
				      ? strlen(text)
				      : fitting_size(page, text, page->width - column);

		put_coloured(out, colour, text, size);
		text += size + strspn(text + size, " ");
		if (!*text)
			return;
		fprintf(out, "\n%s", later);
	}
}

static char *clean_format(const struct page *page, const char *format, va_list args) PRINTF(2, 0);
static char *clean_format(const struct page *page, const char *format, va_list args)
{
	AUTO_TEXT struct text raw = { 0 };

	text_add_list(&raw, format, args);
	return page->is_mail ? text_trim(text_ascii(text_get(&raw)))
			     : text_clean(text_get(&raw), true);
}

void grid_add(struct grid *grid, enum colour colour, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	grid->page = grid->page ?: &terminal_page;
	*APPEND(grid->cells, grid->count) =
		(struct cell){ clean_format(grid->page, format, args), colour };
	va_end(args);
}

void grid_headings(struct grid *grid, ...)
{
	const char *heading;
	va_list args;

	va_start(args, grid);
	while ((heading = va_arg(args, const char *)))
		grid_add(grid, COLOUR_BOLD, "%s", heading);
	va_end(args);
}

static size_t cell_width(const struct cell *cell)
{
	return width_of(cell->text, strlen(cell->text));
}

static void write_row(const struct grid *grid, const struct cell *cells, const size_t *widths,
		      size_t indent, FILE *out)
{
	const struct page *page = grid->page;
	const char *alignment = grid->alignment;
	size_t reached = 0, start = indent;

	for (size_t i = 0; alignment[i]; start += widths[i++] + page->gutter) {
		size_t width = cell_width(&cells[i]), end, column;

		if (!width)
			continue;
		if (page->is_mail && reached && start + widths[i] > page->width) {
			fputc('\n', out);
			reached = 0;
			start = indent + 2 * HANG;
		}
		end = start + (alignment[i] == 'r' ? widths[i] : width);
		column = MAX(end, (reached ? reached + page->gutter : 0) + width) - width;
		fprintf(out, "%*s", (int)(column - reached), "");
		if (alignment[i] == 'l' && !alignment[i + 1])
			put_wrapped(out, page, cells[i].colour, cells[i].text, column,
				    show_text("%*s", (int)column, "").text);
		else
			put_coloured(out, cells[i].colour, cells[i].text, strlen(cells[i].text));
		reached = column + width;
	}
	fputc('\n', out);
}

void grid_write(struct grid *grid, FILE *out, size_t indent)
{
	size_t columns = strlen(grid->alignment);
	AUTO_FREE size_t *widths = xcalloc(columns, sizeof(*widths));

	for (size_t i = 0; i < grid->count; i++) {
		size_t width = cell_width(&grid->cells[i]);
		size_t limit = grid->limits ? grid->limits[i % columns] : 0;

		if (!limit || width <= limit)
			widths[i % columns] = MAX(widths[i % columns], width);
	}
	for (size_t i = 0; i + columns <= grid->count; i += columns)
		write_row(grid, &grid->cells[i], widths, indent, out);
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

void layout_wrap(FILE *out, const struct page *page, enum colour colour, const char *lead,
		 const char *later, const char *format, va_list args)
{
	AUTO_FREE char *text = clean_format(page, format, args);

	fputs(lead, out);
	put_wrapped(out, page, colour, text, strlen(lead), later);
	fputc('\n', out);
}

void layout_paragraph(FILE *out, enum colour colour, size_t indent, const char *format, ...)
{
	struct shown later = show_text("%*s", (int)indent + HANG, "");
	va_list args;

	va_start(args, format);
	layout_wrap(out, &terminal_page, colour, later.text + HANG, later.text, format, args);
	va_end(args);
}

void layout_line(FILE *out, size_t indent, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	layout_wrap(out, &unwrapped_page, COLOUR_PLAIN, show_text("%*s", (int)indent, "").text, "",
		    format, args);
	va_end(args);
}

void layout_heading(FILE *out, const char *heading)
{
	fputc('\n', out);
	layout_paragraph(out, COLOUR_BOLD, 0, "%s", heading);
}
