/* SPDX-License-Identifier: GPL-2.0 */
/* Running the scripts of runners/qemu/scripts, which fetch and build the parts of a guest. */
#pragma once

#include "base/strlist.h"

/* The caller frees it. */
char *script_path(const char *name);
/* Runs one in a directory, and shows the action as progress. An error quotes what went wrong. */
int script_run(const char *name, const struct strlist *arguments, const char *dir,
	       const char *action, struct error *error);
/* Some lines of a log, cleaned: from the line that the landmark points into, or else the last. */
char *log_excerpt(const char *log, const char *landmark, size_t max_lines);
