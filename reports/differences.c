// SPDX-License-Identifier: GPL-2.0
#include "reports/differences.h"

#include <stdlib.h>
#include <string.h>

#include "reports/target.h"

static const char *const keys[] = { "board",	"arch",	     "kernel",	 "kernel_build",
				    "perf",	"perf_sent", "modelled", "emulated",
				    "firmware", "cmdline",   "errata",	 "counter_hz",
				    "machine" };

json_t *target_setup(const json_t *target)
{
	json_t *setup = json_object();

	for (size_t i = 0; i < ARRAY_SIZE(keys); i++)
		json_object_set(setup, keys[i], json_object_get(target, keys[i]));
	return setup;
}

static char *value_as_stored(const json_t *value)
{
	AUTO_FREE char *dumped = json_dumps(value, JSON_ENCODE_ANY | JSON_COMPACT);

	return text_clean(json_string_value(value) ?: dumped ?: "?", true);
}

/* Of an object, such as the firmware, only the members in which the other differs. */
static char *value_in_words(const json_t *value, const json_t *other)
{
	AUTO_JSON json_t *own = json_deep_copy(value);
	struct text words = { 0 };
	const json_t *member;
	const char *key;

	json_object_foreach((json_t *)other, key, member)
		if (json_equal(member, json_object_get(own, key)))
			json_object_del(own, key);
	text_add_value(&words, own);
	if (!words.length)
		text_add(&words, "none");
	return text_take_clean(&words);
}

void differences_find(struct differences *found, const json_t *old, const json_t *new)
{
	bool is_same_release =
		json_equal(json_object_get(old, "kernel"), json_object_get(new, "kernel"));

	/* A board that never answered has no description, which is not a change to it. */
	if (!*json_get_text(old, "arch", "") || !*json_get_text(new, "arch", ""))
		return;
	for (size_t i = 0; i < ARRAY_SIZE(keys); i++) {
		const json_t *was = json_object_get(old, keys[i]);
		const json_t *is = json_object_get(new, keys[i]);

		if (!was || !is || json_equal(was, is) ||
		    (!is_same_release && !strcmp(keys[i], "kernel_build")))
			continue;
		*APPEND(found->items, found->count) =
			(struct difference){ keys[i], value_as_stored(was), value_as_stored(is),
					     value_in_words(was, is), value_in_words(is, was) };
	}
}

void differences_free(struct differences *found)
{
	for (size_t i = 0; i < found->count; i++) {
		free(found->items[i].old);
		free(found->items[i].new);
		free(found->items[i].old_words);
		free(found->items[i].new_words);
	}
	free(found->items);
	*found = (struct differences){ 0 };
}
