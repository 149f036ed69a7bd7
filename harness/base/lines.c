// SPDX-License-Identifier: GPL-2.0
#include "base/lines.h"

#include <string.h>

#include "base/files.h"

#define BOM "\xef\xbb\xbf"
#define NO_BREAK_SPACE "\xc2\xa0"

static const char *skip_space(const char *at)
{
	for (;;) {
		at += strspn(at, " \t");
		if (!starts_with(at, NO_BREAK_SPACE))
			return at;
		at += strlen(NO_BREAK_SPACE);
	}
}

/* Gives where the next word starts, or NULL if a quote is left open. */
static const char *take_word(const char *at, struct strlist *words)
{
	AUTO_FREE char *word = xcalloc(strlen(at) + 1, 1);
	char *out = word;
	bool quoted = false;

	while (*at) {
		const char *next = quoted ? at : skip_space(at);

		if (next != at) {
			at = next;
			if (*at != '=' && (out == word || out[-1] != '=' || starts_with(at, "--")))
				break;
		} else if (*at++ == '"') {
			quoted = !quoted;
		} else {
			*out++ = at[-1];
		}
	}
	strlist_add(words, word);
	return quoted ? NULL : at;
}

static int parse_line(char *text, size_t number, line_handler handler, void *context,
		      struct error *error)
{
	const char *at = skip_space(text_trim(text));
	struct line line = { .number = number };
	int status = 0;

	while (at && *at && *at != '#') {
		if (starts_with(at, "--") && (!at[2] || skip_space(at + 2) != at + 2)) {
			line.remark = skip_space(at + 2);
			break;
		}
		at = take_word(at, &line.words);
	}
	if (!at)
		status = fail(error, "a double quote is not closed");
	else if (line.words.count)
		status = handler(&line, context, error);
	else if (line.remark)
		status = fail(error, "nothing comes before the --");
	strlist_free(&line.words);
	return status;
}

int lines_parse(const char *name, const char *text, line_handler handler, void *context,
		struct error *error)
{
	const char *at = text + (starts_with(text, BOM) ? strlen(BOM) : 0);

	for (size_t number = 1; *at; number++) {
		size_t length = strcspn(at, "\r\n");
		AUTO_FREE char *copy = xasprintf("%.*s", (int)length, at);
		int status = parse_line(copy, number, handler, context, error);

		if (status)
			return fail(error, "%s:%zu: %s", name, number, error->text);
		at += length;
		at += starts_with(at, "\r\n") ? 2 : *at != '\0';
	}
	return 0;
}

int lines_read(const char *path, line_handler handler, void *context, struct error *error)
{
	size_t size;
	AUTO_FREE char *text = file_read(path, LINES_LIMIT, &size, error);
	int status;

	if (!text)
		return -1;
	if (strlen(text) != size)
		status =
			fail(error, "%s is not UTF-8 text (is it UTF-16?); save it as UTF-8", path);
	else
		status = lines_parse(path, text, handler, context, error);
	return status;
}
