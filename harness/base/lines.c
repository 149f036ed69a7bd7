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

struct reading {
	line_handler handler;
	void *context;
};

static int parse_line(const struct line *whole, void *context, struct error *error)
{
	const struct reading *reading = context;
	struct line line = *whole;
	const char *at = line.text;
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
		status = reading->handler(&line, reading->context, error);
	else if (line.remark)
		status = fail(error, "nothing comes before the --");
	strlist_free(&line.words);
	return status;
}

static int split_lines(const char *name, const char *text, line_handler handler, void *context,
		       struct error *error)
{
	const char *at = text + (starts_with(text, BOM) ? strlen(BOM) : 0);

	for (size_t number = 1; *at; number++) {
		size_t length = strcspn(at, "\r\n");
		AUTO_FREE char *copy = xasprintf("%.*s", (int)length, at);
		struct line line = { .number = number, .text = skip_space(text_trim(copy)) };

		if (*line.text && handler(&line, context, error))
			return fail(error, "%s:%zu: %s", name, number, error->text);
		at += length;
		at += starts_with(at, "\r\n") ? 2 : *at != '\0';
	}
	return 0;
}

int lines_parse(const char *name, const char *text, line_handler handler, void *context,
		struct error *error)
{
	return split_lines(name, text, parse_line, &(struct reading){ handler, context }, error);
}

int lines_read(const char *path, line_handler handler, void *context, struct error *error)
{
	return lines_read_whole(path, parse_line, &(struct reading){ handler, context }, error);
}

int lines_read_whole(const char *path, line_handler handler, void *context, struct error *error)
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
		status = split_lines(path, text, handler, context, error);
	return status;
}
