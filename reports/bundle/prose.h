/* Plain text as mailing lists want it: 72 columns, with ASCII for our own symbols. */
#pragma once

#include "base/text.h"

#define MAIL_COLUMNS 72

/* A copy on one line, with "us" for µs and so on. The caller frees it. */
char *prose_plain(const char *raw);
/* Wraps after the lead, such as "  - ", with later lines indented as far. */
void prose_wrap(struct text *out, const char *lead, const char *format, ...) PRINTF(3, 4);
/* The same with no lead, and an empty line before it unless it follows a heading. */
void prose_paragraph(struct text *out, const char *format, ...) PRINTF(2, 3);
void prose_heading(struct text *out, const char *heading);
/* Indented shell commands, one a line. A long one is continued so that it can still be pasted. */
void prose_commands(struct text *out, const char *commands);
