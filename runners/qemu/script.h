/* Running the scripts of runners/qemu/scripts, which fetch and build the parts of a guest. */
#pragma once

#include "base/text.h"

/* The caller frees it. */
char *script_path(const char *name);
/* Runs one in a folder, and shows the action as progress. An error quotes what went wrong. */
int script_run(const char *name, const struct strlist *arguments, const char *folder,
	       const char *action, struct error *error);
/* The last lines of a log, cleaned, from its first line that holds the landmark (or NULL). */
char *log_excerpt(const char *log, const char *landmark, size_t max_lines);
