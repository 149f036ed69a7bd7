// SPDX-License-Identifier: GPL-2.0
#include "base/suggest.h"

#include <ctype.h>
#include <string.h>

static size_t edit_distance(const char *a, const char *b)
{
	size_t width = strlen(b);
	AUTO_FREE size_t *row = xcalloc(width + 1, sizeof(*row));
	size_t distance;

	for (size_t j = 0; j <= width; j++)
		row[j] = j;
	for (; *a; a++) {
		size_t diagonal = row[0]++;

		for (size_t j = 1; j <= width; j++) {
			size_t swap = diagonal + (tolower((unsigned char)*a) !=
						  tolower((unsigned char)b[j - 1]));

			diagonal = row[j];
			row[j] = MIN(swap, MIN(row[j], row[j - 1]) + 1);
		}
	}
	distance = row[width];
	return distance;
}

const char *text_closest(const char *word, const struct strlist *choices)
{
	size_t limit = strlen(word) / 3 + 2;
	const char *best = NULL;

	for (size_t i = 0; i < choices->count; i++) {
		size_t distance = edit_distance(word, choices->items[i]);

		if (distance < limit) {
			limit = distance;
			best = choices->items[i];
		}
	}
	return best;
}

void error_unknown(struct error *error, const char *kind, const char *word,
		   const struct strlist *choices)
{
	const char *closest = text_closest(word, choices);
	AUTO_FREE char *all = strlist_join(choices, ", ");

	if (closest)
		error_format(error, 0, "unknown %s '%.200s'; did you mean '%s'?", kind, word,
			     closest);
	else if (choices->count && choices->count <= 12)
		error_format(error, 0, "unknown %s '%.200s'; choose from %s", kind, word, all);
	else
		error_format(error, 0, "unknown %s '%.200s'", kind, word);
}
