// SPDX-License-Identifier: GPL-2.0
#include "perfdata/reader.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/files.h"
#include "perfdata/describe.h"
#include "perfdata/header.h"
#include "perfdata/parse.h"
#include "perfdata/unpack.h"

#define UNTIL_THE_END UINT64_MAX
/* simpleperf numbers its own types from 32768; nobody goes beyond 16 bits. */
#define MAX_RECORD_TYPE UINT16_MAX

struct reader {
	struct recording recording;
	struct input input;
	FILE *owned;
	uint64_t data_end;
	bool was_killed, at_end;

	/* Of a directory: its data.N files, which hold bare records. */
	char *dir;
	struct strlist parts;
	size_t parts_begun;
	uint64_t earlier_bytes, total_bytes;

	struct unpacker *unpacker;
	uint64_t container_offset;
	struct record record;
	uint64_t payload_left;
	struct read_value values[MAX_READ_VALUES];
};

static const char *part_name(const struct reader *reader)
{
	return reader->parts_begun ? reader->parts.items[reader->parts_begun - 1] : "";
}

/* Puts the place in front of an error. */
static int damaged(const struct reader *reader, uint64_t offset, struct error *error)
{
	return fail(error, "at byte %" PRIu64 "%s%s: %s", offset, reader->parts_begun ? " of " : "",
		    part_name(reader), error->text);
}

static void end_early(struct reader *reader)
{
	reader->recording.is_cut = reader->at_end = true;
	reader->payload_left = 0;
	if (!reader->was_killed)
		recording_warn(&reader->recording,
			       "%s is cut off at byte %" PRIu64
			       ", and was judged as far as it goes",
			       reader->parts_begun ? part_name(reader) : "it",
			       reader->input.offset + input_available(&reader->input));
}

static void attach(struct reader *reader, FILE *stream)
{
	stream_close(&reader->owned);
	reader->owned = stream;
	input_attach(&reader->input, stream);
}

static int start(struct reader *reader, struct error *error)
{
	struct input *input = &reader->input;
	struct section data;

	if (header_identify(input, &reader->recording.form, error))
		return -1;
	reader->data_end = UNTIL_THE_END;
	reader->total_bytes = input->size;
	if (reader->recording.form == FORM_PIPE) {
		input_take(input, PIPE_HEADER_SIZE);
		return 0;
	}
	/* The file form describes its records only after them. */
	if (!input->can_seek) {
		FILE *copy = input_spool(input, error);

		if (!copy)
			return -1;
		attach(reader, copy);
		reader->total_bytes = input->size;
	}
	if (header_read(input, &reader->recording, &data, error))
		return -1;
	if (data.size) {
		reader->data_end = data.offset + data.size;
	} else {
		reader->was_killed = reader->recording.is_cut = true;
		recording_warn(&reader->recording,
			       "its data size is 0, so perf record was killed or is still running; "
			       "it was judged as far as it goes");
	}
	return input_seek(input, data.offset, error);
}

static int find_parts(struct reader *reader, struct error *error)
{
	AUTO_STRLIST struct strlist names = { 0 };
	int status = dir_list(reader->dir, &names, error);

	for (size_t i = 0; i < names.count; i++) {
		const char *name = names.items[i];
		AUTO_FREE char *path = xasprintf("%s/%s", reader->dir, name);
		struct stat file;

		if (starts_with(name, "data.") && name[5] &&
		    !name[5 + strspn(name + 5, "0123456789")] && !stat(path, &file) &&
		    S_ISREG(file.st_mode)) {
			strlist_add(&reader->parts, name);
			reader->total_bytes += (uint64_t)file.st_size;
		}
	}
	reader->recording.form = FORM_DIRECTORY;
	return status;
}

static int open_in_dir(struct reader *reader, const char *name, struct error *error)
{
	AUTO_FREE char *path = xasprintf("%s/%s", reader->dir, name);
	FILE *stream = fopen(path, "re");

	if (stream)
		attach(reader, stream);
	else
		error_format(
			error, error_errno(),
			"a directory must be one of `perf record --threads`, but its file '%s' cannot be opened",
			name);
	return stream ? 0 : -1;
}

static int open_path(struct reader *reader, const char *path, struct error *error)
{
	struct stat file;
	FILE *stream;

	if (!stat(path, &file) && S_ISDIR(file.st_mode)) {
		reader->dir = xstrdup(path);
		if (open_in_dir(reader, "data", error) || start(reader, error))
			return -1;
		return find_parts(reader, error);
	}
	stream = fopen(path, "re");
	if (!stream)
		return fail_errno(error, "cannot open it");
	attach(reader, stream);
	if (start(reader, error))
		return -1;
	if (reader->recording.features[FEATURE_DIR_FORMAT].bytes)
		recording_warn(&reader->recording,
			       "it is only the head of a recording; name its directory instead");
	return 0;
}

struct reader *reader_open(const char *path, struct error *error)
{
	struct reader *reader;

	if (!strcmp(path, "-")) {
		if (!isatty(STDIN_FILENO))
			return reader_from_stream(stdin, error);
		error_format(error, 0, "standard input is a terminal; pipe a recording into it");
		return NULL;
	}
	reader = xcalloc(1, sizeof(*reader));
	if (!open_path(reader, path, error))
		return reader;
	reader_close(reader);
	return NULL;
}

struct reader *reader_from_stream(FILE *stream, struct error *error)
{
	struct reader *reader = xcalloc(1, sizeof(*reader));

	input_attach(&reader->input, stream);
	if (!start(reader, error))
		return reader;
	reader_close(reader);
	return NULL;
}

void reader_close(struct reader *reader)
{
	if (!reader)
		return;
	stream_close(&reader->owned);
	input_free(&reader->input);
	unpacker_free(reader->unpacker);
	recording_free(&reader->recording);
	strlist_free(&reader->parts);
	free(reader->dir);
	free(reader);
}

const struct recording *reader_recording(const struct reader *reader)
{
	return &reader->recording;
}

void reader_position(const struct reader *reader, uint64_t *done, uint64_t *total)
{
	*done = reader->earlier_bytes + reader->input.offset;
	*total = reader->total_bytes;
}

int reader_payload(struct reader *reader, const uint8_t **bytes, size_t *size, struct error *error)
{
	if (!reader->payload_left)
		return 0;
	if (input_want(&reader->input, 1, error))
		return -1;
	*bytes = input_bytes(&reader->input);
	*size = MIN(input_available(&reader->input), reader->payload_left);
	if (!*size) {
		end_early(reader);
		return 0;
	}
	input_take(&reader->input, *size);
	reader->payload_left -= *size;
	return 1;
}

static int skip_payload(struct reader *reader, struct error *error)
{
	struct input *input = &reader->input;
	uint64_t left = reader->payload_left;
	const uint8_t *bytes;
	size_t size;
	int status;

	if (left > 2 * INPUT_CAPACITY && input_holds(input, input->offset, left)) {
		reader->payload_left = 0;
		return input_seek(input, input->offset + left, error);
	}
	while ((status = reader_payload(reader, &bytes, &size, error)) > 0)
		continue;
	return status;
}

/* The length of a line of text at the start of the input, or 0. No record looks like one. */
static size_t stray_line(const struct input *input)
{
	const uint8_t *bytes = input_bytes(input);
	size_t available = input_available(input), length = 0;

	while (length < available && (bytes[length] >= ' ' || bytes[length] == '\t'))
		length++;
	if (length < sizeof(uint32_t))
		return 0;
	if (length == available)
		return length < INPUT_CAPACITY ? length : 0;
	return bytes[length] == '\n' ? length + 1 : 0;
}

/* Returns 1 with the next record of this file, 0 at the end of its data, or -1. */
static int next_in_file(struct reader *reader, const uint8_t **bytes, struct error *error)
{
	struct input *input = &reader->input;
	struct perf_event_header header;

again:
	if (reader->at_end || input->offset >= reader->data_end)
		return 0;
	if (input_want(input, UINT16_MAX, error))
		return -1;
	if (!input_available(input) && reader->data_end == UNTIL_THE_END)
		return 0;
	if (input_available(input) < sizeof(header))
		goto cut;
	*bytes = input_bytes(input);
	memcpy(&header, *bytes, sizeof(header));
	if (header.type > MAX_RECORD_TYPE && reader->recording.form == FORM_PIPE &&
	    stray_line(input)) {
		recording_warn(&reader->recording,
			       "it has text among its records, as when standard error is mixed in");
		input_take(input, stray_line(input));
		goto again;
	}
	/* A crash can leave a file longer than what reached the disk. */
	if (reader->was_killed && !load_u64(*bytes))
		goto cut;
	if (!header.type || header.type > MAX_RECORD_TYPE || header.size < sizeof(header) ||
	    header.size > reader->data_end - input->offset) {
		error_format(error, 0, "it is damaged: no record here can have type %u and size %u",
			     header.type, header.size);
		return damaged(reader, input->offset, error);
	}
	if (header.size > input_available(input))
		goto cut;
	input_take(input, header.size);
	return 1;
cut:
	end_early(reader);
	return 0;
}

/* Returns 1 if there is another file. */
static int next_part(struct reader *reader, struct error *error)
{
	if (reader->unpacker && unpacker_is_in_mid_record(reader->unpacker))
		end_early(reader);
	unpacker_free(reader->unpacker);
	reader->unpacker = NULL;
	reader->at_end = reader->parts_begun == reader->parts.count;
	if (reader->at_end)
		return 0;
	reader->earlier_bytes += reader->input.size;
	reader->data_end = UNTIL_THE_END;
	return open_in_dir(reader, reader->parts.items[reader->parts_begun++], error) ? -1 : 1;
}

static void frame(struct reader *reader, const uint8_t *bytes, bool was_compressed)
{
	static const struct record blank = { .sample = { .pid = -1, .tid = -1, .cpu = -1 } };
	struct record *record = &reader->record;

	*record = blank;
	record->type = load_u32(bytes);
	record->misc = load_u16(bytes + offsetof(struct perf_event_header, misc));
	record->size = load_u16(bytes + offsetof(struct perf_event_header, size));
	record->bytes = bytes;
	record->was_compressed = was_compressed;
	record->offset =
		was_compressed ? reader->container_offset : reader->input.offset - record->size;
}

/* Returns 1 with the header and bytes of the next record set, 0 at the end, or -1. */
static int next_frame(struct reader *reader, struct error *error)
{
	struct record *record = &reader->record;
	const uint8_t *bytes = NULL;

	for (;;) {
		int status = reader->unpacker ? unpacker_next(reader->unpacker, &bytes, error) : 0;

		if (status < 0)
			return damaged(reader, reader->container_offset, error);
		if (status) {
			frame(reader, bytes, true);
			return 1;
		}
		status = next_in_file(reader, &bytes, error);
		if (status < 0)
			return -1;
		if (!status) {
			status = next_part(reader, error);
			if (status <= 0)
				return status;
			continue;
		}
		frame(reader, bytes, false);
		if (record->type != RECORD_COMPRESSED && record->type != RECORD_COMPRESSED2)
			return 1;
		if (!reader->unpacker)
			reader->unpacker = unpacker_new();
		reader->container_offset = record->offset;
		if (unpacker_feed(reader->unpacker, record, error))
			return damaged(reader, record->offset, error);
	}
}

static int parse(struct reader *reader, struct error *error)
{
	struct record *record = &reader->record;

	if (record->type < RECORD_USER_TYPES)
		return parse_kernel_record(&reader->recording, record, reader->values, error);
	if (parse_tool_record(&reader->recording, record, error))
		return -1;
	if (record->payload_size && record->was_compressed)
		return fail(error, "a record with a payload lies inside a compressed one");
	if (record->payload_size > MIN(reader->data_end, INT64_MAX) - reader->input.offset)
		return fail(error, "it is damaged: %" PRIu64 " bytes of payload overrun the data",
			    record->payload_size);
	reader->payload_left = record->payload_size;
	return 0;
}

int reader_next(struct reader *reader, const struct record **record, struct error *error)
{
	int status;

	if (reader->payload_left && skip_payload(reader, error))
		return -1;
	status = next_frame(reader, error);
	if (!status && !reader->recording.event_count)
		return fail(error, "at byte %" PRIu64 ": it ends before it describes any event",
			    reader->input.offset + input_available(&reader->input));
	if (status <= 0)
		return status;
	if (parse(reader, error))
		return damaged(reader, reader->record.offset, error);
	*record = &reader->record;
	return 1;
}

void reader_release(struct reader *const *reader)
{
	reader_close(*reader);
}
