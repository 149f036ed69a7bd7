/* Trace bytes that wait for their AUX record: in memory while they are few, else on disk. */
#pragma once

#include <stdio.h>

#include "base/base.h"

/* Shared by the buffers of a recording. Zeroed is empty. */
struct held_store {
	size_t memory_bytes;
	FILE *file;
	uint64_t file_size;
	size_t file_users;
	uint8_t *chunk;
};

/* A queue of bytes. Zeroed is empty. */
struct held {
	uint8_t *memory;
	uint64_t capacity, file_offset;
	uint64_t start, end;
};

/* Room for all that one queue will get, which must be added before any other queue reserves. */
int held_reserve(struct held_store *store, struct held *held, uint64_t size, struct error *error);
int held_add(struct held_store *store, struct held *held, const uint8_t *bytes, size_t size,
	     struct error *error);
/* The oldest bytes, which stay queued. It may lower the size. NULL is an error. */
const uint8_t *held_peek(struct held_store *store, const struct held *held, size_t *size,
			 struct error *error);
void held_clear(struct held_store *store, struct held *held);
void held_store_free(struct held_store *store);

static inline uint64_t held_size(const struct held *held)
{
	return held->end - held->start;
}
