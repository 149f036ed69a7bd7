// SPDX-License-Identifier: GPL-2.0
#include "base/registry.h"

#include <string.h>

static const char *name_of(const void *item)
{
	return *(const char *const *)item;
}

static bool comes_before(const struct registry *registry, const char *a, const char *b)
{
	if (registry->rank && registry->rank(a) != registry->rank(b))
		return registry->rank(a) < registry->rank(b);
	return strcmp(a, b) < 0;
}

void registry_add(struct registry *registry, const void *item)
{
	const void **place = APPEND(registry->items, registry->count);

	for (; place > registry->items && comes_before(registry, name_of(item), name_of(place[-1]));
	     place--)
		place[0] = place[-1];
	*place = item;
}

void registry_names(const struct registry *registry, struct strlist *names)
{
	for (size_t i = 0; i < registry->count; i++)
		strlist_add(names, name_of(registry->items[i]));
}

const void *registry_find(const struct registry *registry, const char *name, struct error *error)
{
	AUTO_STRLIST struct strlist names = { 0 };

	for (size_t i = 0; i < registry->count; i++)
		if (!strcmp(name_of(registry->items[i]), name))
			return registry->items[i];
	if (error) {
		registry_names(registry, &names);
		error_unknown(error, registry->kind, name, &names);
	}
	return NULL;
}
