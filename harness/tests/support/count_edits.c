// SPDX-License-Identifier: GPL-2.0
#include "tests/support/count_edits.h"

#include <err.h>
#include <linux/perf_event.h>
#include <stdlib.h>
#include <string.h>

#include "api/case.h"

/* In perf.data's header: where the attrs are, and where the records are and how long. */
enum {
	ATTRS_AT = 24,
	DATA_AT = 40,
	DATA_SIZE_AT = 48
};
/* The fields of a sample that come before its time, and before its period. Each is 8 bytes. */
#define BEFORE_TIME (PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID)
#define BEFORE_PERIOD                                                         \
	(BEFORE_TIME | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR | PERF_SAMPLE_ID | \
	 PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU)

static int64_t *word_at(const struct edited_file *file, size_t offset)
{
	return (int64_t *)(void *)(file->data + offset);
}

static const struct perf_event_header *header_at(const struct edited_file *file, size_t offset)
{
	return (const struct perf_event_header *)word_at(file, offset);
}

/* The field that follows these. The count follows the period, and then come its two times. */
static int64_t *field_after(const struct edited_file *file, size_t sample, uint64_t fields)
{
	const struct perf_event_attr *attr = (void *)word_at(file, *word_at(file, ATTRS_AT));

	return word_at(file, sample) + 1 + __builtin_popcountll(attr->sample_type & fields);
}

static void open_recording(struct readings *readings)
{
	const struct edited_file *file = edited_file(readings->edited, PERF_DATA);
	size_t at = *word_at(file, DATA_AT), end = at + *word_at(file, DATA_SIZE_AT);

	readings->items = xcalloc(file->size / 32, sizeof(*readings->items));
	for (; at < end; at += header_at(file, at)->size) {
		const int64_t *period = field_after(file, at, BEFORE_PERIOD);

		if (header_at(file, at)->type == PERF_RECORD_SAMPLE)
			readings->items[readings->count++] = (struct reading){
				{ ROW_SAMPLE,
				  (int32_t)period[-1],
				  { .time_ns = *field_after(file, at, BEFORE_TIME),
				    .period = period[0],
				    .count = period[1] } },
				at
			};
	}
}

static void store_recording(const struct readings *readings)
{
	struct edited_file *file = edited_file(readings->edited, PERF_DATA), copy;
	size_t at = *word_at(file, DATA_AT), end = at + *word_at(file, DATA_SIZE_AT), next = 0;
	FILE *out = open_memstream((char **)&copy.data, &copy.size);
	size_t data_size;

	/* The old records stay, unused, so that every other offset in the file still holds. */
	fwrite(file->data, 1, file->size, out);
	fwrite(file->data, 1, -file->size % 8, out);
	for (; at < end; at += header_at(file, at)->size) {
		if (header_at(file, at)->type != PERF_RECORD_SAMPLE)
			fwrite(file->data + at, 1, header_at(file, at)->size, out);
		for (; next < readings->count && readings->items[next].offset == at; next++) {
			const struct count_sample *sample = &readings->items[next].row.sample;

			*field_after(file, at, BEFORE_TIME) = sample->time_ns;
			field_after(file, at, BEFORE_PERIOD)[0] = sample->period;
			field_after(file, at, BEFORE_PERIOD)[1] = sample->count;
			fwrite(file->data + at, 1, header_at(file, at)->size, out);
		}
	}
	data_size = ftell(out) - (file->size + -file->size % 8);
	fwrite(file->data + end, 1, file->size - end, out);
	fclose(out);
	*word_at(&copy, DATA_AT) = (int64_t)(file->size + -file->size % 8);
	*word_at(&copy, DATA_SIZE_AT) = (int64_t)data_size;
	free(file->data);
	*file = copy;
}

static bool is_recording(const char *case_name)
{
	return case_find(case_name)->needs & NEED_PERF_TOOL;
}

void readings_open(struct readings *readings, const char *result_dir, const char *case_name)
{
	const struct edited_table *table;
	size_t width;

	*readings = (struct readings){ .edited = edited_open(result_dir, case_name) };
	if (is_recording(case_name)) {
		open_recording(readings);
		return;
	}
	readings->source = (enum source)edited_fact(readings->edited, "source");
	readings->rules = (unsigned int)edited_fact(readings->edited, "rules");
	table = edited_table(readings->edited, samples_table.name);
	width = table->columns.count;
	if (width * sizeof(int64_t) != offsetof(struct sample_row, sample.events_no_sample))
		errx(EXIT_BROKEN, "the samples of %s are in an older form", case_name);
	readings->count = table->rows;
	readings->items = xcalloc(table->rows, sizeof(*readings->items));
	for (size_t i = 0; i < table->rows; i++)
		memcpy(&readings->items[i].row, table->cells + i * width, width * sizeof(int64_t));
}

void readings_remove(struct readings *readings, size_t index)
{
	struct reading *at = readings->items + index;

	memmove(at, at + 1, (--readings->count - index) * sizeof(*at));
}

void readings_repeat(struct readings *readings, size_t index)
{
	struct reading *at;

	readings->items = xreallocarray(readings->items, readings->count + 1, sizeof(*at));
	at = readings->items + index;
	memmove(at + 1, at, (readings->count++ - index) * sizeof(*at));
}

static void store_samples(const struct readings *readings)
{
	struct edited_table *table = edited_table(readings->edited, samples_table.name);
	size_t width = table->columns.count;

	table->rows = readings->count;
	table->cells = xreallocarray(table->cells, table->rows * width, sizeof(int64_t));
	for (size_t i = 0; i < table->rows; i++)
		memcpy(table->cells + i * width, &readings->items[i].row, width * sizeof(int64_t));
}

void readings_judge(struct readings *readings, struct result *result)
{
	(readings->rules ? store_samples : store_recording)(readings);
	free(readings->items);
	edited_judge(readings->edited, LIVE_BOUND_NS, result);
}
