// SPDX-License-Identifier: GPL-2.0
#include "reports/json_arena.h"

#include <jansson.h>
#include <stdlib.h>

#include "base/base.h"

/* A run of a hundred cases needs under a megabyte. Past the end, malloc() takes over. */
#define ARENA_BYTES (4 << 20)
#define ALIGNMENT _Alignof(max_align_t)

static _Thread_local char *arena;
static _Thread_local size_t used;

static void *take(size_t size)
{
	char *block;

	if (!arena || size >= ARENA_BYTES - used)
		return malloc(size);
	block = arena + used;
	used += roundup(size, ALIGNMENT);
	return block;
}

static void give_back(void *block)
{
	if (!arena || (uintptr_t)block - (uintptr_t)arena >= ARENA_BYTES)
		free(block);
}

void json_arenas_begin(void)
{
	json_set_alloc_funcs(take, give_back);
}

void json_arenas_end(void)
{
	json_set_alloc_funcs(malloc, free);
}

void json_arena_reset(void)
{
	if (!arena)
		arena = xcalloc(ARENA_BYTES, 1);
	used = 0;
}

void json_arena_drop(void)
{
	free(arena);
	arena = NULL;
}
