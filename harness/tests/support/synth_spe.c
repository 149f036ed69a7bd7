// SPDX-License-Identifier: GPL-2.0
/* Encodes SPE records. It shares nothing with the decoder, so that each tests the other. */
#include "tests/support/synth.h"

struct packet {
	uint16_t header; /* one above 0xff is extended */
	uint64_t payload;
};

static size_t encode(uint8_t *out, struct packet packet)
{
	size_t size = 0, payload_size = (size_t)1 << (packet.header >> 4 & 3);

	if (packet.header > UINT8_MAX)
		out[size++] = (uint8_t)(packet.header >> 8);
	out[size++] = (uint8_t)packet.header;
	memcpy(out + size, &packet.payload, payload_size);
	return size + payload_size;
}

static uint16_t events_header(uint32_t events, uint64_t least_width)
{
	uint64_t width = events > UINT16_MAX ? 2 : events > UINT8_MAX;

	return (uint16_t)(0x42 | MAX(width, least_width) << 4);
}

static size_t choose_packets(struct packet *packets, const struct spe_record *record,
			     uint64_t layout, uint64_t *state)
{
	const uint64_t address_bits = (UINT64_C(1) << 56) - 1;
	uint64_t choice = layout > 1 ? random_next(state) : 0;
	size_t count = 0;

	packets[count++] = (struct packet){ 0xb0, (record->pc & address_bits) |
							  (uint64_t)(4 | record->el) << 61 };
	if (record->has & SPE_HAS_CONTEXT)
		packets[count++] = (struct packet){ choice & 1 ? 0x64 : 0x65, record->context };
	packets[count++] =
		(struct packet){ record->class ?: (record->has & SPE_HAS_ADDRESS ? 0x49 : 0x48),
				 record->subclass };
	if (record->has & SPE_HAS_EVENTS)
		packets[count++] = (struct packet){ events_header(record->events,
								  layout > 1 ? choice / 2 % 3 : 1),
						    record->events };
	packets[count++] = (struct packet){ 0x99, 1 };
	if (record->has & SPE_HAS_LATENCY)
		packets[count++] =
			(struct packet){ choice & 0x100 ? 0x2098 : 0x98, record->latency_cycles };
	if (record->has & SPE_HAS_ADDRESS)
		packets[count++] = (struct packet){ record->class == 0x4a ? 0xb1 : 0xb2,
						    record->address & address_bits };
	/* A counter that we do not know, and, for the highest layouts, packets that nobody does. */
	if (choice & 0x200)
		packets[count++] = (struct packet){ 0x2198, 0x71b0 };
	if (choice & 0x400 && layout >= SYNTH_UNKNOWN_PACKETS)
		packets[count++] = (struct packet){ choice & 0x800 ? 0xe7 : 0x35d1, 0x0171b001 };
	return count;
}

size_t synth_spe_record(uint8_t *out, const struct spe_record *record, uint64_t layout)
{
	bool has_timestamp = record->has & SPE_HAS_TIMESTAMP;
	struct packet packets[10];
	uint64_t state = layout;
	size_t count = choose_packets(packets, record, layout, &state), size = 0;

	memset(out, 0, SYNTH_SPE_MAX);
	for (size_t i = 0; i < count; i++) {
		size_t pick = layout > 1 ? random_between(&state, i, count - 1) : i;

		size += encode(out + size, packets[pick]);
		packets[pick] = packets[i];
		if (layout > 1 && random_next(&state) % 4 == 0)
			size += random_between(&state, 1, 3);
	}
	if (layout == 1)
		size = has_timestamp ? 55 : 63;
	if (has_timestamp)
		return size + encode(out + size, (struct packet){ 0x71, record->ticks });
	out[size] = 0x01;
	return size + 1;
}
