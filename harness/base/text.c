// SPDX-License-Identifier: GPL-2.0
#include "base/text.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void text_add_list(struct text *text, const char *format, va_list args)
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
	text_add_list(text, format, args);
	va_end(args);
}

FILE *text_open(struct text *text)
{
	return allocated(open_memstream(&text->data, &text->length));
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

bool same_text(const char *a, const char *b)
{
	return !strcmp(a ?: "", b ?: "");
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
