/* `perfproof manual`: the man page, made from the commands' own descriptions for `make install`. */
#include <stdio.h>
#include <string.h>

#include "cli/command.h"

struct entry {
	const char *term, *meaning;
};

static const struct entry exit_codes[] = {
	{ "0", "Something was checked, and nothing failed that was not expected to." },
	{ "1", "A check failed." },
	{ "4", "Nothing could be checked." },
	{ "99",
	  "The work could not be done: bad usage, unreadable input, a guest that did not boot, or a case that ended in an error." },
	{ "125", "With --bisect, in place of 4 and 99: git bisect skips the commit." },
	{ 0 },
};

static const struct entry variables[] = {
	{ "PERFPROOF_CACHE",
	  "Where the guest's kernels, programs and models are kept. By default .cache in a checkout; once installed, $XDG_CACHE_HOME/perfproof or ~/.cache/perfproof. It is safe to delete, and to share between runs." },
	{ "PERFPROOF_MIRROR", "The Debian mirror that the guest is fetched from." },
	{ "CROSS_COMPILE",
	  "The prefix of the compiler for models, kernel trees and their perf. By default aarch64-linux-gnu-." },
	{ 0 },
};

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
		struct text term = { 0 };

		if (flag->letter)
			text_add(&term, "-%c, ", flag->letter);
		text_add(&term, "--%s", flag->name);
		put_term(term.data, flag->value, flag->help);
		text_free(&term);
	}
	if (command->examples) {
		puts(".PP\n.EX");
		put_text(command->examples);
		puts("\n.EE");
	}
}

static void put_section(const char *title, const struct entry *entries)
{
	printf(".SH \"%s\"\n", title);
	for (; entries->term; entries++)
		put_term(entries->term, NULL, entries->meaning);
}

static int run(const struct arguments *arguments, struct error *error)
{
	(void)arguments;
	(void)error;
	puts(".TH PERFPROOF 1 \"\" \"perfproof " PERFPROOF_VERSION "\"\n.nh\n.ad l\n"
	     ".SH NAME\n"
	     "perfproof \\- check that Linux perf tells the truth about time and counts on arm64\n"
	     ".SH SYNOPSIS\n"
	     "\\fBperfproof\\fR \\fICOMMAND\\fR [\\fIFLAG\\fR...] [\\fIOPERAND\\fR...]\n.br\n"
	     "\\fBperfproof\\fR \\fB\\-\\-help\\fR | \\fB\\-\\-version\\fR\n"
	     ".SH DESCRIPTION\n"
	     "perfproof judges SPE and CoreSight timestamps, the time fields of perf's mmap page,\n"
	     "and sampling periods against read(), and names the likely cause of a failure.\n"
	     "It runs on an arm64 machine, over ssh, or in QEMU. There the kernel's own drivers\n"
	     "run on models of SPE and CoreSight, so a pass speaks for the kernel and perf, and\n"
	     "says nothing about silicon.\n"
	     ".SH COMMANDS");
	for (size_t i = 0; i < command_count(); i++)
		if (command_at(i)->summary)
			put_command(command_at(i));
	put_section("EXIT STATUS", exit_codes);
	put_section("ENVIRONMENT", variables);
	puts(".SH \"SEE ALSO\"\n\\fBperf\\fR(1), \\fBperf_event_open\\fR(2), \\fBgit\\-bisect\\fR(1),\n"
	     "and the README files in share/doc/perfproof");
	return 0;
}

COMMAND(manual) = {
	.name = "manual",
	.run = run,
};
