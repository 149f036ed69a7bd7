// SPDX-License-Identifier: GPL-2.0
#include "cli/command.h"

#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/progress.h"
#include "base/units.h"
#include "cli/help.h"

/* getopt's value for the flag at index i that has no letter. */
#define FIRST_LONG 0x100

struct registry commands = { .kind = "command" }, internal_commands;

const char *flag_value(const struct arguments *arguments, const char *name)
{
	for (size_t i = arguments->flag_count; i--;)
		if (!strcmp(arguments->flags[i].name, name))
			return arguments->flags[i].value;
	return NULL;
}

bool flag_given(const struct arguments *arguments, const char *name)
{
	return flag_value(arguments, name);
}

void flag_values(const struct arguments *arguments, const char *name, struct strlist *values)
{
	for (size_t i = 0; i < arguments->flag_count; i++)
		if (!strcmp(arguments->flags[i].name, name))
			strlist_add(values, arguments->flags[i].value);
}

int flag_either(const struct arguments *arguments, const char *name, const char *first,
		const char *second, bool *is_second, struct error *error)
{
	const char *value = flag_value(arguments, name) ?: first;

	*is_second = !strcmp(value, second);
	if (!*is_second && strcmp(value, first))
		return fail(error, "--%s: '%s' is neither %s nor %s", name, value, first, second);
	return 0;
}

int flag_time(const struct arguments *arguments, const char *name, int64_t *ns, struct error *error)
{
	const char *text = flag_value(arguments, name);

	if (text && parse_time(text, ns, error))
		return fail(error, "--%s: %s", name, error->text);
	return 0;
}

int flag_share(const struct arguments *arguments, const char *name, double low, double high,
	       double *share, struct error *error)
{
	const char *text = flag_value(arguments, name);

	if (text && parse_share(text, low, high, share, error))
		return fail(error, "--%s: %s", name, error->text);
	return 0;
}

int flag_integer(const struct arguments *arguments, const char *name, int64_t low, int64_t high,
		 int64_t *value, struct error *error)
{
	const char *text = flag_value(arguments, name);

	if (text && parse_integer(text, low, high, value, error))
		return fail(error, "--%s: %s", name, error->text);
	return 0;
}

static int unknown_flag(const struct command *command, const char *word, struct error *error)
{
	AUTO_FREE char *name = xasprintf("%.*s", (int)strcspn(word, "="), word);
	AUTO_STRLIST struct strlist names = { 0 };

	for (const struct flag *flag = command->flags; flag && flag->name; flag++)
		strlist_addf(&names, "--%s", flag->name);
	if (strlist_has(&names, name))
		error_format(error, 0, "%s takes no value", name);
	else
		error_unknown(error, "flag", name, &names);
	return fail(error, "%s\nSee `perfproof %s --help`.", error->text, command->name);
}

/* getopt would take an abbreviation, which a flag added later could make ambiguous. */
static bool spelled_out(const char *word, const struct flag *flag)
{
	return !starts_with(word, "--") || strcspn(word + 2, "=") == strlen(flag->name);
}

static const struct flag *flag_for(const struct command *command, int key)
{
	if (key >= FIRST_LONG)
		return &command->flags[key - FIRST_LONG];
	for (const struct flag *flag = command->flags; flag && flag->name; flag++)
		if (flag->letter == key)
			return flag;
	return NULL;
}

/* Returns 1 if the help was asked for. */
static int take_flags(const struct command *command, int argc, char **argv, const char *letters,
		      const struct option *longs, struct arguments *arguments, struct error *error)
{
	const char *word = argv[1];
	int key;

	for (optind = 0; (key = getopt_long(argc, argv, letters, longs, NULL)) != -1;
	     word = argv[optind]) {
		const struct flag *flag = flag_for(command, key);

		if (key == 'h')
			return 1;
		if (key == ':' || (flag && flag->value && !*optarg))
			return fail(error, "%s needs a value", word);
		if (key == 1)
			strlist_add(&arguments->operands, optarg);
		else if (!flag || !spelled_out(word, flag))
			return unknown_flag(command, word, error);
		else
			*APPEND(arguments->flags, arguments->flag_count) =
				(struct given_flag){ flag->name, flag->value ? optarg : "" };
	}
	while (optind < argc)
		strlist_add(&arguments->operands, argv[optind++]);
	return 0;
}

static int parse(const struct command *command, int argc, char **argv, struct arguments *arguments,
		 struct error *error)
{
	AUTO_TEXT struct text letters = { 0 };
	struct option *longs = NULL;
	size_t used = 0;
	int status;

	text_add(&letters, "-:h");
	for (const struct flag *flag = command->flags; flag && flag->name; flag++) {
		*APPEND(longs, used) = (struct option){ flag->name, !!flag->value, NULL,
							FIRST_LONG + (int)(flag - command->flags) };
		if (flag->letter)
			text_add(&letters, "%c%s", flag->letter, flag->value ? ":" : "");
	}
	*APPEND(longs, used) = (struct option){ "help", no_argument, NULL, 'h' };
	*APPEND(longs, used) = (struct option){ 0 };
	status = take_flags(command, argc, argv, letters.data, longs, arguments, error);
	free(longs);
	if (!status && (arguments->operands.count < command->min_operands ||
			arguments->operands.count > command->max_operands))
		return fail(error, "usage: perfproof %s [FLAG...] %s", command->name,
			    command->operands ? command->operands : "");
	return status;
}

static int dispatch(int argc, char **argv, struct arguments *arguments, struct error *error)
{
	const struct command *command;
	bool help;
	int status;

	if (argc < 2) {
		help_overview(stderr);
		return EXIT_BROKEN;
	}
	if (!strcmp(argv[1], "--version")) {
		puts("perfproof " PERFPROOF_VERSION);
		return 0;
	}
	help = !strcmp(argv[1], "help") || !strcmp(argv[1], "--help") || !strcmp(argv[1], "-h");
	if (help && argc == 2) {
		help_overview(stdout);
		return 0;
	}
	command = registry_find(&internal_commands, argv[1 + help], NULL)
			  ?: registry_find(&commands, argv[1 + help], error);
	if (!command)
		return -1;
	status = help ? 1 : parse(command, argc - 1, argv + 1, arguments, error);
	verbosity = flag_given(arguments, "verbose") - flag_given(arguments, "quiet");
	if (status > 0)
		help_command(command, stdout);
	return status ? MIN(status, 0) : command->run(arguments, error);
}

int command_main(int argc, char **argv)
{
	struct arguments arguments = { 0 };
	struct error error = { "" };
	int code;

	strlist_add(&arguments.line, "perfproof");
	for (int i = 1; i < argc; i++)
		strlist_add(&arguments.line, argv[i]);
	code = dispatch(argc, argv, &arguments, &error);
	if (code >= 0 && (fflush(stdout) || ferror(stdout)))
		code = fail_errno(&error, "cannot write to standard output");
	if (code < 0)
		progress("perfproof: %s", error.text);
	strlist_free(&arguments.line);
	strlist_free(&arguments.operands);
	free(arguments.flags);
	return code < 0 ? EXIT_BROKEN : code;
}
