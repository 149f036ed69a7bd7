// SPDX-License-Identifier: GPL-2.0
#include "base/escape.h"

#include <stdlib.h>
#include <string.h>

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

char *text_restore(const char *clean)
{
	char *raw = xstrdup(clean), *out = raw;

	while (*clean) {
		bool is_escape =
			starts_with(clean, "\\x") && strspn(clean + 2, "0123456789abcdef") >= 2;
		long byte = is_escape ? strtol((char[]){ clean[2], clean[3], 0 }, NULL, 16) : 0;

		/* A printable byte is never written so. */
		is_escape = byte && (byte < ' ' || byte >= 0x7f);
		*out++ = (char)(is_escape ? byte : *clean);
		clean += is_escape ? strlen("\\xNN") : 1;
	}
	*out = '\0';
	return raw;
}

char *text_ascii(const char *raw)
{
	static const char *const symbols[][2] = { { "µ", "u" }, { "±", "+/-" }, { "×", "x" },
						  { "–", "-" }, { "≤", "<=" },	{ "≥", ">=" } };
	AUTO_FREE char *clean = text_clean(raw ? raw : "", true);
	struct text ascii = { 0 };

	for (const char *at = clean; *at;) {
		size_t i = 0;

		while (i < ARRAY_SIZE(symbols) && !starts_with(at, symbols[i][0]))
			i++;
		if (i < ARRAY_SIZE(symbols))
			text_add(&ascii, "%s", symbols[i][1]);
		else
			text_add(&ascii, "%c", *at);
		at += i < ARRAY_SIZE(symbols) ? strlen(symbols[i][0]) : 1;
	}
	return text_take(&ascii);
}

void xml_put_text(FILE *out, const char *raw, bool one_line)
{
	AUTO_FREE char *clean = text_clean(raw ? raw : "", one_line);

	for (const char *at = clean; *at; at++) {
		if (strchr("<>&\"'", *at))
			fprintf(out, "&#%d;", *at);
		else
			fputc(*at, out);
	}
}

char *text_take_clean(struct text *text)
{
	char *clean = text_clean(text_get(text), true);

	text_free(text);
	return clean;
}
