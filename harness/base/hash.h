/* SPDX-License-Identifier: GPL-2.0 */
/* Items of one size, found by a 64-bit key, and no more of them than a limit. */
#pragma once

#include "base/base.h"

/* Open addressing. The items lie in the order in which they came, and each begins with its key. */
struct hash {
	size_t item_size, limit;
	uint8_t *items;
	size_t count;
	uint32_t *slots; /* an index into the items, plus 1 */
	unsigned int slot_bits;
	uint64_t multiplier;
};

/* An empty one, for a struct whose first member is a uint64_t. */
#define HASH_OF(type, most) ((struct hash){ .item_size = sizeof(type), .limit = (most) })

void hash_free(struct hash *hash);
/* For a key that is not there: a zeroed item, or NULL at the limit. It may move the others. */
void *hash_add(struct hash *hash, uint64_t key);

static inline void *hash_item(const struct hash *hash, size_t index)
{
	return hash->items + index * hash->item_size;
}

static inline uint32_t *hash_slot(const struct hash *hash, uint64_t key)
{
	size_t mask = ((size_t)1 << hash->slot_bits) - 1;
	uint64_t mixed = key * hash->multiplier;

	mixed = (mixed ^ mixed >> 32) * hash->multiplier;
	for (size_t at = mixed >> (64 - hash->slot_bits);; at = (at + 1) & mask)
		if (!hash->slots[at] || *(uint64_t *)hash_item(hash, hash->slots[at] - 1) == key)
			return &hash->slots[at];
}

/* NULL if it is not there. */
static inline void *hash_find(const struct hash *hash, uint64_t key)
{
	uint32_t slot = hash->slots ? *hash_slot(hash, key) : 0;

	return slot ? hash_item(hash, slot - 1) : NULL;
}

static inline void *hash_find_or_add(struct hash *hash, uint64_t key)
{
	return hash_find(hash, key) ?: hash_add(hash, key);
}
