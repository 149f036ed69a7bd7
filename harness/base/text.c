#include "base/text.h"

#include <ctype.h>
#include <fnmatch.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void add_list(struct text *text, const char *format, va_list args) PRINTF(2, 0);
static void add_list(struct text *text, const char *format, va_list args)
{
	size_t capacity = 64;
	va_list again;
	int length;

	va_copy(again, args);
	length = vsnprintf(NULL, 0, format, again);
	va_end(again);
	if (length < 0)
		return;
	while (capacity <= text->length + length)
		capacity *= 2;
	text->data = xreallocarray(text->data, capacity, 1);
	vsnprintf(text->data + text->length, (size_t)length + 1, format, args);
	text->length += length;
}

void text_add(struct text *text, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	add_list(text, format, args);
	va_end(args);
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

const char *text_get(const struct text *text)
{
	return text->data ? text->data : "";
}

char *text_take(struct text *text)
{
	char *string = text->data ? text->data : xstrdup("");

	*text = (struct text){ 0 };
	return string;
}

void text_free(struct text *text)
{
	free(text->data);
	*text = (struct text){ 0 };
}

void strlist_addf(struct strlist *list, const char *format, ...)
{
	struct text item = { 0 };
	va_list args;

	va_start(args, format);
	add_list(&item, format, args);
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

char *strlist_shell_line(const struct strlist *list)
{
	struct text line = { 0 };

	for (size_t i = 0; i < list->count; i++) {
		text_add(&line, "%s", i ? " " : "");
		text_add_shell_word(&line, list->items[i]);
	}
	return text_take(&line);
}

json_t *strlist_to_json(const struct strlist *list)
{
	json_t *array = json_array();

	for (size_t i = 0; i < list->count; i++)
		json_array_append_new(array, json_text(list->items[i]));
	return array;
}

/* The length of the character here if JSON, XML and a terminal all take it as text, else 0. */
static size_t printable_length(const unsigned char *at)
{
	static const uint32_t lowest[] = { 0, 0, 0xa0, 0x800, 0x10000 };
	size_t length = *at >= 0xf0 ? 4 : *at >= 0xe0 ? 3 : 2;
	uint32_t point = *at & (0x7f >> length);

	if (*at < 0x80)
		return *at >= ' ' && *at != 0x7f;
	if (*at < 0xc0 || *at > 0xf4)
		return 0;
	for (size_t i = 1; i < length; i++) {
		if ((at[i] & 0xc0) != 0x80)
			return 0;
		point = point << 6 | (at[i] & 0x3f);
	}
	if (point < lowest[length] || point > 0x10ffff || (point >= 0xd800 && point <= 0xdfff) ||
	    point == 0xfffe || point == 0xffff)
		return 0;
	return length;
}

char *text_clean(const char *raw, bool one_line)
{
	const unsigned char *at = (const unsigned char *)raw;
	char *clean = xcalloc(strlen(raw) + 1, sizeof("\\xNN"));
	char *out = clean;

	while (*at) {
		bool spacing = *at == '\n' || *at == '\t';
		size_t length = spacing ? !one_line : printable_length(at);

		if (length)
			out = mempcpy(out, at, length);
		else if (spacing)
			out = stpcpy(out, *at == '\n' ? "\\n" : "\\t");
		else
			out += sprintf(out, "\\x%02x", *at);
		at += MAX(length, 1);
	}
	return clean;
}

json_t *json_text(const char *raw)
{
	char *clean = text_clean(raw, false);
	json_t *string = json_string(clean);

	free(clean);
	return string;
}

/* A double keeps 15 digits, so 0.1 reads 0.1. */
char *json_encode(const json_t *document, size_t style)
{
	char *body = json_dumps(document, style | JSON_REAL_PRECISION(15));
	char *text = body ? xasprintf("%s\n", body) : NULL;

	free(body);
	return text;
}

const char *json_get_text(const json_t *object, const char *key, const char *fallback)
{
	const char *value = json_string_value(json_object_get(object, key));

	return value ? value : fallback;
}

bool starts_with(const char *string, const char *prefix)
{
	return !strncmp(string, prefix, strlen(prefix));
}

char *text_trim(char *string)
{
	size_t skip = strspn(string, " \t\r\n");
	size_t length = strlen(string + skip);

	while (length && isspace((unsigned char)string[skip + length - 1]))
		length--;
	memmove(string, string + skip, length);
	string[length] = '\0';
	return string;
}

static size_t edit_distance(const char *a, const char *b)
{
	size_t width = strlen(b);
	size_t *row = xcalloc(width + 1, sizeof(*row));
	size_t distance;

	for (size_t j = 0; j <= width; j++)
		row[j] = j;
	for (; *a; a++) {
		size_t diagonal = row[0]++;

		for (size_t j = 1; j <= width; j++) {
			size_t swap = diagonal + (tolower((unsigned char)*a) !=
						  tolower((unsigned char)b[j - 1]));

			diagonal = row[j];
			row[j] = MIN(swap, MIN(row[j], row[j - 1]) + 1);
		}
	}
	distance = row[width];
	free(row);
	return distance;
}

const char *text_closest(const char *word, const struct strlist *choices)
{
	size_t limit = strlen(word) / 3 + 2;
	const char *best = NULL;

	for (size_t i = 0; i < choices->count; i++) {
		size_t distance = edit_distance(word, choices->items[i]);

		if (distance < limit) {
			limit = distance;
			best = choices->items[i];
		}
	}
	return best;
}

char *strlist_join(const struct strlist *list, const char *separator)
{
	struct text joined = { 0 };

	for (size_t i = 0; i < list->count; i++)
		text_add(&joined, "%s%s", i ? separator : "", list->items[i]);
	return text_take(&joined);
}

void error_unknown(struct error *error, const char *kind, const char *word,
		   const struct strlist *choices)
{
	const char *closest = text_closest(word, choices);
	char *all = strlist_join(choices, ", ");

	if (closest)
		error_format(error, 0, "unknown %s '%.200s'; did you mean '%s'?", kind, word,
			     closest);
	else if (choices->count && choices->count <= 12)
		error_format(error, 0, "unknown %s '%.200s'; choose from %s", kind, word, all);
	else
		error_format(error, 0, "unknown %s '%.200s'", kind, word);
	free(all);
}
