// SPDX-License-Identifier: GPL-2.0
#include "perfdata/writer.h"

#include <errno.h>
#include <stdlib.h>

#include "perfdata/header.h"

struct writer {
	FILE *out;
	enum recording_form form;
	struct recorded_event *events;
	size_t event_count;
	struct feature features[FEATURE_BITS];
	struct file_header header;
	uint64_t offset;
	bool has_begun;
	int failure; /* the errno of the first failed write */
};

static void put(struct writer *writer, const void *bytes, size_t size)
{
	if (size && fwrite(bytes, 1, size, writer->out) != size && !writer->failure)
		writer->failure = error_errno();
	writer->offset += size;
}

static void put_zeros(struct writer *writer, size_t size)
{
	while (size--)
		put(writer, "", 1);
}

struct writer *writer_new(FILE *out, enum recording_form form)
{
	struct writer *writer = xcalloc(1, sizeof(*writer));

	writer->out = out;
	writer->form = form;
	memcpy(writer->header.magic, PERF_MAGIC, sizeof(writer->header.magic));
	return writer;
}

void writer_event(struct writer *writer, const void *attr, size_t attr_size, const uint64_t *ids,
		  size_t id_count)
{
	struct recorded_event *event = APPEND(writer->events, writer->event_count);
	uint32_t size = (uint32_t)attr_size;

	event->raw_attr = memcpy(xcalloc(1, attr_size), attr, attr_size);
	event->raw_attr_size = attr_size;
	memcpy(event->raw_attr + offsetof(struct perf_event_attr, size), &size, sizeof(size));
	event->ids = xcalloc(id_count, sizeof(*ids));
	for (; event->id_count < id_count; event->id_count++)
		event->ids[event->id_count] = ids[event->id_count];
}

void writer_feature(struct writer *writer, enum feature_bit bit, const void *bytes, size_t size)
{
	free(writer->features[bit].bytes);
	writer->features[bit] = (struct feature){ memcpy(xcalloc(1, size), bytes, size), size };
}

/* In a pipe, what describes the recording is records too: of two parts, padded to 8 bytes. */
static void put_description(struct writer *writer, uint32_t type, const void *first,
			    size_t first_size, const void *second, size_t second_size)
{
	size_t size = RECORD_HEADER_SIZE + first_size + second_size;
	struct perf_event_header header = { .type = type, .size = (uint16_t)roundup(size, 8) };

	if (roundup(size, 8) > UINT16_MAX) {
		writer->failure = EOVERFLOW;
		return;
	}
	put(writer, &header, sizeof(header));
	put(writer, first, first_size);
	put(writer, second, second_size);
	put_zeros(writer, header.size - size);
}

static void begin_pipe(struct writer *writer)
{
	writer->header.size = PIPE_HEADER_SIZE;
	put(writer, &writer->header, PIPE_HEADER_SIZE);
	for (size_t i = 0; i < writer->event_count; i++) {
		const struct recorded_event *event = &writer->events[i];

		put_description(writer, RECORD_ATTR, event->raw_attr, event->raw_attr_size,
				event->ids, event->id_count * sizeof(*event->ids));
	}
	for (uint64_t bit = 0; bit < FEATURE_BITS; bit++)
		if (writer->features[bit].bytes)
			put_description(writer, RECORD_FEATURE, &bit, sizeof(bit),
					writer->features[bit].bytes, writer->features[bit].size);
}

static void begin_file(struct writer *writer)
{
	struct file_header *header = &writer->header;
	struct section ids = { .offset = sizeof(*header) };
	size_t attr_size = PERF_ATTR_SIZE_VER0;

	put_zeros(writer, sizeof(*header));
	for (size_t i = 0; i < writer->event_count; i++) {
		put(writer, writer->events[i].ids, writer->events[i].id_count * sizeof(uint64_t));
		attr_size = MAX(attr_size, writer->events[i].raw_attr_size);
	}
	header->size = sizeof(*header);
	header->attr_entry_size = attr_size + sizeof(ids);
	header->attrs.offset = writer->offset;
	header->attrs.size = writer->event_count * header->attr_entry_size;
	for (size_t i = 0; i < writer->event_count; i++) {
		struct recorded_event *event = &writer->events[i];
		uint32_t size = (uint32_t)attr_size;

		memcpy(event->raw_attr + offsetof(struct perf_event_attr, size), &size,
		       sizeof(size));
		put(writer, event->raw_attr, event->raw_attr_size);
		put_zeros(writer, attr_size - event->raw_attr_size);
		ids.size = event->id_count * sizeof(uint64_t);
		put(writer, &ids, sizeof(ids));
		ids.offset += ids.size;
	}
	header->data.offset = writer->offset;
}

void writer_data(struct writer *writer, const void *bytes, size_t size)
{
	if (!writer->has_begun)
		(writer->form == FORM_PIPE ? begin_pipe : begin_file)(writer);
	writer->has_begun = true;
	put(writer, bytes, size);
}

static void end_file(struct writer *writer)
{
	struct file_header *header = &writer->header;
	struct section section = { .offset = writer->offset };
	uint64_t end;

	header->data.size = writer->offset - header->data.offset;
	for (unsigned int bit = 0; bit < FEATURE_BITS; bit++) {
		if (writer->features[bit].bytes) {
			header->features[bit / 64] |= UINT64_C(1) << (bit % 64);
			section.offset += sizeof(section);
		}
	}
	for (unsigned int bit = 0; bit < FEATURE_BITS; bit++) {
		if (writer->features[bit].bytes) {
			section.size = writer->features[bit].size;
			put(writer, &section, sizeof(section));
			section.offset += section.size;
		}
	}
	for (unsigned int bit = 0; bit < FEATURE_BITS; bit++)
		put(writer, writer->features[bit].bytes, writer->features[bit].size);
	end = writer->offset;
	if (fseeko(writer->out, 0, SEEK_SET))
		writer->failure = error_errno();
	put(writer, header, sizeof(*header));
	/* A stream in memory ends where it was left. */
	if (fseeko(writer->out, (off_t)end, SEEK_SET))
		writer->failure = error_errno();
}

int writer_finish(struct writer *writer, struct error *error)
{
	/* A data size of 0 would mean a killed recording. */
	const struct perf_event_header last = { RECORD_FINISHED_ROUND, 0, sizeof(last) };
	int failure;

	if (!writer->has_begun)
		writer_data(writer, &last, sizeof(last));
	if (writer->form != FORM_PIPE)
		end_file(writer);
	failure = fflush(writer->out) ? error_errno() : writer->failure;
	if (failure)
		error_format(error, failure, "cannot write the recording");
	for (size_t i = 0; i < writer->event_count; i++) {
		free(writer->events[i].raw_attr);
		free(writer->events[i].ids);
	}
	for (unsigned int bit = 0; bit < FEATURE_BITS; bit++)
		free(writer->features[bit].bytes);
	free(writer->events);
	free(writer);
	return failure ? -1 : 0;
}
