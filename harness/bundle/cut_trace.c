// SPDX-License-Identifier: GPL-2.0
#include "bundle/cut_trace.h"

#include <inttypes.h>
#include <stdlib.h>

#include "bundle/archive.h"
#include "decode/spe.h"
#include "perfdata/reader.h"
#include "perfdata/walk.h"

/* Packet headers, from the Arm ARM ("Statistical Profiling Extension Sample Record"). */
#define SPE_END 0x01
#define SPE_TIMESTAMP 0x71
#define SPE_EXTENDED_MASK 0xfc
#define SPE_EXTENDED 0x20
#define SPE_ADDRESS_MASK 0xf8
#define SPE_ADDRESS 0xb0
#define SPE_PHYSICAL_INDEX 3
#define SPE_ADDRESS_BYTES 7

/* How many records it takes to trust a position in trace that began in mid-packet. */
#define UNSYNCED_RECORDS 4

struct gathering {
	const struct cut *cut;
	const struct recording *recording;
	struct kept_trace *kept;
	uint64_t kept_bytes;
	struct gathered_aux {
		struct blob trace;
		bool wanted, unsynced;
	} * buffers;
};

/* Where one sound SPE record lies. */
struct extent {
	size_t from, to;
	uint64_t ticks;
	bool keep;
};

void blob_add(struct blob *blob, const void *bytes, size_t size)
{
	if (!size)
		return;
	if (blob->size + size > blob->capacity) {
		blob->capacity = 2 * (blob->size + size);
		blob->bytes = xreallocarray(blob->bytes, blob->capacity, 1);
	}
	memcpy(blob->bytes + blob->size, bytes, size);
	blob->size += size;
}

/* By the reference times alone: the timestamp is what is in doubt. */
static bool may_hold(const struct aux_piece *piece, const struct violation *anchor)
{
	return (anchor->cpu < 0 || piece->cpu < 0 || anchor->cpu == piece->cpu) &&
	       anchor->after_ns < piece->aux_rec->before_ns &&
	       anchor->before_ns > piece->aux_rec->after_ns;
}

static bool is_wanted(const struct cut *cut, const struct aux_piece *piece)
{
	for (size_t i = 0; i < cut->count; i++)
		if (may_hold(piece, &cut->anchors[i]))
			return true;
	return !cut->count;
}

/* The size of the packet here, which may be more than is left; and its header's last byte. */
static size_t packet_size(const uint8_t *at, size_t left, uint8_t *header)
{
	size_t extended = (*at & SPE_EXTENDED_MASK) == SPE_EXTENDED && left > 1;

	*header = at[extended];
	return extended + 1 + (*header < 0x40 ? 0 : 1U << (*header >> 4 & 3));
}

/* Bit 55 tells the kernel's half. The byte above the address holds its EL or its tag, and stays. */
static void hide_addresses(uint8_t *at, size_t left)
{
	const uint64_t blank = BLANK_ADDRESS;
	bool above_el0 = false;
	uint8_t header;

	for (size_t size; left && (size = packet_size(at, left, &header)) <= left;
	     at += size, left -= size) {
		uint8_t *address = at + size - sizeof(uint64_t);
		unsigned int index = header & ~SPE_ADDRESS_MASK;

		if ((header & SPE_ADDRESS_MASK) != SPE_ADDRESS)
			continue;
		if (!index)
			above_el0 = address[SPE_ADDRESS_BYTES] >> 5 & 3;
		if (index == SPE_PHYSICAL_INDEX)
			memset(address, 0, SPE_ADDRESS_BYTES);
		else if (above_el0 || address[SPE_ADDRESS_BYTES - 1] >> 7)
			memcpy(address, &blank, SPE_ADDRESS_BYTES);
	}
}

static void note_ticks(void *context, const struct spe_record *records, size_t count)
{
	((struct extent *)context)->ticks = records[count - 1].ticks;
}

static size_t find_records(const struct blob *trace, bool unsynced, struct extent **extents)
{
	size_t count = 0, from = 0, unsure = unsynced ? UNSYNCED_RECORDS : 0;

	for (size_t at = 0; at < trace->size;) {
		struct spe_decoder decoder = { 0 };
		struct extent extent = { .from = from };
		uint8_t header;
		size_t size = packet_size(trace->bytes + at, trace->size - at, &header);

		at += size;
		if (at > trace->size || (header != SPE_END && header != SPE_TIMESTAMP))
			continue;
		extent.to = from = at;
		spe_decode(&decoder, trace->bytes + extent.from, at - extent.from, note_ticks,
			   &extent);
		if (decoder.totals.records == 1 && !unsure)
			*APPEND(*extents, count) = extent;
		else if (decoder.totals.records == 1)
			unsure--;
		spe_decoder_free(&decoder);
	}
	return count;
}

static void choose_records(const struct cut *cut, const struct aux_piece *piece,
			   struct extent *extents, size_t count)
{
	for (const struct violation *anchor = cut->anchors; anchor < cut->anchors + cut->count;
	     anchor++) {
		size_t at = may_hold(piece, anchor) ? 0 : count;

		while (at < count && extents[at].ticks != anchor->ticks)
			at++;
		for (size_t i = at - MIN(at, cut->neighbours);
		     at < count && i < MIN(count, at + cut->neighbours + 1); i++)
			extents[i].keep = true;
	}
}

static struct blob cut_spe(const struct cut *cut, const struct aux_piece *piece,
			   struct gathered_aux *open)
{
	struct extent *extents = NULL;
	size_t count = find_records(&open->trace, open->unsynced, &extents);
	struct blob kept = { 0 };

	choose_records(cut, piece, extents, count);
	for (const struct extent *at = extents; at < extents + count; at++) {
		if (cut->count && !cut->interval_bytes && !at->keep)
			continue;
		if (cut->redaction->secrets & SECRET_ADDRESSES)
			hide_addresses(open->trace.bytes + at->from, at->to - at->from);
		blob_add(&kept, open->trace.bytes + at->from, at->to - at->from);
	}
	free(extents);
	return kept;
}

static void take_piece(void *context, const struct aux_piece *piece)
{
	struct gathering *gathering = context;
	struct gathered_aux *open = &gathering->buffers[piece->buffer];
	struct blob trace = { 0 };

	if (!piece->aux_rec || gathering->kept_bytes > ARCHIVE_MAX_BYTES)
		return;
	if (piece->first) {
		open->trace.size = 0;
		open->wanted = is_wanted(gathering->cut, piece);
		open->unsynced = piece->unsynced;
	}
	if (open->wanted)
		blob_add(&open->trace, piece->bytes, piece->size);
	if (!open->wanted || !piece->last)
		return;
	if (gathering->recording->trace_kind == TRACE_SPE)
		trace = cut_spe(gathering->cut, piece, open);
	else
		blob_add(&trace, open->trace.bytes, open->trace.size);
	gathering->kept_bytes += trace.size;
	if (trace.size)
		*APPEND(gathering->kept->aux_records, gathering->kept->count) = (struct kept_aux){
			.after_ns = piece->aux_rec->after_ns,
			.before_ns = piece->aux_rec->before_ns,
			.offset = piece->aux_rec->offset,
			.aux_cpu = piece->aux_rec->cpu,
			.buffer = piece->buffer,
			.cpu = piece->cpu,
			.tid = piece->tid,
			.trace = trace,
		};
}

static int by_identity(const void *a, const void *b)
{
	const struct kept_aux *first = a, *second = b;

	if (first->before_ns != second->before_ns)
		return COMPARE(first->before_ns, second->before_ns);
	return COMPARE(first->offset, second->offset) ?: COMPARE(first->aux_cpu, second->aux_cpu);
}

int trace_keep(const struct cut *cut, struct reader *reader, struct kept_trace *kept,
	       struct error *error)
{
	struct gathering gathering = {
		.cut = cut,
		.recording = reader_recording(reader),
		.kept = kept,
		.buffers = xcalloc(MAX_AUX_BUFFERS, sizeof(*gathering.buffers)),
	};
	int status = recording_walk(reader, &(struct walker){ NULL, take_piece, &gathering }, NULL,
				    error);

	if (!status && gathering.kept_bytes > ARCHIVE_MAX_BYTES)
		status = fail(error, "its trace is past a bundle's limit of %" PRIu64 " GiB",
			      ARCHIVE_MAX_BYTES >> 30);
	if (kept->count)
		qsort(kept->aux_records, kept->count, sizeof(*kept->aux_records), by_identity);
	for (size_t i = 0; i < MAX_AUX_BUFFERS; i++)
		free(gathering.buffers[i].trace.bytes);
	free(gathering.buffers);
	return status;
}

struct kept_aux *trace_of_aux(const struct kept_trace *kept, const struct record *aux)
{
	const struct kept_aux key = {
		.before_ns =
			aux->sample.fields & PERF_SAMPLE_TIME ? aux->sample.time_ns : UINT64_MAX,
		.offset = aux->aux.offset,
		.aux_cpu = aux->sample.cpu,
	};

	if (!kept->count || !aux->aux.size)
		return NULL;
	return bsearch(&key, kept->aux_records, kept->count, sizeof(key), by_identity);
}

void trace_free(struct kept_trace *kept)
{
	for (size_t i = 0; i < kept->count; i++)
		free(kept->aux_records[i].trace.bytes);
	free(kept->aux_records);
}
