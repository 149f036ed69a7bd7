/* Growing strings, lists of strings, and making outside text safe to store and show. */
#pragma once

#include <jansson.h>

#include "base/base.h"

/* Zeroed is empty. */
struct text {
	char *data;
	size_t length;
};

void text_add(struct text *text, const char *format, ...) PRINTF(2, 3);
/* Adds a word quoted for a POSIX shell. */
void text_add_shell_word(struct text *text, const char *word);
const char *text_get(const struct text *text);
/* Hands the string to the caller and leaves the text empty. */
char *text_take(struct text *text);
void text_free(struct text *text);

/* Zeroed is empty. It owns its items, and a NULL follows the last, so it serves as an argv. */
struct strlist {
	char **items;
	size_t count;
};

void strlist_add(struct strlist *list, const char *item);
void strlist_addf(struct strlist *list, const char *format, ...) PRINTF(2, 3);
/* Adds each argument up to a NULL. */
void strlist_add_all(struct strlist *list, ...) __attribute__((sentinel));
bool strlist_has(const struct strlist *list, const char *item);
/* Whether any item, as a glob, matches the name. */
bool strlist_matches(const struct strlist *globs, const char *name);
void strlist_sort(struct strlist *list);
void strlist_free(struct strlist *list);
/* The items as one shell command line. The caller frees it. */
char *strlist_shell_line(const struct strlist *list);
json_t *strlist_to_json(const struct strlist *list);

/*
 * A copy that is valid UTF-8 with no control character but newline and tab: any other byte reads
 * \xNN. With one_line, newlines and tabs read \n and \t. The caller frees it.
 */
char *text_clean(const char *raw, bool one_line);
/* A JSON string of the cleaned text. */
json_t *json_text(const char *raw);
/*
 * The document and a newline, in Jansson's JSON_COMPACT or JSON_INDENT() style; NULL if it cannot
 * be encoded. The caller frees it.
 */
char *json_encode(const json_t *document, size_t style);
/* A member that is a string, or the fallback. */
const char *json_get_text(const json_t *object, const char *key, const char *fallback);

bool starts_with(const char *string, const char *prefix);
/* Cuts white space off both ends, in place. */
char *text_trim(char *string);
/* The choice that a mistyped word most likely meant, or NULL if none is close. */
const char *text_closest(const char *word, const struct strlist *choices);
/* "unknown KIND 'word'", with the closest choice, or else with all of them if they are few. */
void error_unknown(struct error *error, const char *kind, const char *word,
		   const struct strlist *choices);
/* The caller frees it. */
char *strlist_join(const struct strlist *list, const char *separator);
