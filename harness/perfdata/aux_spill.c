// SPDX-License-Identifier: GPL-2.0
#include "perfdata/aux_spill.h"

#include <stdlib.h>
#include <string.h>

#include "base/files.h"
#include "perfdata/input.h"

#define MEMORY_LIMIT ((size_t)12 << 20)

int spill_reserve(struct spill_store *store, struct spill_buffer *spill, uint64_t size,
		  struct error *error)
{
	if (size <= MEMORY_LIMIT - store->memory_bytes) {
		*spill = (struct spill_buffer){ .memory = xreallocarray(NULL, 1, size),
						.capacity = size };
		store->memory_bytes += size;
		return 0;
	}
	if (!store->file) {
		store->file = scratch_file(error);
		if (!store->file)
			return -1;
		store->chunk = xcalloc(1, INPUT_CAPACITY);
	}
	*spill = (struct spill_buffer){ .capacity = size, .file_offset = store->file_size };
	store->file_users++;
	return 0;
}

int spill_add(struct spill_store *store, struct spill_buffer *spill, const uint8_t *bytes,
	      size_t size, struct error *error)
{
	if (spill->memory) {
		memcpy(spill->memory + spill->end, bytes, size);
	} else {
		if (fseeko(store->file, (off_t)store->file_size, SEEK_SET) ||
		    fwrite(bytes, 1, size, store->file) != size || fflush(store->file))
			return fail_errno(error,
					  "cannot keep trace in a temporary file in $TMPDIR");
		store->file_size += size;
	}
	spill->end += size;
	return 0;
}

const uint8_t *spill_peek(struct spill_store *store, const struct spill_buffer *spill, size_t *size,
			  struct error *error)
{
	*size = MIN(*size, spill_size(spill));
	if (spill->memory)
		return spill->memory + spill->start;
	*size = MIN(*size, INPUT_CAPACITY);
	if (!fseeko(store->file, (off_t)(spill->file_offset + spill->start), SEEK_SET) &&
	    fread(store->chunk, 1, *size, store->file) == *size)
		return store->chunk;
	error_format(error, error_errno(), "cannot read trace back from a temporary file");
	return NULL;
}

void spill_clear(struct spill_store *store, struct spill_buffer *spill)
{
	if (spill->memory)
		store->memory_bytes -= spill->capacity;
	else if (spill->capacity && !--store->file_users)
		store->file_size = 0;
	free(spill->memory);
	*spill = (struct spill_buffer){ 0 };
}

void spill_store_free(struct spill_store *store)
{
	stream_close(&store->file);
	free(store->chunk);
}
