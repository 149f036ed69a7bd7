/*
 * The format is that of the Arm ARM's chapter "Statistical Profiling Extension Sample Record
 * Specification". A header's own bits give the size of its payload, so unknown packets are skipped.
 *
 * Walking packets is a chain of dependent loads. But a core writes only a few layouts, so the
 * decoder remembers those and checks all the headers of a record against one of them at once.
 */
#include "trace/spe.h"

#include <stdlib.h>

#include "perfdata/record.h"

#define HEADER_PAD 0x00
#define HEADER_END 0x01
#define HEADER_EXTENDED 0x20 /* to 0x3f; only this one can name the packets of a short header */
#define HEADER_TIMESTAMP 0x71

/* How far past a record's end the loads here may reach. */
#define OVERREAD 16
#define PATTERN_SIZE 64
#define PATTERNS 12
#define BATCH 256
/* Bytes that are out of step soon fall into step, and until then seldom make a sound record. */
#define RECORDS_TO_TRUST 3

enum slot {
	SLOT_OTHER,
	SLOT_PC,
	SLOT_ADDRESS,
	SLOT_LATENCY,
	SLOT_EVENTS,
	SLOT_CONTEXT_EL1,
	SLOT_CONTEXT_EL2,
	SLOT_TIMESTAMP,
	SLOT_COUNT,
};

static const uint8_t slot_of[256] = {
	[0xb0] = SLOT_PC,	   [0xb2] = SLOT_ADDRESS,
	[0x98] = SLOT_LATENCY,	   [0x42] = SLOT_EVENTS,
	[0x52] = SLOT_EVENTS,	   [0x62] = SLOT_EVENTS,
	[0x72] = SLOT_EVENTS,	   [0x64] = SLOT_CONTEXT_EL1,
	[0x65] = SLOT_CONTEXT_EL2, [HEADER_TIMESTAMP] = SLOT_TIMESTAMP,
};

/* Where the payloads of a record lie; 0 for one that it lacks. */
struct layout {
	uint16_t at[SLOT_COUNT];
	size_t size;
	bool is_sound;
};

/* A layout, ready to be applied with no branch. */
struct fields {
	uint16_t at[SLOT_COUNT];
	uint64_t ticks_mask, address_mask;
	uint32_t events_mask, context_masks[2];
	uint16_t latency_mask;
	uint8_t has;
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
	unsigned int rest;   /* records to decode without patterns, as they do not repeat */
};

struct batch {
	struct spe_record records[BATCH];
	size_t count;
	spe_records_fn *deliver;
	void *context;
};

static inline size_t payload_size(unsigned int header)
{
	return header < 0x40 ? 0 : (size_t)1 << (header >> 4 & 3);
}

/* The number of PAD packets among the next 8 bytes that come before any other. */
static inline size_t leading_pads(const uint8_t *bytes)
{
	uint64_t word = load_u64(bytes);

	return word ? (size_t)__builtin_ctzll(word) / 8 : sizeof(word);
}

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

static inline void find_fields(const uint8_t *bytes, const struct layout *layout,
			       struct fields *fields)
{
	static const uint32_t events_masks[] = { UINT8_MAX, UINT16_MAX, UINT32_MAX, UINT32_MAX };
	const uint16_t *at = layout->at;
	bool has_events = at[SLOT_EVENTS];

	memcpy(fields->at, at, sizeof(fields->at));
	fields->ticks_mask = -(uint64_t)(at[SLOT_TIMESTAMP] != 0);
	fields->address_mask = -(uint64_t)(at[SLOT_ADDRESS] != 0);
	fields->latency_mask = (uint16_t) - (at[SLOT_LATENCY] != 0);
	fields->context_masks[0] = -(uint32_t)(at[SLOT_CONTEXT_EL1] != 0);
	fields->context_masks[1] = -(uint32_t)(at[SLOT_CONTEXT_EL2] != 0);
	fields->events_mask =
		events_masks[bytes[at[SLOT_EVENTS] - has_events] >> 4 & 3] & -(uint32_t)has_events;
	fields->has = (uint8_t)((fields->ticks_mask & SPE_HAS_TIMESTAMP) |
				(fields->address_mask & SPE_HAS_ADDRESS) |
				(fields->latency_mask & SPE_HAS_LATENCY) |
				(fields->events_mask & SPE_HAS_EVENTS) |
				((fields->context_masks[0] | fields->context_masks[1]) &
				 SPE_HAS_CONTEXT));
}

/* An address packet holds bits 55 to 0; bit 55 tells the kernel's half from the user's. */
static inline uint64_t full_address(uint64_t payload)
{
	return (uint64_t)((int64_t)(payload << 8) >> 8);
}

static inline void extract(const uint8_t *bytes, const struct fields *fields,
			   struct spe_record *record)
{
	const uint16_t *at = fields->at;
	uint64_t pc = load_u64(bytes + at[SLOT_PC]);
	uint32_t el1 = load_u32(bytes + at[SLOT_CONTEXT_EL1]) & fields->context_masks[0];
	uint32_t el2 = load_u32(bytes + at[SLOT_CONTEXT_EL2]) & fields->context_masks[1];

	record->pc = full_address(pc);
	record->ticks = load_u64(bytes + at[SLOT_TIMESTAMP]) & fields->ticks_mask;
	record->address = full_address(load_u64(bytes + at[SLOT_ADDRESS]) & fields->address_mask);
	record->context = el2 ? el2 : el1;
	record->events = load_u32(bytes + at[SLOT_EVENTS]) & fields->events_mask;
	record->latency_cycles = load_u16(bytes + at[SLOT_LATENCY]) & fields->latency_mask;
	record->el = pc >> 61 & 3;
	record->has = fields->has;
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
	layouts->rest = 8192;
}

static void flush(struct spe_decoder *decoder, struct batch *batch)
{
	decoder->totals.records += batch->count;
	if (batch->count)
		batch->deliver(batch->context, batch->records, batch->count);
	batch->count = 0;
}

/* Returns the record's size, or 0 if it does not end within these bytes. */
static inline size_t decode_record(struct spe_decoder *decoder, const uint8_t *bytes, size_t size,
				   struct batch *batch)
{
	struct spe_layouts *layouts = decoder->layouts;
	bool use_patterns = size >= PATTERN_SIZE && !(layouts->rest | decoder->unsure);
	const struct pattern *pattern = use_patterns ? recognise(layouts, bytes) : NULL;
	struct layout layout;
	struct fields fields;

	if (pattern) {
		layouts->misses -= layouts->misses > 0;
		extract(bytes, &pattern->fields, &batch->records[batch->count++]);
		return pattern->size;
	}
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
	find_fields(bytes, &layout, &fields);
	extract(bytes, &fields, &batch->records[batch->count++]);
	layouts->rest -= layouts->rest > 0;
	if (use_patterns) {
		note_miss(layouts);
		if (layout.size <= PATTERN_SIZE)
			learn(layouts, bytes, layout.size, &fields);
	}
	return layout.size;
}

/* OVERREAD more bytes must be readable. Returns where the first unfinished record begins. */
static size_t decode_span(struct spe_decoder *decoder, const uint8_t *bytes, size_t size,
			  struct batch *batch)
{
	size_t at = 0;

	while (at < size) {
		size_t used = bytes[at] == HEADER_PAD
				      ? leading_pads(bytes + at)
				      : decode_record(decoder, bytes + at, size - at, batch);

		if (!used)
			break;
		at += used;
		if (batch->count == BATCH)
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

void spe_decoder_restart(struct spe_decoder *decoder, bool headless)
{
	decoder->totals.cut_records += decoder->carried > 0;
	decoder->carried = 0;
	decoder->unsure = headless ? RECORDS_TO_TRUST : 0;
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
