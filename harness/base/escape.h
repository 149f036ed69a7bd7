/* SPDX-License-Identifier: GPL-2.0 */
/* Makes text from a recording or a user safe to store and to show. */
#pragma once

#include <stdio.h>

#include "base/text.h"

/*
 * A copy that is valid UTF-8 with no control character but newline and tab: any other byte reads
 * \xNN. With one_line, newlines and tabs read \n and \t. The caller frees it.
 */
char *text_clean(const char *raw, bool one_line);
/* Turns each \xNN of such a copy back into its byte. */
char *text_restore(const char *clean);
/* A clean copy of a text, on one line. It leaves the text empty. */
char *text_take_clean(struct text *text);
/* The same on one line, with ASCII for our own symbols: "us" for "µs", and so on. */
char *text_ascii(const char *raw);
/* Writes it so that it stays text in an element or a quoted attribute of XML or HTML. */
void xml_put_text(FILE *out, const char *raw, bool one_line);
