// SPDX-License-Identifier: GPL-2.0
/* The files and facts of a piece of evidence. Its tables are in table.c. */
#include "api/evidence.h"

#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "base/files.h"
#include "base/json.h"
#include "base/units.h"

#define FACTS_FILE "facts.tsv"

struct memory_file {
	char *name, *data;
	size_t size;
};

struct evidence {
	char *dir; /* NULL: in memory */
	struct memory_file **files;
	size_t file_count;
	FILE **streams;
	size_t stream_count;
	void **owned;
	size_t owned_count;
	json_t *facts; /* NULL until first used */
	bool facts_changed;
	struct error trouble;
};

struct evidence *evidence_in_memory(void)
{
	return xcalloc(1, sizeof(struct evidence));
}

struct evidence *evidence_in_dir(const char *path)
{
	struct evidence *evidence = evidence_in_memory();

	evidence->dir = xstrdup(path);
	return evidence;
}

const char *evidence_trouble(const struct evidence *evidence)
{
	return evidence->trouble.text[0] ? evidence->trouble.text : NULL;
}

void evidence_complain(struct evidence *evidence, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	if (!evidence_trouble(evidence))
		vsnprintf(evidence->trouble.text, sizeof(evidence->trouble.text), format, args);
	va_end(args);
}

void *evidence_allocate(struct evidence *evidence, size_t size)
{
	void *memory = xcalloc(1, size);

	*APPEND(evidence->owned, evidence->owned_count) = memory;
	return memory;
}

char *evidence_path(const struct evidence *out, const char *name)
{
	return xasprintf("%s/%s", out->dir, name);
}

static struct memory_file *memory_file(const struct evidence *evidence, const char *name)
{
	for (size_t i = evidence->file_count; i--;)
		if (!strcmp(evidence->files[i]->name, name))
			return evidence->files[i];
	return NULL;
}

bool evidence_has(struct evidence *in, const char *name)
{
	AUTO_FREE char *path = NULL;

	if (!in->dir)
		return memory_file(in, name);
	path = evidence_path(in, name);
	return file_exists(path);
}

static FILE *open_in_memory(struct evidence *evidence, const char *name, bool writing)
{
	struct memory_file *file = memory_file(evidence, name);

	errno = ENOENT;
	if (!writing)
		return file ? fmemopen(file->data, file->size, "r") : NULL;
	file = evidence_allocate(evidence, sizeof(*file));
	file->name = xstrdup(name);
	*APPEND(evidence->files, evidence->file_count) = file;
	return open_memstream(&file->data, &file->size);
}

static FILE *open_stream(struct evidence *evidence, const char *name, bool writing)
{
	FILE *stream;

	if (evidence->dir) {
		AUTO_FREE char *path = evidence_path(evidence, name);

		stream = fopen(path, writing ? "we" : "re");
	} else {
		stream = open_in_memory(evidence, name, writing);
	}
	if (stream)
		*APPEND(evidence->streams, evidence->stream_count) = stream;
	else
		evidence_complain(evidence, "cannot %s the evidence %s: %s",
				  writing ? "write" : "read", name, strerror(errno));
	return stream;
}

FILE *evidence_create(struct evidence *out, const char *name)
{
	return open_stream(out, name, true);
}

FILE *evidence_open(struct evidence *in, const char *name)
{
	return open_stream(in, name, false);
}

/* Stored facts are read first, so that a workload and its case can both add some. */
static json_t *facts_of(struct evidence *evidence)
{
	AUTO_FREE char *line = NULL;
	size_t size = 0;
	FILE *stream;

	if (evidence->facts)
		return evidence->facts;
	evidence->facts = json_object();
	stream = evidence_has(evidence, FACTS_FILE) ? evidence_open(evidence, FACTS_FILE) : NULL;
	while (stream && getline(&line, &size, stream) > 0) {
		char *value = strchr(line, '\t');

		if (!value) {
			evidence_complain(evidence, "a line of " FACTS_FILE " has no value");
			break;
		}
		*value++ = '\0';
		json_object_set_new(evidence->facts, line, json_text(text_trim(value)));
	}
	return evidence->facts;
}

void fact_set_text(struct evidence *out, const char *name, const char *value)
{
	AUTO_FREE char *clean = text_clean(value, true);

	json_object_set_new(facts_of(out), name, json_string(clean));
	out->facts_changed = true;
}

void fact_set(struct evidence *out, const char *name, int64_t value)
{
	char digits[24];

	snprintf(digits, sizeof(digits), "%" PRId64, value);
	fact_set_text(out, name, digits);
}

const char *fact_text(struct evidence *in, const char *name, const char *fallback)
{
	return json_get_text(facts_of(in), name, fallback);
}

int64_t fact_or(struct evidence *in, const char *name, int64_t fallback)
{
	const char *text = fact_text(in, name, NULL);
	struct error error;
	int64_t value;

	if (!text)
		return fallback;
	if (!parse_integer(text, INT64_MIN, INT64_MAX, &value, &error))
		return value;
	evidence_complain(in, FACTS_FILE ": %s: %s", name, error.text);
	return 0;
}

int64_t fact(struct evidence *in, const char *name)
{
	if (!fact_text(in, name, NULL))
		evidence_complain(in, "the evidence lacks the fact %s", name);
	return fact_or(in, name, 0);
}

static void close_streams(struct evidence *evidence)
{
	for (size_t i = 0; i < evidence->stream_count; i++) {
		bool failed = ferror(evidence->streams[i]);

		if (fclose(evidence->streams[i]) || failed)
			evidence_complain(evidence, "cannot store the evidence: %s",
					  strerror(errno));
	}
	free(evidence->streams);
	evidence->streams = NULL;
	evidence->stream_count = 0;
}

int evidence_finish(struct evidence *evidence, struct error *error)
{
	FILE *stream = evidence->facts_changed ? evidence_create(evidence, FACTS_FILE) : NULL;
	const char *name;
	json_t *value;

	if (stream)
		json_object_foreach(evidence->facts, name, value)
			fprintf(stream, "%s\t%s\n", name, json_string_value(value));
	evidence->facts_changed = false;
	close_streams(evidence);
	return evidence_trouble(evidence) ? fail(error, "%s", evidence_trouble(evidence)) : 0;
}

void evidence_free(struct evidence *evidence)
{
	if (!evidence)
		return;
	close_streams(evidence);
	for (size_t i = 0; i < evidence->file_count; i++) {
		free(evidence->files[i]->name);
		free(evidence->files[i]->data);
	}
	for (size_t i = 0; i < evidence->owned_count; i++)
		free(evidence->owned[i]);
	json_decref(evidence->facts);
	free(evidence->owned);
	free(evidence->files);
	free(evidence->dir);
	free(evidence);
}
