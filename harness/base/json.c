// SPDX-License-Identifier: GPL-2.0
#include "base/json.h"

#include <string.h>

#include "base/files.h"

json_t *json_text(const char *raw)
{
	AUTO_FREE char *clean = text_clean(raw, false);
	json_t *string = json_string(clean);

	return string;
}

void json_set_count(json_t *object, const char *key, uint64_t count)
{
	json_object_set_new(object, key,
			    count <= INT64_MAX ? json_integer((json_int_t)count)
					       : json_real((double)count));
}

/* A double keeps 15 digits, so 0.1 reads 0.1. */
char *json_encode(const json_t *document, size_t style)
{
	AUTO_FREE char *body = json_dumps(document, style | JSON_REAL_PRECISION(15));

	return body ? xasprintf("%s\n", body) : NULL;
}

const char *json_get_text(const json_t *object, const char *key, const char *fallback)
{
	const char *value = json_string_value(json_object_get(object, key));

	return value ? value : fallback;
}

json_t *strlist_to_json(const struct strlist *list)
{
	json_t *array = json_array();

	for (size_t i = 0; i < list->count; i++)
		json_array_append_new(array, json_text(list->items[i]));
	return array;
}

void strlist_add_json(struct strlist *list, const json_t *array)
{
	const json_t *item;
	size_t index;

	json_array_foreach(array, index, item)
		if (json_is_string(item))
			strlist_add(list, json_string_value(item));
}

int json_save(const json_t *document, size_t style, const char *dir, const char *name,
	      struct error *error)
{
	AUTO_FREE char *path = xasprintf("%s/%s", dir, name);
	AUTO_FREE char *text = json_encode(document, style);

	return text ? file_replace(path, text, strlen(text), error)
		    : fail(error, "cannot encode %s", path);
}
