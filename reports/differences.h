/* SPDX-License-Identifier: GPL-2.0 */
/* What changed on a target between two runs. */
#pragma once

#include "base/json.h"

/* A member of the target's description that differs. */
struct difference {
	const char *key;
	char *old, *new; /* a string as it is, and any other value as JSON */
	char *old_words, *new_words;
};

struct differences {
	struct difference *items;
	size_t count;
};

/* Only the members that are compared. The caller releases it. */
json_t *target_setup(const json_t *target);
void differences_find(struct differences *found, const json_t *old, const json_t *new);
void differences_free(struct differences *found);
