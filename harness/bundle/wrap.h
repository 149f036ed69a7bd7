/* SPDX-License-Identifier: GPL-2.0 */
/* The paragraphs, headings and commands of a mail. */
#pragma once

#include "reports/layout.h"

/* Wraps after the lead, such as "  - ", with later lines indented as far. */
void wrap_after(FILE *out, const char *lead, const char *format, ...) PRINTF(3, 4);
/* The same with no lead, after an empty line. */
void wrap_paragraph(FILE *out, const char *format, ...) PRINTF(2, 3);
void wrap_heading(FILE *out, const char *heading);
/* Indented shell commands, one a line. A long one is continued so that it can still be pasted. */
void wrap_commands(FILE *out, const char *commands);
