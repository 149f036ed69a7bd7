// SPDX-License-Identifier: GPL-2.0
#include "tests/support/edits.h"

#include <dirent.h>
#include <err.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "api/case.h"

#define FACTS_FILE "facts.tsv"
#define MOST_FILES 32

struct part {
	char *name;
	struct edited_file file;
	struct edited_table table; /* replaces the file once it has columns */
};

struct edited {
	const struct case_type *type;
	struct evidence *evidence;
	struct part parts[MOST_FILES];
	size_t count;
};

const char *healthy_dir(void)
{
	const char *dir = getenv("HEALTHY");

	return dir ? dir : "build/healthy";
}

static void load(struct edited *edited, const char *dir, const char *name)
{
	char *path = xasprintf("%s/%s", dir, name);
	struct part *part = &edited->parts[edited->count++];
	FILE *stream = fopen(path, "re");
	struct stat about;

	if (!stream || fstat(fileno(stream), &about) || edited->count == MOST_FILES)
		err(EXIT_BROKEN, "%s", path);
	part->name = xstrdup(name);
	part->file.data = xcalloc(about.st_size + 1, 1);
	part->file.size = fread(part->file.data, 1, about.st_size, stream);
	fclose(stream);
	free(path);
}

static void store_table(const struct edited_table *table, FILE *stream)
{
	size_t width = table->columns.count;

	for (size_t i = 0; i < width; i++)
		fprintf(stream, "%s%c", table->columns.items[i], i + 1 < width ? '\t' : '\n');
	for (size_t i = 0; i < table->rows * width; i++)
		fprintf(stream, "%" PRId64 "%c", table->cells[i], (i + 1) % width ? '\t' : '\n');
}

static void store(struct edited *edited, const struct part *part)
{
	FILE *stream = evidence_create(edited->evidence, part->name);

	if (part->table.columns.count)
		store_table(&part->table, stream);
	else
		fwrite(part->file.data, 1, part->file.size, stream);
	fflush(stream);
}

static struct part *part_of(struct edited *edited, const char *name)
{
	for (size_t i = 0; i < edited->count; i++)
		if (!strcmp(edited->parts[i].name, name))
			return &edited->parts[i];
	errx(EXIT_BROKEN, "the evidence of %s has no %s", edited->type->name, name);
}

struct edited *edited_open(const char *result_dir, const char *case_name)
{
	char *dir = xasprintf("%s/%s", result_dir, case_name);
	struct edited *edited = xcalloc(1, sizeof(*edited));
	DIR *listing = opendir(dir);
	const struct dirent *entry;

	edited->type = case_find(case_name);
	edited->evidence = evidence_in_memory();
	if (!listing || !edited->type)
		err(EXIT_BROKEN, "%s", dir);
	while ((entry = readdir(listing)))
		if (entry->d_name[0] != '.' && entry->d_type != DT_DIR)
			load(edited, dir, entry->d_name);
	closedir(listing);
	free(dir);
	store(edited, part_of(edited, FACTS_FILE));
	return edited;
}

struct edited_file *edited_file(struct edited *edited, const char *name)
{
	return &part_of(edited, name)->file;
}

static void parse_table(struct part *part)
{
	struct edited_table *table = &part->table;
	char *rest = (char *)part->file.data, *names = strsep(&rest, "\n"), *name;
	size_t count = 0;

	while ((name = strsep(&names, "\t")))
		strlist_add(&table->columns, name);
	table->cells = xcalloc(part->file.size / 2 + 1, sizeof(*table->cells));
	for (; rest && *rest; rest++)
		table->cells[count++] = strtoll(rest, &rest, 10);
	table->rows = count / MAX(table->columns.count, 1);
}

struct edited_table *edited_table(struct edited *edited, const char *name)
{
	char *file = xasprintf("%s.tsv", name);
	struct part *part = part_of(edited, file);

	free(file);
	if (!part->table.columns.count)
		parse_table(part);
	return &part->table;
}

int64_t edited_fact(struct edited *edited, const char *name)
{
	return fact(edited->evidence, name);
}

void edited_set_fact(struct edited *edited, const char *name, int64_t value)
{
	fact_set(edited->evidence, name, value);
}

int64_t *edited_cell(struct edited_table *table, size_t row, const char *column)
{
	for (size_t i = 0; i < table->columns.count && row < table->rows; i++)
		if (!strcmp(table->columns.items[i], column))
			return &table->cells[row * table->columns.count + i];
	errx(EXIT_BROKEN, "the table has no %s in row %zu", column, row);
}

void edited_remove_row(struct edited_table *table, size_t row)
{
	size_t width = table->columns.count;
	int64_t *at = table->cells + row * width;

	memmove(at, at + width, (--table->rows - row) * width * sizeof(*at));
}

void edited_repeat_row(struct edited_table *table, size_t row)
{
	size_t width = table->columns.count;
	int64_t *at;

	table->cells = xreallocarray(table->cells, (table->rows + 1) * width, sizeof(*at));
	at = table->cells + row * width;
	memmove(at + width, at, (table->rows++ - row) * width * sizeof(*at));
}

void edited_judge(struct edited *edited, int64_t bound_ns, struct result *result)
{
	struct error error;

	for (struct part *part = edited->parts; part < edited->parts + edited->count; part++) {
		if (strcmp(part->name, FACTS_FILE) != 0)
			store(edited, part);
		strlist_free(&part->table.columns);
		free(part->table.cells);
		free(part->file.data);
		free(part->name);
	}
	if (evidence_finish(edited->evidence, &error))
		errx(EXIT_BROKEN, "%s", error.text);
	result_init(result, edited->type->name, bound_ns);
	case_judge(edited->type, edited->evidence, result);
	evidence_free(edited->evidence);
	free(edited);
}

static uint64_t setting(const char *name, uint64_t usual)
{
	const char *value = getenv(name);

	return value && *value ? strtoull(value, NULL, 10) : usual;
}

uint64_t edit_count(uint64_t usual)
{
	return setting("EDITS", usual);
}

uint64_t edit_seed(void)
{
	return setting("SEED", 1);
}

size_t edit_below(uint64_t *random, size_t limit)
{
	return random_between(random, 0, limit - 1);
}

double edit_amount(uint64_t *random, double least, double most)
{
	double size = least * pow(most / least, (double)edit_below(random, 1000001) / 1e6);

	return edit_below(random, 2) ? size : -size;
}
