// SPDX-License-Identifier: GPL-2.0
/* `perfproof manual`: the man page, made from the commands' own descriptions for `make install`. */
#include <stdio.h>
#include <string.h>

#include "api/diagnosis.h"
#include "base/embedded.h"
#include "cli/command.h"

/* Text as roff, which would else take a leading dot for a request and a hyphen for a dash. */
static void put_text(const char *text)
{
	for (const char *at = text; *at; at++) {
		if ((at == text || at[-1] == '\n') && strchr(".'", *at))
			fputs("\\&", stdout);
		if (starts_with(at, "µ")) {
			fputs("\\(mc", stdout);
			at += strlen("µ") - 1;
		} else if (*at == '-' || *at == '\\' || *at == '\'') {
			fputs(*at == '-' ? "\\-" : *at == '\\' ? "\\e" : "\\(aq", stdout);
		} else {
			putchar(*at);
		}
	}
}

/* The term is bold, and what follows it is in italics. */
static void put_term(const char *term, const char *value, const char *meaning)
{
	fputs(".TP\n\\fB", stdout);
	put_text(term);
	fputs(value ? "\\fR \\fI" : "", stdout);
	put_text(value ? value : "");
	puts("\\fR");
	put_text(meaning);
	putchar('\n');
}

static void put_command(const struct command *command)
{
	printf(".SS \"perfproof %s [FLAG...] %s\"\n", command->name,
	       command->operands ? command->operands : "");
	put_text(command->summary);
	putchar('\n');
	for (const struct flag *flag = command->flags; flag && flag->name; flag++) {
		AUTO_TEXT struct text term = { 0 };

		if (flag->letter)
			text_add(&term, "-%c, ", flag->letter);
		text_add(&term, "--%s", flag->name);
		put_term(term.data, flag->value, flag->help);
	}
	if (command->examples) {
		puts(".PP\n.EX");
		put_text(command->examples);
		puts("\n.EE");
	}
}

static int run(const struct arguments *arguments, struct error *error)
{
	AUTO_FREE char *page = xstrdup(embedded_file("harness/manual/perfproof.1.in"));

	(void)arguments, (void)error;
	puts(".TH PERFPROOF 1 \"\" \"perfproof " PERFPROOF_VERSION "\"");
	for (char *rest = text_trim(page), *line; (line = strsep(&rest, "\n"));) {
		if (!strcmp(line, "@COMMANDS@")) {
			for_each_registered(struct command, command, &commands)
				put_command(command);
		} else if (!strcmp(line, "@DIAGNOSES@")) {
			for (enum diagnosis each = 0; each < DIAGNOSIS_COUNT; each++)
				put_term(diagnosis_name(each), NULL,
					 diagnosis_meaning(diagnosis_name(each)));
		} else {
			puts(line);
		}
	}
	return 0;
}

INTERNAL_COMMAND(manual) = {
	.name = "manual",
	.run = run,
};
