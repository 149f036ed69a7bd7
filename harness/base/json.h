/* SPDX-License-Identifier: GPL-2.0 */
/* Text and files to and from Jansson's JSON. */
#pragma once

#include <jansson.h>

#include "base/escape.h"
#include "base/strlist.h"

#define AUTO_JSON AUTO(json_decrefp)

/* A JSON string of the cleaned text. */
json_t *json_text(const char *raw);
/* An integer, or a real where it is too large for one. */
void json_set_count(json_t *object, const char *key, uint64_t count);
/* A member that is a string, or the fallback. */
const char *json_get_text(const json_t *object, const char *key, const char *fallback);
json_t *strlist_to_json(const struct strlist *list);
/* Adds those items of the array that are strings. */
void strlist_add_json(struct strlist *list, const json_t *array);
/*
 * The document and a newline, in Jansson's JSON_COMPACT or JSON_INDENT() style; NULL if it cannot
 * be encoded. The caller frees it.
 */
char *json_encode(const json_t *document, size_t style);
/* Writes that to a file, atomically. */
int json_save(const json_t *document, size_t style, const char *dir, const char *name,
	      struct error *error);
