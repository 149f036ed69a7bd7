/* SPDX-License-Identifier: GPL-2.0 */
/* Decodes the records of the Statistical Profiling Extension, from bytes cut anywhere. */
#pragma once

#include "perfdata/aux.h"

/* An operation may be timestamped anywhere in its latency. This takes a core at 250 MHz. */
#define SLOWEST_CYCLE_NS 4

#define SPE_EVENT_RETIRED (UINT32_C(1) << 1)
#define SPE_EVENT_L1D_ACCESS (UINT32_C(1) << 2)
#define SPE_EVENT_L1D_REFILL (UINT32_C(1) << 3)
#define SPE_EVENT_TLB_ACCESS (UINT32_C(1) << 4)
#define SPE_EVENT_TLB_WALK (UINT32_C(1) << 5)
#define SPE_EVENT_MISPREDICTED (UINT32_C(1) << 7)
#define SPE_EVENT_LLC_ACCESS (UINT32_C(1) << 8)
#define SPE_EVENT_LLC_MISS (UINT32_C(1) << 9)
#define SPE_EVENT_REMOTE_ACCESS (UINT32_C(1) << 10)

/* Which packets a record has. Every record has a PC. */
enum spe_field {
	SPE_HAS_TIMESTAMP = 1 << 0,
	SPE_HAS_CONTEXT = 1 << 1,
	SPE_HAS_EVENTS = 1 << 2,
	SPE_HAS_LATENCY = 1 << 3,
	SPE_HAS_ADDRESS = 1 << 4,
};

/* The header of the operation type packet, by its class. */
enum spe_class {
	SPE_CLASS_OTHER = 0x48,
	SPE_CLASS_MEMORY = 0x49, /* bit 0 of the subclass is set for a store */
	SPE_CLASS_BRANCH = 0x4a,
};

/* What it lacks is 0. */
struct spe_record {
	uint64_t pc;	  /* with the top byte restored */
	uint64_t ticks;	  /* the timestamp */
	uint64_t address; /* the data's virtual address without its tag, or a branch's target */
	uint32_t context; /* CONTEXTIDR_EL1 or _EL2; of the two, the one that is not 0 */
	uint32_t events;
	uint16_t latency_cycles; /* the total */
	uint8_t class, subclass;
	uint8_t el;
	uint8_t has;
};

struct spe_totals {
	uint64_t records;
	uint64_t bad_bytes;	/* of records with no PC, two PCs or no end */
	uint64_t skipped_bytes; /* passed over to find a record's start */
	uint64_t cut_records;	/* unfinished where their bytes ended */
};

/* Zeroed, it expects the start of a record. */
struct spe_decoder {
	struct spe_totals totals;
	uint8_t *carry; /* an unfinished record */
	size_t carried;
	unsigned int unsure; /* sound records still to pass over before trusting the position */
	struct spe_layouts *layouts;
};

typedef void spe_records_fn(void *context, const struct spe_record *records, size_t count);

/* Hands over, in batches, every record that these bytes complete. */
void spe_decode(struct spe_decoder *decoder, const uint8_t *bytes, size_t size,
		spe_records_fn *deliver, void *context);
/* The next bytes do not follow from the last. If unsynchronised, they may begin inside a record. */
void spe_decoder_restart(struct spe_decoder *decoder, bool unsynced);
/* Makes padding of the context packets in whole records, as if PMSCR_EL1.CX had been clear. */
void spe_erase_contexts(uint8_t *bytes, size_t size);
/*
 * Walks packets as perf does, and lets the function change each timestamp. Returns the bytes of
 * whole packets; the rest must come again with those that follow.
 */
size_t spe_edit_timestamps(uint8_t *bytes, size_t size,
			   uint64_t (*edit)(void *context, uint64_t ticks), void *context);
void spe_decoder_free(struct spe_decoder *decoder);
void spe_totals_add(struct spe_totals *sum, const struct spe_totals *part);

/* An operation that was only speculated may have a PC that the program never reached. */
static inline bool spe_retired(const struct spe_record *record)
{
	return record->events & SPE_EVENT_RETIRED;
}
