// SPDX-License-Identifier: GPL-2.0
#include "tests/support/trace_copy.h"

#include <err.h>
#include <stdlib.h>

#include "decode/spe_packets.h"
#include "perfdata/aux.h"
#include "perfdata/walk.h"

#define ETE_EXTENSION 0x00
#define ETE_TRACE_INFO 0x01
#define ETE_TIMESTAMP 0x02
#define ETE_OVERFLOW 0x05
#define ETE_ADDRESS_WITH_CONTEXT 0x85
#define ETE_LONG_ADDRESS 0x9d
#define ETE_CONTEXT_HAS_VMID 0x40
#define ETE_CONTEXT_HAS_ID 0x80
/* A packet's size is read from its first bytes, which may be the trace's last. */
#define LOOK_AHEAD 16
#define ROOM_STEP 1024
/* Without its sample_id. */
#define AUX_SIZE 32

struct timestamp_walk {
	timestamp_edit_fn *edit;
	void *context;
	size_t indexes[MAX_CPUS];
};

static void put_bytes(struct etm_bytes *out, const void *bytes, size_t size)
{
	size_t room = roundup(out->size + size + LOOK_AHEAD, ROOM_STEP);

	if (!out->data || room > roundup(out->size + LOOK_AHEAD, ROOM_STEP))
		out->data = xreallocarray(out->data, room, 1);
	memmove(out->data + out->size, bytes, size);
	out->size += size;
	memset(out->data + out->size, 0, LOOK_AHEAD);
}

static void take_trace(void *context, const struct aux_piece *piece)
{
	struct trace_copy *copy = context;

	for (size_t i = copy->count; piece->aux_rec && i--;) {
		struct copied_record *record = &copy->records[i];

		if (record->trace_copies && record->cpu == piece->cpu &&
		    load_u64(record->bytes + RECORD_HEADER_SIZE) == piece->aux_rec->offset) {
			put_bytes(&record->trace, piece->bytes, piece->size);
			cpus_add(&copy->cpus, piece->cpu);
			return;
		}
	}
}

static void count_timestamp(void *context, struct copied_timestamp *timestamp)
{
	((struct trace_copy *)context)->timestamps[timestamp->cpu]++;
}

static void take_record(void *context, const struct record *record)
{
	struct trace_copy *copy = context;

	if (record->type != RECORD_AUXTRACE)
		*APPEND(copy->records, copy->count) = (struct copied_record){
			.type = record->type,
			.cpu = record->sample.cpu,
			.time_ns = record->sample.time_ns,
			.bytes = memcpy(xcalloc(record->size, 1), record->bytes, record->size),
			.size = record->size,
			.copies = 1,
			.trace_copies = record->type == PERF_RECORD_AUX && record->aux.size,
		};
}

struct trace_copy *trace_copy_new(const struct edited_file *file)
{
	struct trace_copy *copy = xcalloc(1, sizeof(*copy));
	FILE *stream = fmemopen(file->data, file->size, "r");
	struct error error;

	copy->reader = reader_from_stream(stream, &error);
	if (!copy->reader)
		errx(EXIT_BROKEN, "%s", error.text);
	copy->recording = reader_recording(copy->reader);
	if (recording_walk(copy->reader, &(struct walker){ take_record, take_trace, copy }, NULL,
			   &error))
		errx(EXIT_BROKEN, "%s", error.text);
	fclose(stream);
	trace_copy_edit_timestamps(copy, count_timestamp, copy);
	return copy;
}

static struct copied_timestamp edited_timestamp(struct timestamp_walk *walk, int32_t cpu,
						uint64_t ticks)
{
	struct copied_timestamp timestamp = { cpu, walk->indexes[cpu]++, ticks, 1 };

	walk->edit(walk->context, &timestamp);
	return timestamp;
}

static size_t spe_packet_size(const uint8_t *at)
{
	size_t extension = (*at & 0xfc) == 0x20;

	return *at <= HEADER_END ? 1 : 1 + extension + (1U << (at[extension] >> 4 & 3));
}

static void edit_spe(struct timestamp_walk *walk, const struct copied_record *aux,
		     struct etm_bytes *out)
{
	const uint8_t *start = aux->trace.data, *end = start + aux->trace.size;

	for (const uint8_t *at = start; at < end; at += spe_packet_size(at)) {
		struct copied_timestamp timestamp;

		if (*at != HEADER_TIMESTAMP)
			continue;
		timestamp = edited_timestamp(walk, aux->cpu, load_u64(at + 1));
		for (uint64_t i = 0; i < timestamp.copies; i++) {
			put_bytes(out, start, at + 1 - start);
			put_bytes(out, &timestamp.ticks, sizeof(timestamp.ticks));
		}
		if (!timestamp.copies) {
			put_bytes(out, start, at - start);
			put_bytes(out, &(uint8_t){ HEADER_END }, 1);
		}
		start = at + spe_packet_size(at);
	}
	put_bytes(out, start, end - start);
}

/* Of the packets that fixtures/model/ete and synth_etm() write, other than a timestamp. */
static size_t ete_packet_size(const uint8_t *at)
{
	switch (*at) {
	case ETE_EXTENSION:
		return at[1] == ETE_OVERFLOW ? 2 : 12;
	case ETE_TRACE_INFO:
		return 3;
	case ETE_ADDRESS_WITH_CONTEXT:
		return 10 + (at[9] & ETE_CONTEXT_HAS_VMID ? 4 : 0) +
		       (at[9] & ETE_CONTEXT_HAS_ID ? 4 : 0);
	case ETE_LONG_ADDRESS:
		return 9;
	default:
		return 1;
	}
}

/* The packet replaces the low bits of the timestamp before it. Returns its size. */
static size_t take_ete_timestamp(const uint8_t *at, uint64_t *ticks)
{
	size_t size = 1;

	do {
		size_t shift = 7 * (size - 1);
		uint64_t mask = size == 9 ? 0xff : 0x7f;

		*ticks = (*ticks & ~(mask << shift)) | (at[size] & mask) << shift;
	} while (at[size++] & 0x80 && size < 10);
	return size;
}

static void edit_ete(struct timestamp_walk *walk, const struct copied_record *aux,
		     struct etm_bytes *out)
{
	const uint8_t *end = aux->trace.data + aux->trace.size;
	uint64_t ticks = 0;

	for (const uint8_t *at = aux->trace.data; at < end;) {
		struct etm_bytes packet = { .last_timestamp = out->last_timestamp };
		struct copied_timestamp timestamp;

		if (*at == ETE_TRACE_INFO)
			ticks = out->last_timestamp = 0;
		if (*at != ETE_TIMESTAMP) {
			put_bytes(out, at, MIN(ete_packet_size(at), (size_t)(end - at)));
			at += ete_packet_size(at);
			continue;
		}
		at += take_ete_timestamp(at, &ticks);
		timestamp = edited_timestamp(walk, aux->cpu, ticks);
		for (uint64_t i = 0; i < timestamp.copies; i++)
			put_etm_timestamp(&packet, timestamp.ticks);
		if (packet.size)
			put_bytes(out, packet.data, packet.size);
		out->last_timestamp = packet.last_timestamp;
		free(packet.data);
	}
}

void trace_copy_edit_timestamps(struct trace_copy *copy, timestamp_edit_fn *edit, void *context)
{
	struct timestamp_walk walk = { .edit = edit, .context = context };

	for (struct copied_record *aux = copy->records; aux < copy->records + copy->count; aux++) {
		struct etm_bytes out = { 0 };

		if (!aux->trace.size)
			continue;
		(copy->recording->trace_kind == TRACE_SPE ? edit_spe : edit_ete)(&walk, aux, &out);
		free(aux->trace.data);
		aux->trace = out;
	}
}

static void write_trace(struct writer *writer, const struct copied_record *aux)
{
	const struct {
		struct perf_event_header header;
		uint64_t size, offset, reference;
		int32_t index, tid, cpu, reserved;
	} auxtrace = { .header = { RECORD_AUXTRACE, 0, sizeof(auxtrace) },
		       .size = roundup(aux->trace.size, 8),
		       .offset = load_u64(aux->bytes + RECORD_HEADER_SIZE),
		       .index = aux->cpu,
		       .tid = -1,
		       .cpu = aux->cpu };

	for (uint64_t i = 0; i < aux->trace_copies; i++) {
		writer_data(writer, &auxtrace, sizeof(auxtrace));
		writer_data(writer, aux->trace.data, auxtrace.size);
	}
}

static void place_trace(struct trace_copy *copy)
{
	uint64_t heads[MAX_CPUS] = { 0 };

	for (struct copied_record *aux = copy->records; aux < copy->records + copy->count; aux++) {
		if (!aux->trace.data)
			continue;
		memcpy(aux->bytes + RECORD_HEADER_SIZE,
		       (const uint64_t[]){ heads[aux->cpu], aux->trace.size },
		       2 * sizeof(uint64_t));
		heads[aux->cpu] += aux->trace.size;
	}
}

/* It has the sample_id of an AUX record of its CPU, in which the time follows the task. */
static void write_lost(struct writer *writer, const struct trace_copy *copy,
		       const struct copied_record *next, uint64_t count)
{
	const struct copied_record *aux = copy->records;
	uint64_t words[16] = { 0 };
	uint16_t size;

	while (aux->cpu != next->cpu || aux->type != PERF_RECORD_AUX)
		aux++;
	size = (uint16_t)(aux->size - sizeof(uint64_t));
	memcpy(words + 3, aux->bytes + AUX_SIZE, aux->size - AUX_SIZE);
	memcpy(words, &(struct perf_event_header){ PERF_RECORD_LOST, 0, size }, 8);
	words[1] = load_u64(aux->bytes + aux->size - 8);
	words[2] = count;
	words[4] = next->time_ns;
	writer_data(writer, words, size);
}

static void write_records(struct writer *writer, const struct trace_copy *copy)
{
	const struct copied_record *end = copy->records + copy->count;
	uint64_t lost[MAX_CPUS] = { 0 };

	for (const struct copied_record *record = copy->records; record < end; record++) {
		if (record->is_lost) {
			lost[record->cpu]++;
		} else if (record->cpu >= 0 && lost[record->cpu]) {
			write_lost(writer, copy, record, lost[record->cpu]);
			lost[record->cpu] = 0;
		}
		for (uint64_t i = 0; i < record->copies && !record->is_lost; i++)
			writer_data(writer, record->bytes, record->size);
		if (!copy->writes_trace_first && record->trace.size)
			write_trace(writer, record);
		if (copy->writes_trace_first && record->type == RECORD_AUXTRACE_INFO)
			for (const struct copied_record *aux = record; aux < end; aux++)
				if (aux->trace.size)
					write_trace(writer, aux);
	}
}

static void describe_as(struct writer *writer, const struct recording *recording)
{
	for (size_t i = 0; i < recording->event_count; i++) {
		const struct recorded_event *event = recording->events[i];

		writer_event(writer, event->raw_attr, event->raw_attr_size, event->ids,
			     event->id_count);
	}
	for (unsigned int bit = 0; bit < FEATURE_BITS; bit++) {
		const struct feature *feature = &recording->features[bit];

		if (feature->bytes && bit != FEATURE_COMPRESSED && bit != FEATURE_DIR_FORMAT)
			writer_feature(writer, bit, feature->bytes, feature->size);
	}
}

void trace_copy_store(struct trace_copy *copy, struct edited_file *file)
{
	struct copied_record *end = copy->records + copy->count;
	struct writer *writer;
	struct error error;
	FILE *stream;

	free(file->data);
	stream = open_memstream((char **)&file->data, &file->size);
	writer = writer_new(stream, FORM_FILE);
	describe_as(writer, copy->recording);
	place_trace(copy);
	write_records(writer, copy);
	if (writer_finish(writer, &error))
		errx(EXIT_BROKEN, "%s", error.text);
	fclose(stream);
	for (struct copied_record *record = copy->records; record < end; record++) {
		free(record->bytes);
		free(record->trace.data);
	}
	reader_close(copy->reader);
	free(copy->records);
	free(copy);
}
