// SPDX-License-Identifier: GPL-2.0
/* Walks packets with no branch on what they are, for trace in which no two records are alike. */
#include "decode/spe_packets.h"

typedef int8_t bytes16 __attribute__((vector_size(16)));

/* The packets between two ends. Offsets count from the start of the sweep. */
struct found {
	uint16_t at[SLOT_COUNT];
};

/* payload_size() of 16 headers. A comparison gives -1 where it holds. */
static inline bytes16 payload_sizes(bytes16 headers)
{
	bytes16 width = headers & 0x30;
	bytes16 sizes = 1 - (width > 0x00) + ((width > 0x10) & 2) + ((width > 0x20) & 4);

	return sizes & ~((headers & -0x40) == 0);
}

/* For each byte, the distance to the next packet if that byte were a header. */
static void find_steps(const uint8_t *bytes, uint8_t steps[SWEEP_BYTES])
{
	for (size_t at = 0; at < SWEEP_BYTES; at += sizeof(bytes16)) {
		bytes16 first, second, third, fourth, two_pads, has_two_bytes, step;

		memcpy(&first, bytes + at, sizeof(first));
		memcpy(&second, bytes + at + 1, sizeof(second));
		memcpy(&third, bytes + at + 2, sizeof(third));
		memcpy(&fourth, bytes + at + 3, sizeof(fourth));
		two_pads = (first | second) == HEADER_PAD;
		/* Before an address or a counter, HEADER_EXTENDED changes nothing. */
		has_two_bytes = ((first & -0x20) == HEADER_EXTENDED) &
				~((first == HEADER_EXTENDED) & (second < 0));
		step = 1 + payload_sizes(first) + (has_two_bytes & (1 + payload_sizes(second))) -
		       two_pads - (two_pads & (third == HEADER_PAD)) -
		       (two_pads & ((third | fourth) == HEADER_PAD));
		memcpy(steps + at, &step, sizeof(step));
	}
}

size_t spe_sweep(const uint8_t *bytes, struct spe_record *records, size_t *count)
{
	/* Adding these up counts ends in the low half, and PCs in the high half. */
	static const uint32_t tallies[256] = {
		[HEADER_END] = 1, [HEADER_TIMESTAMP] = 1, [HEADER_PC] = 1 << 16
	};
	struct found found[SWEEP_BYTES + 1];
	uint32_t marks[SWEEP_BYTES], tally = 0; /* a record's end, and the PCs up to there */
	uint8_t steps[SWEEP_BYTES];
	size_t taken = 0, end = 0;

	find_steps(bytes, steps);
	memset(found, 0, (SWEEP_RECORDS + 1) * sizeof(*found));
	for (size_t at = 0; at < SWEEP_BYTES;) {
		unsigned int header = bytes[at], index = (uint16_t)tally;

		found[index].at[slot_of[header]] = (uint16_t)(at + 1);
		at += steps[at];
		tally += tallies[header];
		marks[index] = (tally & 0xffff0000) | (uint32_t)at;
	}
	for (; taken < (uint16_t)tally; taken++) {
		struct fields fields;

		if (marks[taken] >> 16 != taken + 1 || (uint16_t)marks[taken] > SWEEP_BYTES)
			break;
		find_fields(bytes, found[taken].at, &fields);
		extract(bytes, &fields, &records[taken]);
		end = (uint16_t)marks[taken];
	}
	*count += taken;
	return end;
}
