/* SPDX-License-Identifier: GPL-2.0 */
/* Which results of a run have one cause, and which known defects may be that cause. */
#pragma once

#include "api/defect.h"
#include "api/results.h"

/*
 * For each result, the place of its lead: the one that stands for all with its status and its
 * cause, which may be itself. Failures share a cause if they show the same error, and others if
 * they have the same reason. Only the chosen take part, or with NULL all. The caller frees the
 * array.
 */
size_t *causes_find(const struct results *results, const bool *chosen);
/* "a, b" for the other results that this one leads, or "". The caller frees it. */
char *cause_others(const struct results *results, const size_t *leads, size_t index);
/* Adds a sentence for each erratum or fix that has the failure's signature and is not ruled out. */
void possible_causes(const struct results *results, const struct result *result,
		     struct strlist *lines);
