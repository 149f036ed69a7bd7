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
 *   {"trouble": TEXT} or {"end": true}     last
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
};

enum stream_end {
	STREAM_COMPLETE,
	STREAM_NO_START, /* it closed or timed out before the greeting */
	STREAM_LOST,	 /* it closed or fell silent; session->running names the case, if any */
	STREAM_FAILED,	 /* trouble that another try would not fix, or an interrupt */
};

/* Feeds the session from the stream. The error says why any end but the first came about. */
enum stream_end stream_receive(struct session *session, const struct stream_link *link,
			       struct error *error);
/* The agent's side: runs the cases here, and streams them to the descriptor. */
int stream_send(const struct options *options, const struct strlist *names, int fd,
		struct error *error);
