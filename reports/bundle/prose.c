#include "reports/bundle/prose.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define INDENT "  "
#define CONTINUED "      "

char *prose_plain(const char *raw)
{
	static const char *const symbols[][2] = { { "µ", "u" }, { "±", "+/-" }, { "×", "x" },
						  { "–", "-" }, { "≤", "<=" },	{ "≥", ">=" } };
	char *clean = text_clean(raw ? raw : "", true);
	struct text plain = { 0 };

	for (const char *at = clean; *at;) {
		size_t i = 0;

		while (i < ARRAY_SIZE(symbols) && !starts_with(at, symbols[i][0]))
			i++;
		if (i < ARRAY_SIZE(symbols))
			text_add(&plain, "%s", symbols[i][1]);
		else
			text_add(&plain, "%c", *at);
		at += i < ARRAY_SIZE(symbols) ? strlen(symbols[i][0]) : 1;
	}
	free(clean);
	return text_take(&plain);
}

/* Up to the last space, or else comma, that fits. A longer word is split, but never inside a
 * character. */
static size_t fitting(const char *text, size_t room)
{
	size_t length = strnlen(text, room + 1);
	const char *space = memrchr(text, ' ', length);
	const char *comma = memrchr(text, ',', length - !!length);

	if (length <= room)
		return length;
	if (space && space > text)
		return space - text;
	if (comma)
		return comma + 1 - text;
	while (room > 1 && (text[room] & 0xc0) == 0x80)
		room--;
	return room;
}

static void wrap(struct text *out, const char *lead, const char *later, const char *raw)
{
	size_t indent = MIN(strlen(lead), MAIL_COLUMNS / 2);
	char *plain = prose_plain(raw);
	const char *at = text_trim(plain);

	do {
		size_t length = fitting(at, MAIL_COLUMNS - indent), shown = length;

		while (shown && at[shown - 1] == ' ')
			shown--;
		text_add(out, "%-*.*s%.*s\n", (int)indent, (int)indent, at == plain ? lead : later,
			 (int)shown, at);
		at += length + strspn(at + length, " ");
	} while (*at);
	free(plain);
}

static void wrap_list(struct text *out, const char *lead, const char *format, va_list args)
	PRINTF(3, 0);
static void wrap_list(struct text *out, const char *lead, const char *format, va_list args)
{
	char *raw;

	if (vasprintf(&raw, format, args) < 0)
		return;
	wrap(out, lead, "", raw);
	free(raw);
}

void prose_wrap(struct text *out, const char *lead, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	wrap_list(out, lead, format, args);
	va_end(args);
}

void prose_paragraph(struct text *out, const char *format, ...)
{
	va_list args;

	if (out->length < 3 || strcmp(out->data + out->length - 3, "--\n"))
		text_add(out, "\n");
	va_start(args, format);
	wrap_list(out, "", format, args);
	va_end(args);
}

void prose_heading(struct text *out, const char *heading)
{
	text_add(out, "\n%s\n", heading);
	for (size_t i = strlen(heading); i--;)
		text_add(out, "-");
	text_add(out, "\n");
}

/* The last space that fits and at which a shell would take a backslash and a newline; or 0. */
static size_t command_break(const char *command, size_t room)
{
	size_t best = 0;
	char quote = 0;

	for (size_t i = 0; command[i] && (i <= room || !best); i++) {
		if (command[i] == '\\' && quote != '\'' && command[i + 1])
			i++;
		else if (quote ? command[i] == quote : command[i] == '\'' || command[i] == '"')
			quote = quote ? 0 : command[i];
		else if (!quote && command[i] == '#' && i && command[i - 1] == ' ')
			break;
		else if (!quote && command[i] == ' ')
			best = i;
	}
	return best;
}

static void add_command(struct text *out, const char *command)
{
	const char *indent = INDENT;
	size_t length;

	while (strlen(indent) + strlen(command) > MAIL_COLUMNS &&
	       (length = command_break(command, MAIL_COLUMNS - strlen(indent) - strlen(" \\")))) {
		text_add(out, "%s%.*s \\\n", indent, (int)length, command);
		command += length + 1;
		indent = CONTINUED;
	}
	text_add(out, "%s%s\n", indent, command);
}

void prose_commands(struct text *out, const char *commands)
{
	char *copy = text_clean(commands, false), *rest = copy, *line;

	text_add(out, "\n");
	while ((line = strsep(&rest, "\n"))) {
		if (*line == '#')
			wrap(out, INDENT "# ", INDENT "# ", line + 1);
		else if (*line)
			add_command(out, line);
	}
	free(copy);
}
