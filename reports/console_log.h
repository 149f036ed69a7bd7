/* SPDX-License-Identifier: GPL-2.0 */
/* A captured serial console, as the lines that programs wrote to it. */
#pragma once

#include "base/base.h"

struct console_line {
	char *text;
	size_t number; /* of the file's line on which it begins */
	bool was_cut;  /* a kernel message was taken out of it */
};

struct console_log {
	struct console_line *lines;
	size_t count;
};

/*
 * Takes out kernel messages that have a timestamp, also from the middle of a line, and what
 * terminals and capture programs add. The test says whether a text is a whole line, and not the
 * rest of the piece before a message.
 */
void console_log_parse(struct console_log *log, const char *bytes, size_t size,
		       bool (*is_new_line)(const char *piece, const char *text));
void console_log_free(struct console_log *log);
