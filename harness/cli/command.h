/* SPDX-License-Identifier: GPL-2.0 */
/* The commands of the program and their flags. Commands register here. */
#pragma once

#include "base/registry.h"

struct flag {
	const char *name;  /* without dashes; NULL ends a list */
	const char *value; /* what its value is called in the help, or NULL if it takes none */
	const char *help;
	char letter; /* or 0 */
};

struct given_flag {
	const char *name, *value;
};

struct arguments {
	struct strlist line; /* the whole command line */
	struct strlist operands;
	struct given_flag *flags;
	size_t flag_count;
};

struct command {
	const char *name;
	const char *operands; /* "FILE..." */
	size_t min_operands, max_operands;
	const char *summary;
	const struct flag *flags;
	const char *examples; /* one a line */
	/* Returns the exit code, or -1 with the error, which exits 99. */
	int (*run)(const struct arguments *arguments, struct error *error);
};

/* The help leaves out the second kind, which only the program itself and make call. */
extern struct registry commands, internal_commands;
#define COMMAND(id) REGISTERED(struct command, commands, id)
#define INTERNAL_COMMAND(id) REGISTERED(struct command, internal_commands, id)

/* Runs a whole command line, and gives its exit code. */
int command_main(int argc, char **argv);

bool flag_given(const struct arguments *arguments, const char *name);
/* The last value given, or NULL. */
const char *flag_value(const struct arguments *arguments, const char *name);
void flag_values(const struct arguments *arguments, const char *name, struct strlist *values);
/* A flag that takes one of two words. The first is its default. */
int flag_either(const struct arguments *arguments, const char *name, const char *first,
		const char *second, bool *is_second, struct error *error);
/* These leave the value alone when the flag was not given. */
int flag_time(const struct arguments *arguments, const char *name, int64_t *ns,
	      struct error *error);
int flag_share(const struct arguments *arguments, const char *name, double low, double high,
	       double *share, struct error *error);
int flag_integer(const struct arguments *arguments, const char *name, int64_t low, int64_t high,
		 int64_t *value, struct error *error);
