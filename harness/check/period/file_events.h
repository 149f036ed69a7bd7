/* SPDX-License-Identifier: GPL-2.0 */
/* What the two period checks share: which events have an account, and one verdict for several. */
#pragma once

#include <search.h>
#include <stdlib.h>

#include "check/check.h"
#include "check/period/account.h"

/* Memory is bounded by following no more events, and no more instances of them, than these. */
#define PERIOD_EVENTS 64
#define PERIOD_INSTANCES 16384

/* False for an event that does not sample, or whose periods follow rules that we do not know. */
bool period_source(const struct recording *recording, const struct recorded_event *event,
		   enum source *source);
/* The tree's node that equals the key, or a new copy of the key; NULL beyond PERIOD_INSTANCES. */
void *period_find_or_add(void **tree, size_t *count, const void *key, size_t size,
			 comparison_fn_t compare);
/* Says that so many records lie past those limits: as the reason, if there is no verdict yet. */
void period_say_unfollowed(uint64_t count, const char *records, struct result *result);
/* The value of this id, or else the leader's; NULL if there is none. */
const struct read_value *own_value(const struct sample *sample);
/* Keeps the weightier of two events' verdicts in the result, and adds a note on the other. Frees
 * one. */
void period_merge(struct result *result, struct strlist *others, struct result *one);
