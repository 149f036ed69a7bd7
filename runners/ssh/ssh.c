// SPDX-License-Identifier: GPL-2.0
/* --target ssh:HOST. */
#include <errno.h>
#include <poll.h>
#include <unistd.h>

#include "base/process.h"
#include "base/ssh_address.h"
#include "base/units.h"
#include "explore/search.h"
#include "run/runner.h"
#include "run/stream.h"
#include "runners/qemu/static_perf.h"
#include "runners/ssh/connection.h"

#define ANSWER_LIMIT (1 << 20)

static void add_machine_flags(const struct options *options, struct strlist *words)
{
	if (options->perf)
		strlist_addf(words, "--perf=%s", options->perf);
	if (options->intrusive)
		strlist_add(words, "--intrusive");
}

static int converse(struct session *session, const struct connection *connection,
		    struct error *error)
{
	struct stream_link link = { connection->from, connection->to,
				    .start_timeout_ns = PATIENCE_NS };
	AUTO(receiver_close) struct receiver receiver;
	struct error ignored = { "" };
	enum stream_end end;

	receiver_open(&receiver, session, &link);
	end = receivers_run(&receiver, 1)->end;
	error_format(error, 0, "%s%s", end == STREAM_LOST ? "lost the board: " : "",
		     receiver.why.text);
	connection_close(connection, end != STREAM_NO_START,
			 end == STREAM_NO_START || end == STREAM_LOST ? error : &ignored);
	if (end == STREAM_LOST && receiver.running)
		session_abandon(session, receiver.running, error->text, NULL, &ignored);
	if (end == STREAM_LOST && session->search && search_awaits(session->search, &receiver))
		search_lose(session->search, &receiver, error->text, false, NULL, &ignored);
	return end == STREAM_COMPLETE ? 0 : -1;
}

static int check(const struct options *options, struct error *error)
{
	if (options->send_perf && static_perf_check(options->send_perf, error))
		return fail(error, "--send-perf %s", error->text);
	return ssh_address_parse(options->target, &(struct ssh_address){ 0 }, error);
}

static int run(struct session *session, struct error *error)
{
	AUTO_STRLIST struct strlist words = { 0 };
	struct connection connection;

	stream_agent_arguments(session->options, &words);
	strlist_add(&words, "--host-clock");
	add_machine_flags(session->options, &words);
	session_pending(session, &words);
	return connection_open(&connection, session->options, &words, error)
		       ?: converse(session, &connection, error);
}

/* Up to the end of the output. It leaves in the error why it stopped. */
static void read_answer(int fd, struct text *answer, struct error *error)
{
	int64_t deadline_ns = monotonic_ns() + PATIENCE_NS;
	char block[4096];
	ssize_t got = 1;

	while (got > 0 && answer->length < ANSWER_LIMIT && !interrupted() &&
	       monotonic_ns() < deadline_ns)
		if (poll(&(struct pollfd){ .fd = fd, .events = POLLIN }, 1, 1000) > 0 &&
		    (got = TEMP_FAILURE_RETRY(read(fd, block, sizeof(block)))) > 0)
			text_add(answer, "%.*s", (int)got, block);
	if (interrupted())
		error_format(error, 0, "interrupted");
	else if (got > 0)
		error_format(error, 0, "no whole answer in %s", show_ns(PATIENCE_NS).text);
	else
		error_format(error, 0, "the connection closed");
}

static int doctor(const struct options *options, struct error *error)
{
	AUTO_STRLIST struct strlist words = { 0 };
	AUTO_TEXT struct text answer = { 0 };
	AUTO_FREE char *clean = NULL;
	struct connection connection;
	int code;

	strlist_add(&words, "doctor");
	add_machine_flags(options, &words);
	if (options->cpus)
		strlist_addf(&words, "--cpus=%s", options->cpus);
	if (connection_open(&connection, options, &words, error))
		return -1;
	read_answer(connection.from, &answer, error);
	code = connection_close(&connection, false, error);
	if (code != EXIT_PASSED && code != EXIT_NOTHING_CHECKED)
		return -1;
	clean = text_clean(text_get(&answer), false);
	fputs(clean, stdout);
	return code;
}

RUNNER(ssh) = { .name = "ssh", .check = check, .run = run, .doctor = doctor };
