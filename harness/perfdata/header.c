// SPDX-License-Identifier: GPL-2.0
#include "perfdata/header.h"

#include <inttypes.h>
#include <stdlib.h>

#include "perfdata/describe.h"

#define AT "at byte %" PRIu64 ": "
#define FIELD_AT(field) ((uint64_t)offsetof(struct file_header, field))

static const char *foreign_kind(const uint8_t *bytes, size_t size)
{
	static const struct {
		const char *magic, *kind;
	} kinds[] = {
		{ "2ELIFREP", "it was recorded on a big-endian machine, which is not supported" },
		{ "PERFFILE",
		  "it has perf's first format, from before 2012, which is not supported" },
		{ "\x1f\x8b", "it is compressed with gzip; unpack it first" },
		{ "\xfd\x37zXZ", "it is compressed with xz; unpack it first" },
		{ "\x28\xb5\x2f\xfd", "it is compressed with zstd; unpack it first" },
		{ "BZh", "it is compressed with bzip2; unpack it first" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++) {
		size_t length = strlen(kinds[i].magic);

		if (size >= length && !memcmp(bytes, kinds[i].magic, length))
			return kinds[i].kind;
	}
	return "it is not a perf.data, which begins with " PERF_MAGIC;
}

int header_identify(struct input *input, enum recording_form *form, struct error *error)
{
	const uint8_t *bytes;
	size_t size;

	if (input_want(input, PIPE_HEADER_SIZE, error))
		return -1;
	bytes = input_bytes(input);
	size = input_available(input);
	if (!size)
		return fail(error, "at byte 0: it is empty");
	if (memcmp(bytes, PERF_MAGIC, MIN(size, strlen(PERF_MAGIC))))
		return fail(error, "at byte 0: %s", foreign_kind(bytes, size));
	if (size < PIPE_HEADER_SIZE)
		return fail(error, "at byte %zu: it ends inside the header", size);
	*form = load_u64(bytes + FIELD_AT(size)) == PIPE_HEADER_SIZE ? FORM_PIPE : FORM_FILE;
	return 0;
}

static int read_ids(struct input *input, struct recording *recording, struct recorded_event *event,
		    struct section ids, struct error *error)
{
	uint8_t *bytes;
	int status;

	if (!ids.size)
		return 0;
	if (ids.size / sizeof(uint64_t) > MAX_IDS)
		return fail(error, "more than %d event ids", MAX_IDS);
	if (!input_holds(input, ids.offset, ids.size))
		return fail(error, "the ids of an event lie outside the file");
	bytes = xcalloc(1, ids.size);
	status = input_read_at(input, ids.offset, bytes, ids.size, error) ||
		 recording_add_ids(recording, event, bytes, ids.size / sizeof(uint64_t), error);
	free(bytes);
	return -status;
}

static int read_events(struct input *input, struct recording *recording,
		       const struct file_header *header, struct error *error)
{
	uint8_t entry[MAX_ATTR_SIZE + sizeof(struct section)];
	uint64_t entry_size = header->attr_entry_size;

	if (entry_size < PERF_ATTR_SIZE_VER0 + sizeof(struct section) || entry_size > sizeof(entry))
		return fail(error, AT "attr entries cannot be %" PRIu64 " bytes long",
			    FIELD_AT(attr_entry_size), entry_size);
	if (!input_holds(input, header->attrs.offset, header->attrs.size))
		return fail(error, AT "the attrs lie beyond the end of the file, byte %" PRIu64,
			    FIELD_AT(attrs), input->size);
	if (header->attrs.size < entry_size)
		return fail(error, AT "it describes no event", FIELD_AT(attrs));

	for (uint64_t i = 0; i < header->attrs.size / entry_size; i++) {
		uint64_t offset = header->attrs.offset + i * entry_size;
		size_t attr_size = entry_size - sizeof(struct section);
		struct recorded_event *event;
		struct section ids;

		if (input_read_at(input, offset, entry, entry_size, error))
			return -1;
		memcpy(&ids, entry + attr_size, sizeof(ids));
		event = recording_add_event(recording, entry, attr_size, error);
		if (!event || read_ids(input, recording, event, ids, error))
			return fail(error, AT "%s", offset, error->text);
	}
	return 0;
}

/* After the data comes a table with a section for each feature bit that is set. */
static int read_features(struct input *input, struct recording *recording,
			 const struct file_header *header, struct error *error)
{
	uint64_t next = header->data.offset + header->data.size;

	for (unsigned int bit = 0; bit < FEATURE_BITS; bit++) {
		struct section section;
		uint8_t *bytes;

		if (!(header->features[bit / 64] >> (bit % 64) & 1))
			continue;
		recording->has_simpleperf_features |= bit == FEATURE_SIMPLEPERF_META_INFO;
		if (!input_holds(input, next, sizeof(section)))
			goto cut;
		if (input_read_at(input, next, &section, sizeof(section), error))
			return -1;
		next += sizeof(section);
		if (!input_holds(input, section.offset, section.size))
			goto cut;
		if (!feature_is_wanted(bit))
			continue;
		if (section.size > MAX_FEATURE_SIZE)
			return fail(error, AT "feature section %u is larger than %d MiB",
				    section.offset, bit, MAX_FEATURE_SIZE >> 20);
		bytes = xcalloc(1, section.size);
		if (input_read_at(input, section.offset, bytes, section.size, error)) {
			free(bytes);
			return -1;
		}
		recording_add_feature(recording, bit, bytes, section.size);
		free(bytes);
	}
	return 0;
cut:
	recording_warn(recording,
		       "it is cut off at byte %" PRIu64 ", in the description that follows the "
		       "records; all of those were judged",
		       input->size);
	return 0;
}

int header_read(struct input *input, struct recording *recording, struct section *data,
		struct error *error)
{
	struct file_header header;

	if (!input_holds(input, 0, sizeof(header)))
		return fail(error, AT "it ends inside the header", input->size);
	if (input_read_at(input, 0, &header, sizeof(header), error))
		return -1;
	if (header.size < FIELD_AT(features) || header.size > input->size)
		return fail(error, AT "a header cannot be %" PRIu64 " bytes long", FIELD_AT(size),
			    header.size);
	if (header.size < sizeof(header))
		memset(header.features, 0, sizeof(header.features));
	if (read_events(input, recording, &header, error))
		return -1;
	*data = header.data;
	if (data->offset < header.size || data->offset > input->size ||
	    data->size > INT64_MAX - data->offset)
		return fail(error, AT "the data cannot be %" PRIu64 " bytes from byte %" PRIu64,
			    FIELD_AT(data), data->size, data->offset);
	if (!data->size || !input_holds(input, data->offset, data->size))
		return 0;
	return read_features(input, recording, &header, error);
}
