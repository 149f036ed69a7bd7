/* SPDX-License-Identifier: GPL-2.0 */
/* Takes fields from bytes that cannot be trusted. Past the end it gives zeros, and remembers. */
#pragma once

#include "perfdata/record.h"

struct cursor {
	const uint8_t *at;
	size_t left;
	bool overran;
};

/* NULL if there are not that many. */
static inline const uint8_t *take_bytes(struct cursor *cursor, uint64_t size)
{
	const uint8_t *bytes = cursor->at;

	if (size > cursor->left) {
		cursor->overran = true;
		cursor->left = 0;
		return NULL;
	}
	cursor->at += size;
	cursor->left -= size;
	return bytes;
}

static inline uint64_t take_u64(struct cursor *cursor)
{
	const uint8_t *bytes = take_bytes(cursor, sizeof(uint64_t));

	return bytes ? load_u64(bytes) : 0;
}

static inline uint32_t take_u32(struct cursor *cursor)
{
	const uint8_t *bytes = take_bytes(cursor, sizeof(uint32_t));

	return bytes ? load_u32(bytes) : 0;
}

static inline int32_t take_s32(struct cursor *cursor)
{
	return (int32_t)take_u32(cursor);
}

static inline struct cursor record_body(const struct record *record)
{
	return (struct cursor){ .at = record->bytes + RECORD_HEADER_SIZE,
				.left = record->size - RECORD_HEADER_SIZE };
}
