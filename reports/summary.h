/* SPDX-License-Identifier: GPL-2.0 */
/* What an analyzed recording holds, told before any verdict on it. */
#pragma once

#include "api/results.h"

/* Zeroed is empty. A label may come more than once. Each text is one clean line. */
struct summary {
	struct strlist labels, texts;
};

/* From an entry of "recordings". What an earlier release did not store is left out. */
void summary_of(const json_t *recording, struct summary *summary);
void summary_free(struct summary *summary);
/* Adds "label: text" for every recording. */
void summary_lines(const struct results *results, struct strlist *lines);
/* The same without paths, hosts and command lines. */
void public_summary_lines(const struct results *results, struct strlist *lines);
