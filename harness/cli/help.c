// SPDX-License-Identifier: GPL-2.0
#include "cli/help.h"

#include <string.h>

void help_overview(FILE *out)
{
	fputs("perfproof checks that Linux perf tells the truth about time and counts on arm64.\n\n"
	      "usage: perfproof COMMAND [FLAG...] [OPERAND...]\n\n",
	      out);
	for_each_registered(struct command, command, &commands)
		fprintf(out, "  %-9s %s\n", command->name, command->summary);
	fputs("\nexamples:\n"
	      "  perfproof run\n"
	      "  perfproof run 'spe-*' --fault spe-skew=50000\n"
	      "  perfproof analyze perf.data\n\n"
	      "exit codes: 0 passed, 1 a check failed, 4 nothing could be checked,\n"
	      "            99 the work could not be done\n\n"
	      "`perfproof COMMAND --help` lists a command's flags; --version prints the version.\n",
	      out);
}

void help_command(const struct command *command, FILE *out)
{
	fprintf(out, "usage: perfproof %s [FLAG...] %s\n", command->name,
		command->operands ? command->operands : "");
	if (command->summary)
		fprintf(out, "\n%s\n", command->summary);
	if (command->flags)
		fputs("\nflags:\n", out);
	for (const struct flag *flag = command->flags; flag && flag->name; flag++) {
		AUTO_TEXT struct text usage = { 0 };

		if (flag->letter)
			text_add(&usage, "-%c, ", flag->letter);
		text_add(&usage, "--%s %s", flag->name, flag->value ? flag->value : "");
		fprintf(out, "  %-22s %s\n", usage.data, flag->help);
	}
	if (command->examples)
		fputs("\nexamples:\n", out);
	for (const char *line = command->examples; line && *line;) {
		int length = (int)strcspn(line, "\n");

		fprintf(out, "  %.*s\n", length, line);
		line += length + (line[length] == '\n');
	}
}
