/* SPDX-License-Identifier: GPL-2.0 */
/* Trace bytes that wait for their AUX record: in memory while they are few, else on disk. */
#pragma once

#include <stdio.h>

#include "base/base.h"

/* Shared by the buffers of a recording. Zeroed is empty. */
struct spill_store {
	size_t memory_bytes;
	FILE *file;
	uint64_t file_size;
	size_t file_users;
	uint8_t *chunk;
};

/* A queue of bytes. Zeroed is empty. */
struct spill_buffer {
	uint8_t *memory;
	uint64_t capacity, file_offset;
	uint64_t start, end;
};

/* Room for all that one queue will get, which must be added before any other queue reserves. */
int spill_reserve(struct spill_store *store, struct spill_buffer *spill, uint64_t size,
		  struct error *error);
int spill_add(struct spill_store *store, struct spill_buffer *spill, const uint8_t *bytes,
	      size_t size, struct error *error);
/* The oldest bytes, which stay queued. It may lower the size. NULL is an error. */
const uint8_t *spill_peek(struct spill_store *store, const struct spill_buffer *spill, size_t *size,
			  struct error *error);
void spill_clear(struct spill_store *store, struct spill_buffer *spill);
void spill_store_free(struct spill_store *store);

static inline uint64_t spill_size(const struct spill_buffer *spill)
{
	return spill->end - spill->start;
}
