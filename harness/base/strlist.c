// SPDX-License-Identifier: GPL-2.0
#include "base/strlist.h"

#include <ctype.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

void strlist_addf(struct strlist *list, const char *format, ...)
{
	struct text item = { 0 };
	va_list args;

	va_start(args, format);
	text_add_list(&item, format, args);
	va_end(args);
	list->items = xreallocarray(list->items, list->count + 2, sizeof(char *));
	list->items[list->count++] = text_take(&item);
	list->items[list->count] = NULL;
}

void strlist_add(struct strlist *list, const char *item)
{
	strlist_addf(list, "%s", item);
}

void strlist_add_all(struct strlist *list, ...)
{
	const char *item;
	va_list args;

	va_start(args, list);
	while ((item = va_arg(args, const char *)))
		strlist_add(list, item);
	va_end(args);
}

bool strlist_remove(struct strlist *list, const char *item)
{
	for (size_t i = 0; i < list->count; i++) {
		if (strcmp(list->items[i], item))
			continue;
		free(list->items[i]);
		memmove(list->items + i, list->items + i + 1,
			(list->count-- - i) * sizeof(*list->items));
		return true;
	}
	return false;
}

bool strlist_has(const struct strlist *list, const char *item)
{
	for (size_t i = 0; i < list->count; i++)
		if (!strcmp(list->items[i], item))
			return true;
	return false;
}

bool strlist_matches(const struct strlist *globs, const char *name)
{
	for (size_t i = 0; i < globs->count; i++)
		if (!fnmatch(globs->items[i], name, 0))
			return true;
	return false;
}

static int by_name(const void *a, const void *b)
{
	return strverscmp(*(char *const *)a, *(char *const *)b);
}

void strlist_sort(struct strlist *list)
{
	if (list->count)
		qsort(list->items, list->count, sizeof(char *), by_name);
}

void strlist_free(struct strlist *list)
{
	for (size_t i = 0; i < list->count; i++)
		free(list->items[i]);
	free(list->items);
	*list = (struct strlist){ 0 };
}

char *strlist_join(const struct strlist *list, const char *separator)
{
	struct text joined = { 0 };

	for (size_t i = 0; i < list->count; i++)
		text_add(&joined, "%s%s", i ? separator : "", list->items[i]);
	return text_take(&joined);
}

void text_add_shell_word(struct text *text, const char *word)
{
	bool plain = *word;

	for (const char *at = word; *at; at++)
		plain = plain && (isalnum((unsigned char)*at) || strchr("_-+./:,=@%", *at));
	if (plain) {
		text_add(text, "%s", word);
		return;
	}
	text_add(text, "'");
	for (; *word; word++) {
		if (*word == '\'')
			text_add(text, "'\\''");
		else
			text_add(text, "%c", *word);
	}
	text_add(text, "'");
}

char *strlist_shell_line(const struct strlist *list)
{
	struct text line = { 0 };

	for (size_t i = 0; i < list->count; i++) {
		text_add(&line, "%s", i ? " " : "");
		text_add_shell_word(&line, list->items[i]);
	}
	return text_take(&line);
}

void strlist_add_words(struct strlist *list, const char *format, ...)
{
	AUTO_TEXT struct text words = { 0 };
	va_list args;

	va_start(args, format);
	text_add_list(&words, format, args);
	va_end(args);
	for (char *rest = words.data, *word; (word = strsep(&rest, " "));)
		if (*word)
			strlist_add(list, word);
}

void strlist_extend(struct strlist *list, const struct strlist *other, size_t from)
{
	for (size_t i = from; i < other->count; i++)
		strlist_add(list, other->items[i]);
}
