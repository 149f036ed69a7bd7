/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Steps through JSON text and builds nothing, for a reader that wants a few members of very many
 * files. It checks the nesting and little else, so whatever it passes over may be malformed.
 */
#pragma once

#include "base/json.h"

struct json_scan {
	const char *at; /* in a text that ends in a NUL */
	bool failed;	/* from then on, every call finds nothing */
};

/* The bytes of a string between its quotes, with any escapes as they are. */
struct json_span {
	const char *text;
	size_t length;
};

/* Goes into an object or an array, by its opening character. */
void json_scan_enter(struct json_scan *scan, char opening);
/* Each is false once it has left that object or array. Otherwise take or skip the next value. */
bool json_scan_member(struct json_scan *scan, struct json_span *key);
bool json_scan_item(struct json_scan *scan);

void json_scan_skip(struct json_scan *scan);
struct json_span json_scan_string(struct json_scan *scan);
double json_scan_number(struct json_scan *scan);
bool json_scan_is_true(struct json_scan *scan);
/* The value as Jansson reads it, for the caller to release; or NULL. */
json_t *json_scan_value(struct json_scan *scan);

static inline bool json_span_is(struct json_span span, const char *text)
{
	return span.length == __builtin_strlen(text) &&
	       !__builtin_memcmp(span.text, text, span.length);
}
