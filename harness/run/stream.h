/* SPDX-License-Identifier: GPL-2.0 */
/*
 * How results and evidence leave a target. `perfproof agent` writes this to its standard output,
 * which a runner carries home by any means. After a greeting line come lines of JSON:
 *
 *   {"target": {...}}                      once
 *   {"begin": NAME, "timeout_s": N}        then, for each case:
 *   {"file": NAME, "size": N}              ...each file of its evidence, with N bytes after it
 *   {"result": {...}}                      ...and its result
 *   {"clock": true}                        with --host-clock: the host answers with a line of ns
 *   {"more": true}                         with --ask: it answers with a case, or an empty line
 *   {"warning": TEXT}                      about the run as a whole
 *   {"trouble": TEXT} or {"end": true}     last
 *
 * With --explore it runs programs in place of cases. The host answers each of these two lines with
 * a struct program, up to its last operation, and with an empty one at the end:
 *
 *   {"offer": N}                           once, with a struct offer of N bytes after it
 *   {"trial": N, "complaint": TEXT, "kernel_log": TEXT}    with the log of the last program
 *
 * The agent keeps evidence in $TMPDIR only until it is sent. It stops and cleans up when its
 * output is closed.
 */
#pragma once

#include "run/executor.h"
#include "run/session.h"

#define STREAM_GREETING "perfproof stream 1"

struct stream_link {
	int from_agent;
	int to_agent;		  /* or -1 */
	int64_t start_timeout_ns; /* until the greeting, which may follow other text */
	double slowdown; /* how much longer a case's timeout may take on our clock; 0 means 1 */
	/* For --ask: the agent's next case, or NULL. */
	const char *(*more)(void *context);
	void *context;
};

enum stream_end {
	STREAM_OPEN,
	STREAM_COMPLETE,
	STREAM_NO_START, /* it closed or timed out before the greeting */
	STREAM_LOST,	 /* it closed or fell silent */
	STREAM_FAILED,	 /* trouble that another try would not fix, or an interrupt */
};

/* The host's side of one stream. */
struct receiver {
	enum stream_end end;
	struct error why; /* for any end but STREAM_COMPLETE */
	char *running;	  /* the case that has begun and not ended, or NULL */

	struct session *session;
	struct stream_link link;
	bool is_greeted;
	int64_t patience_ns, heard_ns;
	json_t *awaited; /* a line whose bytes have not all come, or NULL */
	char *buffer;
	size_t start, stop;
	struct {
		char *path; /* or NULL, between files */
		int64_t left;
		int fd, cause;
	} file;
};

/* Adds "agent" and its flags, but not --perf, --intrusive, or the names of cases. */
void stream_agent_arguments(const struct options *options, struct strlist *argv);
void receiver_open(struct receiver *receiver, struct session *session,
		   const struct stream_link *link);
/* Feeds the session from those of the streams that are open, until one ends. Gives that one. */
struct receiver *receivers_run(struct receiver *receivers, size_t count);
/* Leaves it zeroed but for an end, so that it is not open. */
void receiver_close(struct receiver *receiver);

/* The agent's side: runs the cases here, and streams them to the descriptor. */
int stream_send(const struct options *options, const struct strlist *names, int fd, bool asks,
		struct error *error);
