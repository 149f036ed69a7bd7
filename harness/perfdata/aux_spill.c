#include "perfdata/aux_spill.h"

#include <stdlib.h>
#include <string.h>

#include "perfdata/input.h"

#define MEMORY_LIMIT ((size_t)12 << 20)

int held_reserve(struct held_store *store, struct held *held, uint64_t size, struct error *error)
{
	if (size <= MEMORY_LIMIT - store->memory_bytes) {
		*held = (struct held){ .memory = xreallocarray(NULL, 1, size), .capacity = size };
		store->memory_bytes += size;
		return 0;
	}
	if (!store->file) {
		store->file = scratch_file(error);
		if (!store->file)
			return -1;
		store->chunk = xcalloc(1, INPUT_CAPACITY);
	}
	*held = (struct held){ .capacity = size, .file_offset = store->file_size };
	store->file_users++;
	return 0;
}

int held_add(struct held_store *store, struct held *held, const uint8_t *bytes, size_t size,
	     struct error *error)
{
	if (held->memory) {
		memcpy(held->memory + held->end, bytes, size);
	} else {
		if (fseeko(store->file, (off_t)store->file_size, SEEK_SET) ||
		    fwrite(bytes, 1, size, store->file) != size || fflush(store->file))
			return fail_errno(error,
					  "cannot keep trace in a temporary file in $TMPDIR");
		store->file_size += size;
	}
	held->end += size;
	return 0;
}

const uint8_t *held_peek(struct held_store *store, const struct held *held, size_t *size,
			 struct error *error)
{
	*size = MIN(*size, held_size(held));
	if (held->memory)
		return held->memory + held->start;
	*size = MIN(*size, INPUT_CAPACITY);
	if (!fseeko(store->file, (off_t)(held->file_offset + held->start), SEEK_SET) &&
	    fread(store->chunk, 1, *size, store->file) == *size)
		return store->chunk;
	error_format(error, error_errno(), "cannot read trace back from a temporary file");
	return NULL;
}

void held_clear(struct held_store *store, struct held *held)
{
	if (held->memory)
		store->memory_bytes -= held->capacity;
	else if (held->capacity && !--store->file_users)
		store->file_size = 0;
	free(held->memory);
	*held = (struct held){ 0 };
}

void held_store_free(struct held_store *store)
{
	if (store->file)
		fclose(store->file);
	free(store->chunk);
}
