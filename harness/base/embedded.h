/* SPDX-License-Identifier: GPL-2.0 */
/* Text files built into the program, so that it works alone on a board. base.mk lists them. */
#pragma once

#include "base/lines.h"

/* By its path in a checkout; NULL if there is none. */
const char *embedded_file(const char *path_format, ...) PRINTF(1, 2);
/* Adds the name of each directory in the parent that holds a file of that name. */
void embedded_dirs(const char *parent, const char *file, struct strlist *names);
/* Reads such a file as lines_parse() does. A mistake in it is ours, and ends the program. */
void embedded_parse(const char *parent, const char *dir, const char *file, line_handler handler,
		    void *context);
