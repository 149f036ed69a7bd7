/* SPDX-License-Identifier: GPL-2.0 */
/* What an event's attr, and the rest of its recording, say about how it counts. */
#pragma once

#include "check/period/account.h"
#include "perfdata/recording.h"

/* As account_new() takes them. */
unsigned int period_rules(const struct recording *recording, const struct recorded_event *event,
			  enum source source);
/* Whether each thread counts on its own copy of the event with this id. */
bool is_inherited(const struct recording *recording, const struct recorded_event *event,
		  uint64_t id);
/* Whether the switch records in its rings show for how long it counted. */
bool counts_while_switched_in(const struct recording *recording, const struct recorded_event *event,
			      enum source source);
bool counts_for_other_tasks(const struct recording *recording, const struct recorded_event *event);
