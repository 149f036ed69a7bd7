/* SPDX-License-Identifier: GPL-2.0 */
/* The owner's side of `perfproof explore`: a session whose results are a search's findings. */
#pragma once

#include "explore/search.h"
#include "run/session.h"

/* Gives the session a search, which runners then serve in place of its cases. */
void exploration_begin(struct session *session);
/* The worker's next program, which is empty when it is done. */
void exploration_next(struct session *session, const void *worker, struct program *next);
/* If any program ran, gives SEARCH_CASE its result. */
int exploration_end(struct session *session, struct error *error);
