/* SPDX-License-Identifier: GPL-2.0 */
/* Growing strings. */
#pragma once

#include <stdarg.h>
#include <stdio.h>

#include "base/base.h"

/* Zeroed is empty. */
struct text {
	char *data;
	size_t length;
};

void text_add(struct text *text, const char *format, ...) PRINTF(2, 3);
void text_add_list(struct text *text, const char *format, va_list args) PRINTF(2, 0);
/* A stream that fills an empty text, which is whole once the caller has closed the stream. */
FILE *text_open(struct text *text) ALLOCATES;
const char *text_get(const struct text *text);
/* Hands the string to the caller and leaves the text empty. */
char *text_take(struct text *text);
void text_free(struct text *text);
#define AUTO_TEXT AUTO(text_free)

/* NULL counts as empty. */
bool same_text(const char *a, const char *b);
bool starts_with(const char *string, const char *prefix);
/* Cuts white space off both ends, in place. */
char *text_trim(char *string);
