/* SPDX-License-Identifier: GPL-2.0 */
/* Suggestions for a mistyped word. */
#pragma once

#include "base/strlist.h"

/* The choice that it most likely meant, or NULL if none is close. */
const char *text_closest(const char *word, const struct strlist *choices);
/* "unknown KIND 'word'", with the closest choice, or else with all of them if they are few. */
void error_unknown(struct error *error, const char *kind, const char *word,
		   const struct strlist *choices);
