/* SPDX-License-Identifier: GPL-2.0 */
/*
 * SPE's packets, by the Arm ARM's chapter "Statistical Profiling Extension Sample Record
 * Specification". A header's own bits give the size of its payload, so unknown packets are skipped.
 */
#pragma once

#include "decode/spe.h"
#include "perfdata/record.h"

#define HEADER_PAD 0x00
#define HEADER_END 0x01
#define HEADER_EXTENDED 0x20 /* to 0x3f; only this one can name the packets of a short header */
#define HEADER_TIMESTAMP 0x71
#define HEADER_PC 0xb0

/* How far past a record's end the loads here may reach. */
#define OVERREAD 16

enum slot {
	SLOT_OTHER,
	SLOT_PC,
	SLOT_ADDRESS,
	SLOT_OPERATION,
	SLOT_LATENCY,
	SLOT_EVENTS,
	SLOT_CONTEXT_EL1,
	SLOT_CONTEXT_EL2,
	SLOT_TIMESTAMP,
	SLOT_COUNT,
};

static const uint8_t slot_of[256] = {
	[HEADER_PC] = SLOT_PC,
	[0xb2] = SLOT_ADDRESS,
	[0x98] = SLOT_LATENCY,
	[0x42] = SLOT_EVENTS,
	[0x52] = SLOT_EVENTS,
	[0x62] = SLOT_EVENTS,
	[0x72] = SLOT_EVENTS,
	[0x64] = SLOT_CONTEXT_EL1,
	[0x65] = SLOT_CONTEXT_EL2,
	[HEADER_TIMESTAMP] = SLOT_TIMESTAMP,
	[0xb1] = SLOT_ADDRESS,
	[SPE_CLASS_OTHER] = SLOT_OPERATION,
	[SPE_CLASS_MEMORY] = SLOT_OPERATION,
	[SPE_CLASS_BRANCH] = SLOT_OPERATION,
};

/* A layout, ready to be applied with no branch. */
struct fields {
	uint16_t at[SLOT_COUNT];
	uint64_t ticks_mask, address_mask;
	uint32_t events_mask, context_masks[2];
	uint16_t latency_mask;
	uint8_t class, subclass_mask;
	uint8_t has;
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

static inline void find_fields(const uint8_t *bytes, const uint16_t at[SLOT_COUNT],
			       struct fields *fields)
{
	static const uint32_t events_masks[] = { UINT8_MAX, UINT16_MAX, UINT32_MAX, UINT32_MAX };
	bool has_events = at[SLOT_EVENTS];

	memcpy(fields->at, at, sizeof(fields->at));
	fields->ticks_mask = -(uint64_t)(at[SLOT_TIMESTAMP] != 0);
	fields->address_mask = -(uint64_t)(at[SLOT_ADDRESS] != 0);
	fields->latency_mask = (uint16_t) - (at[SLOT_LATENCY] != 0);
	fields->subclass_mask = (uint8_t) - (at[SLOT_OPERATION] != 0);
	fields->class =
		bytes[at[SLOT_OPERATION] - (at[SLOT_OPERATION] != 0)] & fields->subclass_mask;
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
	record->class = fields->class;
	record->subclass = bytes[at[SLOT_OPERATION]] & fields->subclass_mask;
	record->el = pc >> 61 & 3;
	record->has = fields->has;
}

#define SWEEP_BYTES 1024
/* A sound record has a PC and an end. */
#define SWEEP_RECORDS (SWEEP_BYTES / 10)

/*
 * Decodes the sound records at the start of SWEEP_BYTES, whatever their layouts, up to the first
 * that is not. Returns the bytes that they take, and adds their number to the count.
 */
size_t spe_sweep(const uint8_t *bytes, struct spe_record *records, size_t *count);
