// SPDX-License-Identifier: GPL-2.0
/* Tables of evidence: a line of column names, then rows of signed decimals, separated by tabs. */
#include <errno.h>
#include <string.h>

#include "api/evidence.h"
#include "base/strlist.h"
#include "base/text.h"

#define MAX_COLUMNS 64
#define CELL_BYTES sizeof("-9223372036854775808")
#define LINE_BYTES 4096

struct table {
	struct evidence *evidence;
	const struct table_type *type;
	FILE *stream;		/* NULL after trouble */
	size_t width;		/* of the file */
	int place[MAX_COLUMNS]; /* of each of the file's columns in a row, or -1 */
	uint64_t line;
};

static struct table *table_new(struct evidence *evidence, const struct table_type *type,
			       FILE *(*open_file)(struct evidence *, const char *))
{
	struct table *table = evidence_allocate(evidence, sizeof(*table));
	AUTO_FREE char *file = xasprintf("%s.tsv", type->name);
	size_t width = 1;

	for (const char *at = type->columns; *at; at++)
		width += *at == ' ';
	*table = (struct table){ .evidence = evidence, .type = type, .width = width, .line = 1 };
	if (width > MAX_COLUMNS || width * sizeof(int64_t) != type->row_size)
		evidence_complain(evidence, "the columns of %s do not match its rows", file);
	else
		table->stream = open_file(evidence, file);
	return table;
}

struct table *table_create(struct evidence *out, const struct table_type *type)
{
	struct table *table = table_new(out, type, evidence_create);

	for (const char *at = type->columns; table->stream; at++) {
		if (*at != '?')
			fputc(*at == ' ' ? '\t' : (*at ? *at : '\n'), table->stream);
		if (!*at)
			break;
	}
	return table;
}

/* Rows are written by the thousand inside an emulator, where printf would be most of the run. */
void table_add(struct table *table, const void *row)
{
	char line[MAX_COLUMNS * CELL_BYTES];
	char *end = line + sizeof(line), *at = end;

	if (!table->stream)
		return;
	for (size_t column = table->width; column--;) {
		char separator = at == end ? '\n' : '\t';
		uint64_t rest;
		int64_t value;

		memcpy(&value, (const char *)row + column * sizeof(value), sizeof(value));
		rest = value < 0 ? -(uint64_t)value : (uint64_t)value;
		*--at = separator;
		do
			*--at = (char)('0' + rest % 10);
		while (rest /= 10);
		if (value < 0)
			*--at = '-';
	}
	if (fwrite_unlocked(at, end - at, 1, table->stream) != 1) {
		evidence_complain(table->evidence, "cannot write the evidence %s.tsv: %s",
				  table->type->name, strerror(errno));
		table->stream = NULL;
	}
}

static void place_columns(struct table *table, const struct strlist *stored)
{
	AUTO_FREE char *wanted = xstrdup(table->type->columns);
	char *rest = wanted, *name;

	table->width = stored->count;
	for (size_t i = 0; i < stored->count; i++)
		table->place[i] = -1;
	for (int place = 0; (name = strsep(&rest, " ")); place++) {
		char *optional = strchr(name, '?');

		if (optional)
			*optional = '\0';
		if (!optional && !strlist_has(stored, name)) {
			evidence_complain(table->evidence, "%s.tsv lacks the column %s",
					  table->type->name, name);
			table->stream = NULL;
		}
		for (size_t i = 0; i < stored->count; i++)
			if (!strcmp(stored->items[i], name))
				table->place[i] = place;
	}
}

struct table *table_open(struct evidence *in, const struct table_type *type)
{
	struct table *table = table_new(in, type, evidence_open);
	AUTO_STRLIST struct strlist stored = { 0 };
	char line[LINE_BYTES];
	char *rest, *name;

	if (!table->stream)
		return table;
	rest = fgets(line, sizeof(line), table->stream);
	while (stored.count < MAX_COLUMNS && (name = strsep(&rest, "\t")))
		strlist_add(&stored, text_trim(name));
	place_columns(table, &stored);
	return table;
}

static bool take_cell(const char **cursor, char separator, uint64_t *value)
{
	bool negative = **cursor == '-';
	const char *digits = *cursor + negative, *at = digits;
	uint64_t sum = 0;

	while (*at >= '0' && *at <= '9')
		sum = sum * 10 + (uint64_t)(*at++ - '0');
	*value = negative ? -sum : sum;
	*cursor = at + 1;
	return at > digits && at - digits < (ptrdiff_t)CELL_BYTES - 1 && *at == separator;
}

bool table_next(struct table *table, void *row)
{
	char line[LINE_BYTES];
	const char *at = line;

	if (!table->stream || !fgets_unlocked(line, sizeof(line), table->stream))
		return false;
	table->line++;
	memset(row, 0, table->type->row_size);
	for (size_t column = 0; column < table->width; column++) {
		uint64_t value;

		if (!take_cell(&at, column + 1 < table->width ? '\t' : '\n', &value)) {
			evidence_complain(table->evidence, "line %llu of %s.tsv is damaged",
					  (unsigned long long)table->line, table->type->name);
			table->stream = NULL;
			return false;
		}
		if (table->place[column] >= 0)
			memcpy((char *)row + table->place[column] * sizeof(value), &value,
			       sizeof(value));
	}
	return true;
}
