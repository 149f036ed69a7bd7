// SPDX-License-Identifier: GPL-2.0
#include "reports/console_log.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"

#define DIGITS "0123456789"
#define ESCAPE '\033'
#define MICROSECOND_DIGITS 6

/* Without NULs, carriage returns and a terminal's control sequences. The caller frees it. */
static char *plain_text(const char *at, const char *end)
{
	char *text = xcalloc(end - at + 1, 1), *out = text;

	for (; at < end; at++) {
		if (*at == ESCAPE && at + 1 < end && at[1] == '[') {
			for (at += 2; at + 1 < end && *at < '@';)
				at++;
		} else if (*at && *at != '\r') {
			*out++ = *at;
		}
	}
	return text;
}

/* As printk writes it: "[   12.345678]". */
static bool is_timestamp(const char *at)
{
	size_t seconds;

	at += 1 + strspn(at + 1, " ");
	seconds = strspn(at, DIGITS);
	return seconds && at[seconds] == '.' &&
	       strspn(at + seconds + 1, DIGITS) == MICROSECOND_DIGITS &&
	       at[seconds + 1 + MICROSECOND_DIGITS] == ']';
}

/* Where a kernel message begins in the line, with any "<LEVEL>" before it; or NULL. */
static char *find_message(char *text)
{
	for (char *at = text; (at = strchr(at, '[')); at++) {
		bool has_level = at - text >= 3 && at[-3] == '<' &&
				 isdigit((unsigned char)at[-2]) && at[-1] == '>';

		if (is_timestamp(at))
			return has_level ? at - 3 : at;
	}
	return NULL;
}

/* minicom, conserver and grabserial can begin each line with a time of their own, in brackets. */
static char *skip_capture_time(char *text)
{
	/* The rest of a line may begin with an interval, or have a kernel message within brackets.
	 */
	size_t length = *text == '[' ? 1 + strcspn(text + 1, "[],") : 0;

	if (!length || text[length] != ']' || is_timestamp(text) || strcspn(text, DIGITS) > length)
		return text;
	return text + length + 1 + (text[length + 1] == ' ');
}

static void end_line(struct console_log *log, struct text *piece, struct console_line *line)
{
	line->text = text_take(piece);
	*APPEND(log->lines, log->count) = *line;
}

void console_log_parse(struct console_log *log, const char *bytes, size_t size,
		       bool (*is_new_line)(const char *piece, const char *text))
{
	struct console_line line = { 0 };
	AUTO_TEXT struct text piece = { 0 };
	size_t number = 1;

	*log = (struct console_log){ 0 };
	for (const char *at = bytes, *end; at < bytes + size; at = end + 1, number++) {
		AUTO_FREE char *whole = NULL;
		char *text, *message;

		end = memchr(at, '\n', bytes + size - at) ?: bytes + size;
		whole = plain_text(at, end);
		text = skip_capture_time(whole);
		message = find_message(text);
		if (message)
			*message = '\0';
		if (piece.length && is_new_line(piece.data, text))
			end_line(log, &piece, &line);
		if (!piece.length)
			line = (struct console_line){ .number = number };
		text_add(&piece, "%s", text);
		/* The last line of a log that was cut off may be only a part. */
		line.was_cut |= message || end == bytes + size;
		if (!message)
			end_line(log, &piece, &line);
	}
	if (piece.length)
		end_line(log, &piece, &line);
}

void console_log_free(struct console_log *log)
{
	for (size_t i = 0; i < log->count; i++)
		free(log->lines[i].text);
	free(log->lines);
	*log = (struct console_log){ 0 };
}
