/* SPDX-License-Identifier: GPL-2.0 */
/* Lists of named things that add themselves, such as cases, checks, commands and formats. */
#pragma once

#include "base/suggest.h"

/* Each item is a struct whose first member is its name. They are in order of rank, then of name. */
struct registry {
	const char *kind;		  /* for errors: "format" */
	size_t (*rank)(const char *name); /* or NULL */
	const void **items;
	size_t count;
};

void registry_add(struct registry *registry, const void *item);
/* NULL if it has no such item. The error, unless it is NULL, then suggests one. */
const void *registry_find(const struct registry *registry, const char *name, struct error *error);
void registry_names(const struct registry *registry, struct strlist *names);

#define for_each_registered(type, item, registry)            \
	for (size_t at_ = 0; at_ < (registry)->count; at_++) \
		for (const type *(item) = (registry)->items[at_]; (item); (item) = NULL)

/* Declares a constant that joins the registry before main() runs; an initialiser follows. */
#define REGISTERED(type, registry, id)                               \
	static const type registered_##id;                           \
	__attribute__((constructor)) static void register_##id(void) \
	{                                                            \
		registry_add(&(registry), &registered_##id);         \
	}                                                            \
	static const type registered_##id
