// SPDX-License-Identifier: GPL-2.0
/* Choosing the anchors, and cutting tables. Recordings are in cut_recording.c. */
#include "bundle/cut.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "reports/failure.h"

#define MAX_COLUMNS 64

void marks_add(struct marks *marks, uint64_t value)
{
	if (value != OPEN_AFTER && value != OPEN_BEFORE)
		*APPEND(marks->values, marks->count) = value;
}

void marks_sort(struct marks *marks)
{
	if (marks->count)
		qsort(marks->values, marks->count, sizeof(uint64_t), compare_u64s);
}

bool marks_has(const struct marks *marks, uint64_t value)
{
	return marks->count &&
	       bsearch(&value, marks->values, marks->count, sizeof(uint64_t), compare_u64s);
}

/* The error is at least the one and at most the other. */
static int64_t least_error(const struct violation *seen)
{
	return seen->before_ns == OPEN_BEFORE ? INT64_MIN
					      : (int64_t)(seen->time_ns - seen->before_ns);
}

static int64_t most_error(const struct violation *seen)
{
	return seen->after_ns == OPEN_AFTER ? INT64_MAX : (int64_t)(seen->time_ns - seen->after_ns);
}

static void add_tightest(struct cut *cut, const struct violation *run, size_t count)
{
	const struct violation *low = run, *high = run;

	for (const struct violation *at = run; at < run + count; at++) {
		low = least_error(at) > least_error(low) ? at : low;
		high = most_error(at) < most_error(high) ? at : high;
	}
	*APPEND(cut->anchors, cut->count) = *low;
	if (high != low)
		*APPEND(cut->anchors, cut->count) = *high;
}

void cut_choose(struct cut *cut, const struct result *result, size_t limit)
{
	const json_t *stored = json_object_get(result->detail, "binding");
	size_t count = json_array_size(stored), interval = 2 * count / limit + 1;
	AUTO_FREE struct violation *binding = xcalloc(count, sizeof(*binding));
	struct violation first[DETAIL_VIOLATIONS];
	size_t violations = violations_read(result, first);

	for (size_t i = 0; i < violations; i++)
		*APPEND(cut->anchors, cut->count) = first[i];
	for (size_t i = 0; i < count; i++)
		binding[i] = violation_from_json(json_array_get(stored, i));
	for (size_t from = 0, to; from < count; from = to) {
		for (to = from;
		     to < MIN(from + interval, count) && binding[to].cpu == binding[from].cpu;)
			to++;
		add_tightest(cut, binding + from, to - from);
	}
}

/* A bit for each column whose name says that it holds addresses. */
static uint64_t address_columns(const char *heading)
{
	AUTO_FREE char *copy = xstrdup(heading);
	char *rest = copy, *name;
	uint64_t columns = 0;

	for (int i = 0; i < MAX_COLUMNS && (name = strsep(&rest, "\t")); i++)
		if (!strcmp(text_trim(name), "pc") || !strcmp(name, "ip") || strstr(name, "addr"))
			columns |= UINT64_C(1) << i;
	return columns;
}

static bool row_is_marked(const char *row, const struct marks *marks)
{
	for (const char *at = row; at; at = strchr(at + 1, '\t')) {
		if (marks_has(marks, strtoull(at, NULL, 10)))
			return true;
		if (!*at)
			break;
	}
	return false;
}

static void put_row(FILE *out, const char *row, uint64_t hidden)
{
	for (; hidden && *row; hidden >>= 1) {
		size_t length = strcspn(row, "\t\n");

		if (hidden & 1 && is_kernel_address(strtoull(row, NULL, 10)))
			fprintf(out, "%" PRId64, (int64_t)BLANK_ADDRESS);
		else
			fwrite(row, 1, length, out);
		row += length;
		if (*row)
			fputc(*row++, out);
	}
	fputs(row, out);
}

static void copy_rows(const struct cut *cut, const struct marks *marks, FILE *in, FILE *out)
{
	char **recent = xcalloc(cut->neighbours, sizeof(*recent));
	AUTO_FREE char *line = NULL;
	size_t capacity = 0, pending = 0, owed = cut->neighbours;
	uint64_t hidden = 0;

	if (getline(&line, &capacity, in) > 0) {
		fputs(line, out);
		hidden = cut->redaction->secrets & SECRET_ADDRESSES ? address_columns(line) : 0;
	}
	while (getline(&line, &capacity, in) > 0) {
		if (!cut->count || row_is_marked(line, marks)) {
			for (size_t i = pending - MIN(pending, cut->neighbours); i < pending; i++)
				put_row(out, recent[i % cut->neighbours], hidden);
			pending = 0;
			owed = cut->neighbours + 1;
		}
		if (owed) {
			put_row(out, line, hidden);
			owed--;
		} else if (cut->neighbours) {
			free(recent[pending % cut->neighbours]);
			recent[pending++ % cut->neighbours] = xstrdup(line);
		}
	}
	for (size_t i = 0; i < cut->neighbours; i++)
		free(recent[i]);
	free(recent);
}

void cut_table(const struct cut *cut, FILE *in, FILE *out)
{
	struct marks marks = { 0 };

	for (size_t i = 0; i < cut->count; i++) {
		marks_add(&marks, cut->anchors[i].ticks);
		marks_add(&marks, cut->anchors[i].time_ns);
		marks_add(&marks, cut->anchors[i].after_ns);
		marks_add(&marks, cut->anchors[i].before_ns);
	}
	marks_sort(&marks);
	copy_rows(cut, &marks, in, out);
	free(marks.values);
}
