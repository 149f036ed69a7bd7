/* SPDX-License-Identifier: GPL-2.0 */
/*
 * journal.jsonl: a line of JSON for each step of a run, on disk before the next step starts.
 *
 *   {"journal": 1, "run": {...}, "cases": [...]}    first
 *   {"target": {...}}   {"begin": NAME}   {"result": {...}}   {"warning": TEXT}
 *
 * With several guests, more than one case may have begun at a time. {"withdraw": NAME} takes a
 * "begin" back, so that the case counts as not yet run.
 */
#pragma once

#include "api/results.h"

#define DIED_REASON "the run was cut off during this case"

struct journal_state {
	struct strlist cases;
	struct strlist running; /* begun with no result */
	size_t whole_bytes;	/* what follows was torn by a crash */
};

/* Opens it for appending after that many bytes. Returns the descriptor. */
int journal_open(const char *dir, size_t keep_bytes, struct error *error);
/* Takes over the entry. If it cannot be written whole, the journal is left as it was. */
int journal_append(int fd, json_t *entry, struct error *error);
int journal_start(int fd, const json_t *run, const struct strlist *cases, struct error *error);
/* Replays it into initialised results. An empty or absent journal has no whole bytes. */
int journal_read(const char *dir, struct results *results, struct journal_state *state,
		 struct error *error);
/* Gives an error to each case with no result. They are not journalled, so --resume runs them. */
void add_unrun(struct results *results, const struct strlist *cases, const struct strlist *running,
	       const char *trouble);
/* Reads a result directory; one whose run was killed is read from its journal. */
int run_load(struct results *results, const char *path, struct error *error);
