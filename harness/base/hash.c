// SPDX-License-Identifier: GPL-2.0
#include "base/hash.h"

#include <stdlib.h>

#define LEAST_SLOT_BITS 6

void hash_free(struct hash *hash)
{
	free(hash->items);
	free(hash->slots);
	*hash = (struct hash){ .item_size = hash->item_size, .limit = hash->limit };
}

static void grow_slots(struct hash *hash)
{
	/* Seeded by an address, so that no file can be made whose keys all collide. */
	uint64_t state = (uintptr_t)hash;

	free(hash->slots);
	hash->multiplier = random_next(&state) | 1;
	hash->slot_bits = MAX(hash->slot_bits + 1, LEAST_SLOT_BITS);
	hash->slots = xcalloc((size_t)1 << hash->slot_bits, sizeof(*hash->slots));
	for (size_t i = 0; i < hash->count; i++)
		*hash_slot(hash, *(uint64_t *)hash_item(hash, i)) = (uint32_t)i + 1;
}

void *hash_add(struct hash *hash, uint64_t key)
{
	uint64_t *item;

	if (hash->count == hash->limit)
		return NULL;
	if (!hash->slots || 2 * hash->count >= (size_t)1 << hash->slot_bits)
		grow_slots(hash);
	hash->items = grow_by_one(hash->items, hash->count, hash->item_size);
	item = hash_item(hash, hash->count++);
	*item = key;
	*hash_slot(hash, key) = (uint32_t)hash->count;
	return item;
}
