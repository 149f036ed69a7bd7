#include "runners/qemu/injection.h"

#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "base/units.h"

static struct registry {
	const char *word;
	const struct injection **items;
	size_t count;
} registries[] = { [INJECT_FAULT] = { "fault" }, [INJECT_QUIRK] = { "quirk" } };

static void add(struct registry *registry, const struct injection *injection)
{
	size_t at = registry->count;

	registry->items = grow_by_one(registry->items, registry->count++, sizeof(void *));
	for (; at && strcmp(registry->items[at - 1]->name, injection->name) > 0; at--)
		registry->items[at] = registry->items[at - 1];
	registry->items[at] = injection;
}

void fault_register(const struct injection *fault)
{
	add(&registries[INJECT_FAULT], fault);
}

void quirk_register(const struct injection *quirk)
{
	add(&registries[INJECT_QUIRK], quirk);
}

size_t injection_count(enum injection_kind kind)
{
	return registries[kind].count;
}

const struct injection *injection_at(enum injection_kind kind, size_t index)
{
	return registries[kind].items[index];
}

static const struct injection *lookup(const struct registry *registry, const char *name)
{
	for (size_t i = 0; i < registry->count; i++)
		if (!strcmp(registry->items[i]->name, name))
			return registry->items[i];
	return NULL;
}

static void unknown(enum injection_kind kind, const char *name, struct error *error)
{
	const struct registry *registry = &registries[kind];
	const struct registry *other = &registries[kind == INJECT_FAULT];
	struct strlist names = { 0 };

	if (lookup(other, name)) {
		error_format(error, 0, "%s is a %s, not a %s: use --%s", name, other->word,
			     registry->word, other->word);
		return;
	}
	for (size_t i = 0; i < registry->count; i++)
		strlist_add(&names, registry->items[i]->name);
	error_unknown(error, registry->word, name, &names);
	strlist_free(&names);
}

const struct injection *injection_parse(enum injection_kind kind, const char *text, int64_t *value,
					struct error *error)
{
	const char *given = strchrnul(text, '=');
	char *name = xasprintf("%.*s", (int)(given - text), text);
	const struct injection *found = lookup(&registries[kind], name);
	bool is_switch = found && !found->value_name;

	if (!found) {
		unknown(kind, name, error);
	} else if (!*given) {
		*value = is_switch ? 1 : found->default_value;
	} else if (parse_integer(given + 1, is_switch ? 0 : found->min, is_switch ? 1 : found->max,
				 value, error)) {
		/* Whatever its range, 0 turns it off. */
		*value = 0;
		if (strcmp(given, "=0")) {
			error_format(error, 0, "--%s %s: %s", registries[kind].word, name,
				     error->text);
			found = NULL;
		}
	}
	free(name);
	return found;
}
