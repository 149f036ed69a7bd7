/* SPDX-License-Identifier: GPL-2.0 */
/* The boards of a lab, from --target flags and from the file that README.md describes. */
#pragma once

#include "cli/command.h"

/* Each has a process and a pipe, and the usual limit of open files is 1,024. */
#define MOST_BOARDS 1000

struct listed_board {
	char *name; /* of its directory, and in reports */
	char *target;
	struct strlist flags; /* for its own `perfproof run`, each as --NAME or --NAME=VALUE */
	struct strlist globs; /* in place of those on the command line, if there are any */
	bool is_retired;
};

struct board_list {
	struct listed_board *boards;
	size_t count;
};

int board_list_add(struct board_list *list, const char *target, struct error *error);
/* The settings that a line may have are the flags of run that apply to one board. */
int board_list_read(struct board_list *list, const char *path, const struct flag *run_flags,
		    struct error *error);
/* Adds each --target, and the boards of each --boards. */
int board_list_from_flags(struct board_list *list, const struct arguments *arguments,
			  struct error *error);
void board_list_free(struct board_list *list);
/* Adds the flags of the command line that apply to each board. */
void board_add_shared_flags(const struct arguments *arguments, struct strlist *argv);
