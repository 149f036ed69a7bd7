/* SPDX-License-Identifier: GPL-2.0 */
/* Lists of strings. */
#pragma once

#include "base/text.h"

/* Zeroed is empty. It owns its items, and a NULL follows the last, so it serves as an argv. */
struct strlist {
	char **items;
	size_t count;
};

void strlist_add(struct strlist *list, const char *item);
void strlist_addf(struct strlist *list, const char *format, ...) PRINTF(2, 3);
/* Adds each argument up to a NULL. */
void strlist_add_all(struct strlist *list, ...) __attribute__((sentinel));
/* Adds each word of a text of our own, in which single spaces part them. */
void strlist_add_words(struct strlist *list, const char *format, ...) PRINTF(2, 3);
/* Adds the other list's items from this index on. */
void strlist_extend(struct strlist *list, const struct strlist *other, size_t from);
/* Takes out the first such item, and says whether there was one. */
bool strlist_remove(struct strlist *list, const char *item);
bool strlist_has(const struct strlist *list, const char *item);
/* Whether any item, as a glob, matches the name. */
bool strlist_matches(const struct strlist *globs, const char *name);
void strlist_sort(struct strlist *list);
void strlist_free(struct strlist *list);
#define AUTO_STRLIST AUTO(strlist_free)

/* The caller frees these. The second is one command line for a POSIX shell. */
char *strlist_join(const struct strlist *list, const char *separator);
char *strlist_shell_line(const struct strlist *list);
void text_add_shell_word(struct text *text, const char *word);
