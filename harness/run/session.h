/* SPDX-License-Identifier: GPL-2.0 */
/* A run as its owner sees it: which cases are left, and each result journalled as it comes. */
#pragma once

#include "api/results.h"
#include "live/needs.h"
#include "run/options.h"
#include "run/require.h"

struct session {
	const struct options *options;
	struct results results;
	struct strlist cases;	/* every one selected, in order */
	struct strlist running; /* those that have begun and not ended */
	int journal;
	struct expectations *expectations;
	struct search *search; /* of `perfproof explore`, or NULL */

	/* If set, this hears of each result once it is journalled. */
	void (*announce)(const void *context, const struct results *results);
	const void *announce_context;

	/* A runner sets these before it starts. */
	struct target_offer offer;
	json_t *target_extra; /* members that it adds to the target's own description */
};

/* Selects the cases, claims the directory and, to resume, reads the journal. */
int session_open(struct session *session, const struct options *options,
		 const struct strlist *command, struct error *error);
/* Adds the selected cases that have no result yet. */
void session_pending(const struct session *session, struct strlist *names);

/* Each is on disk when it returns. */
int session_target(struct session *session, json_t *target, struct error *error);
int session_begin(struct session *session, const char *name, struct error *error);
/* Applies --require and the expectations. Takes over what the result holds. */
int session_result(struct session *session, struct result *result, struct error *error);
/* Ends a running case as an error. The log may be NULL. */
int session_abandon(struct session *session, const char *name, const char *reason,
		    const char *kernel_log, struct error *error);
/* Takes a running case back, so that it is pending again. */
int session_withdraw(struct session *session, const char *name, struct error *error);
/* Something that the user should know of the run as a whole. */
int session_warn(struct session *session, const char *warning, struct error *error);

/*
 * Puts the results in the order of the cases, gives every case that never ran an error that cites
 * the trouble (NULL if there was none), and saves results.json.
 */
int session_finish(struct session *session, const char *trouble, struct error *error);
void session_close(struct session *session);
