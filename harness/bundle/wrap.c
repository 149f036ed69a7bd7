// SPDX-License-Identifier: GPL-2.0
#include "bundle/wrap.h"

#include <string.h>

#include "base/units.h"

#define INDENT "  "
#define CONTINUED "      "

static void wrap_with(FILE *out, const char *lead, const char *later, const char *format, ...)
	PRINTF(4, 5);
static void wrap_with(FILE *out, const char *lead, const char *later, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	layout_wrap(out, &mail_page, COLOUR_PLAIN, lead, later, format, args);
	va_end(args);
}

void wrap_after(FILE *out, const char *lead, const char *format, ...)
{
	int indent = (int)MIN(strlen(lead), mail_page.width / 2);
	va_list args;

	va_start(args, format);
	layout_wrap(out, &mail_page, COLOUR_PLAIN, show_text("%.*s", indent, lead).text,
		    show_text("%*s", indent, "").text, format, args);
	va_end(args);
}

void wrap_paragraph(FILE *out, const char *format, ...)
{
	va_list args;

	fputc('\n', out);
	va_start(args, format);
	layout_wrap(out, &mail_page, COLOUR_PLAIN, "", "", format, args);
	va_end(args);
}

void wrap_heading(FILE *out, const char *heading)
{
	fprintf(out, "\n%s\n", heading);
	for (size_t i = strlen(heading); i--;)
		fprintf(out, "-");
	fprintf(out, "\n");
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

static void add_command(FILE *out, const char *command)
{
	const char *indent = INDENT;
	size_t length;

	while (strlen(indent) + strlen(command) > mail_page.width &&
	       (length =
			command_break(command, mail_page.width - strlen(indent) - strlen(" \\")))) {
		fprintf(out, "%s%.*s \\\n", indent, (int)length, command);
		command += length + 1;
		indent = CONTINUED;
	}
	fprintf(out, "%s%s\n", indent, command);
}

void wrap_commands(FILE *out, const char *commands)
{
	AUTO_FREE char *copy = text_clean(commands, false);
	char *rest = copy, *line;

	fprintf(out, "\n");
	while ((line = strsep(&rest, "\n"))) {
		if (*line == '#')
			wrap_with(out, INDENT "# ", INDENT "# ", "%s", line + 1);
		else if (*line)
			add_command(out, line);
	}
}
