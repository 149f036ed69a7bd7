// SPDX-License-Identifier: GPL-2.0
/*
 * Walking packets is a chain of dependent loads and of branches that cannot be predicted. But a
 * core writes only a few layouts, so the decoder remembers those as patterns, and checks all the
 * headers of a record at once. Where layouts do not repeat it sweeps instead (spe_sweep.c).
 */
#include "decode/spe.h"

#include <stdlib.h>

#include "decode/spe_packets.h"

#define PATTERN_SIZE 64
#define PATTERNS 12
#define BATCH 256
/* Bytes that are out of step soon fall into step, and until then seldom make a sound record. */
#define RECORDS_TO_TRUST 3

/* Where the payloads of a record lie; 0 for one that it lacks. */
struct layout {
	uint16_t at[SLOT_COUNT];
	size_t size;
	bool is_sound;
};

typedef uint64_t lanes __attribute__((vector_size(16)));

/* The bytes of a record that are headers or padding, and their values. */
struct pattern {
	lanes mask[PATTERN_SIZE / sizeof(lanes)], value[PATTERN_SIZE / sizeof(lanes)];
	struct fields fields;
	size_t size;
};

struct spe_layouts {
	struct pattern patterns[PATTERNS];
	unsigned int count, oldest;
	unsigned int misses; /* recent ones, less the hits */
	unsigned int sweeps; /* still to make before patterns get another try */
};

struct batch {
	struct spe_record records[BATCH + SWEEP_RECORDS];
	size_t count;
	spe_records_fn *deliver;
	void *context;
};

/* False if the record does not end within the size. */
static inline bool walk_packets(const uint8_t *bytes, size_t size, struct layout *layout)
{
	size_t at = 0, limit = MIN(size, SPE_MAX_RECORD);
	unsigned int pcs = 0;

	*layout = (struct layout){ 0 };
	while (at < limit) {
		unsigned int header = bytes[at];

		if (__builtin_expect(header < 0x40, 0)) {
			if (header == HEADER_PAD) {
				at += leading_pads(bytes + at);
				continue;
			}
			at++;
			if (header == HEADER_END)
				goto ended;
			if (header < HEADER_EXTENDED)
				continue;
			if (header != HEADER_EXTENDED || bytes[at] < 0x80) {
				at += 1 + payload_size(bytes[at]);
				continue;
			}
			header = bytes[at];
		}
		layout->at[slot_of[header]] = (uint16_t)(at + 1);
		pcs += slot_of[header] == SLOT_PC;
		at += 1 + ((size_t)1 << (header >> 4 & 3));
		if (header == HEADER_TIMESTAMP)
			goto ended;
	}
	layout->size = SPE_MAX_RECORD;
	return size >= SPE_MAX_RECORD;
ended:
	layout->size = at;
	layout->is_sound = pcs == 1;
	return at <= size;
}

static void learn(struct spe_layouts *layouts, const uint8_t *bytes, size_t size,
		  const struct fields *fields)
{
	struct pattern *pattern = &layouts->patterns[layouts->oldest];
	uint8_t mask[PATTERN_SIZE] = { 0 }, value[PATTERN_SIZE] = { 0 };

	layouts->oldest = (layouts->oldest + 1) % PATTERNS;
	layouts->count = MIN(layouts->count + 1, PATTERNS);
	for (size_t at = 0; at < size;) {
		size_t end = at + (bytes[at] >= HEADER_EXTENDED && bytes[at] < 0x40 ? 2 : 1);

		for (; at < end; at++) {
			mask[at] = UINT8_MAX;
			value[at] = bytes[at];
		}
		at += payload_size(bytes[at - 1]);
	}
	memcpy(pattern->mask, mask, sizeof(mask));
	memcpy(pattern->value, value, sizeof(value));
	pattern->fields = *fields;
	pattern->size = size;
}

static inline const struct pattern *recognise(const struct spe_layouts *layouts,
					      const uint8_t *bytes)
{
	lanes a, b, c, d;

	memcpy(&a, bytes, sizeof(a));
	memcpy(&b, bytes + sizeof(a), sizeof(b));
	memcpy(&c, bytes + 2 * sizeof(a), sizeof(c));
	memcpy(&d, bytes + 3 * sizeof(a), sizeof(d));
	for (unsigned int i = 0; i < layouts->count; i++) {
		const lanes *mask = layouts->patterns[i].mask, *value = layouts->patterns[i].value;
		lanes differs = ((a & mask[0]) ^ value[0]) | ((b & mask[1]) ^ value[1]) |
				((c & mask[2]) ^ value[2]) | ((d & mask[3]) ^ value[3]);

		if (!(differs[0] | differs[1]))
			return &layouts->patterns[i];
	}
	return NULL;
}

static void note_miss(struct spe_layouts *layouts)
{
	layouts->misses += 2;
	if (layouts->misses < 8 * PATTERNS)
		return;
	layouts->misses = 0;
	layouts->sweeps = 1024;
}

static void flush(struct spe_decoder *decoder, struct batch *batch)
{
	decoder->totals.records += batch->count;
	if (batch->count)
		batch->deliver(batch->context, batch->records, batch->count);
	batch->count = 0;
}

/* Takes records for as long as they have known layouts, and returns their bytes. */
static size_t match_patterns(struct spe_layouts *layouts, const uint8_t *bytes, size_t size,
			     struct batch *batch)
{
	struct spe_record *first = batch->records + batch->count, *record = first;
	size_t at = 0;

	while (at + PATTERN_SIZE <= size && record < batch->records + BATCH) {
		const struct pattern *pattern = recognise(layouts, bytes + at);

		if (pattern) {
			extract(bytes + at, &pattern->fields, record++);
			at += pattern->size;
		} else if (bytes[at] != HEADER_PAD) {
			break;
		}
		if (bytes[at] == HEADER_PAD)
			at += leading_pads(bytes + at);
	}
	batch->count += record - first;
	layouts->misses -= MIN(layouts->misses, (unsigned int)(record - first));
	return MIN(at, size);
}

/* The way that copes with anything. Returns 0 if the record does not end within these bytes. */
static size_t decode_record(struct spe_decoder *decoder, const uint8_t *bytes, size_t size,
			    struct batch *batch)
{
	struct layout layout;
	struct fields fields;

	if (bytes[0] == HEADER_PAD)
		return leading_pads(bytes);
	if (!walk_packets(bytes, size, &layout))
		return 0;
	if (!layout.is_sound || decoder->unsure) {
		if (decoder->unsure)
			decoder->totals.skipped_bytes += layout.size;
		else
			decoder->totals.bad_bytes += layout.size;
		decoder->unsure = layout.is_sound ? decoder->unsure - 1 : RECORDS_TO_TRUST;
		return layout.size;
	}
	find_fields(bytes, layout.at, &fields);
	extract(bytes, &fields, &batch->records[batch->count++]);
	if (size >= PATTERN_SIZE && !decoder->layouts->sweeps) {
		note_miss(decoder->layouts);
		if (layout.size <= PATTERN_SIZE)
			learn(decoder->layouts, bytes, layout.size, &fields);
	}
	return layout.size;
}

static size_t decode_quickly(struct spe_layouts *layouts, const uint8_t *bytes, size_t size,
			     struct batch *batch)
{
	if (!layouts->sweeps)
		return match_patterns(layouts, bytes, size, batch);
	if (size < SWEEP_BYTES)
		return 0;
	layouts->sweeps--;
	return spe_sweep(bytes, batch->records + batch->count, &batch->count);
}

/* OVERREAD more bytes must be readable. Returns where the first unfinished record begins. */
static size_t decode_span(struct spe_decoder *decoder, const uint8_t *bytes, size_t size,
			  struct batch *batch)
{
	size_t at = 0;

	while (at < size) {
		size_t used = 0;

		if (!decoder->unsure)
			used = decode_quickly(decoder->layouts, bytes + at, size - at, batch);
		if (!used)
			used = decode_record(decoder, bytes + at, size - at, batch);
		if (!used)
			break;
		at += used;
		if (batch->count >= BATCH)
			flush(decoder, batch);
	}
	return MIN(at, size);
}

/* Decodes the carried bytes and some new ones in a copy, and carries what is left unfinished. */
static void decode_copy(struct spe_decoder *decoder, const uint8_t *bytes, size_t size,
			struct batch *batch)
{
	uint8_t copy[2 * SPE_MAX_RECORD + 2 * OVERREAD + OVERREAD];
	size_t total = decoder->carried + size, done;

	if (decoder->carried)
		memcpy(copy, decoder->carry, decoder->carried);
	memcpy(copy + decoder->carried, bytes, size);
	memset(copy + total, 0, OVERREAD);
	done = decode_span(decoder, copy, total, batch);
	decoder->carried = total - done;
	if (decoder->carried) {
		decoder->carry = xreallocarray(decoder->carry, 1, decoder->carried);
		memcpy(decoder->carry, copy + done, decoder->carried);
	}
}

void spe_decode(struct spe_decoder *decoder, const uint8_t *bytes, size_t size,
		spe_records_fn *deliver, void *context)
{
	struct batch batch;
	size_t at = 0;

	batch.count = 0;
	batch.deliver = deliver;
	batch.context = context;
	if (!decoder->layouts)
		decoder->layouts = xcalloc(1, sizeof(*decoder->layouts));

	while (decoder->carried && at < size) {
		size_t step = MIN(size - at, 4 * PATTERN_SIZE);

		decode_copy(decoder, bytes + at, step, &batch);
		at += step;
		/* Once the unfinished record begins in the new bytes, it can be read in place. */
		if (decoder->carried <= at) {
			at -= decoder->carried;
			decoder->carried = 0;
		}
	}
	if (size - at > OVERREAD)
		at += decode_span(decoder, bytes + at, size - at - OVERREAD, &batch);
	if (at < size)
		decode_copy(decoder, bytes + at, size - at, &batch);
	flush(decoder, &batch);
}

void spe_decoder_restart(struct spe_decoder *decoder, bool unsynced)
{
	decoder->totals.cut_records += decoder->carried > 0;
	decoder->carried = 0;
	decoder->unsure = unsynced ? RECORDS_TO_TRUST : 0;
}

/* Of the packet that begins here, which is not the last byte. */
static size_t packet_size(const uint8_t *bytes)
{
	if (__builtin_expect(bytes[0] >= 0x40, 1))
		return 1 + payload_size(bytes[0]);
	return bytes[0] < HEADER_EXTENDED ? 1 : 2 + payload_size(bytes[1]);
}

void spe_erase_contexts(uint8_t *bytes, size_t size)
{
	for (size_t at = 0, length; at + 1 < size; at += length) {
		enum slot slot = slot_of[bytes[at]];

		length = MIN(packet_size(bytes + at), size - at);
		if (slot == SLOT_CONTEXT_EL1 || slot == SLOT_CONTEXT_EL2)
			memset(bytes + at, HEADER_PAD, length);
	}
}

size_t spe_edit_timestamps(uint8_t *bytes, size_t size,
			   uint64_t (*edit)(void *context, uint64_t ticks), void *context)
{
	size_t at = 0;

	while (at + 1 < size) {
		size_t length = bytes[at] == HEADER_PAD && at + sizeof(uint64_t) <= size
					? leading_pads(bytes + at)
					: packet_size(bytes + at);

		if (length > size - at)
			break;
		if (bytes[at] == HEADER_TIMESTAMP) {
			uint64_t ticks = edit(context, load_u64(bytes + at + 1));

			memcpy(bytes + at + 1, &ticks, sizeof(ticks));
		}
		at += length;
	}
	return at;
}

void spe_decoder_free(struct spe_decoder *decoder)
{
	free(decoder->carry);
	free(decoder->layouts);
}

void spe_totals_add(struct spe_totals *sum, const struct spe_totals *part)
{
	sum->records += part->records;
	sum->bad_bytes += part->bad_bytes;
	sum->skipped_bytes += part->skipped_bytes;
	sum->cut_records += part->cut_records;
}
