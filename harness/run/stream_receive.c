// SPDX-License-Identifier: GPL-2.0
/* The host's side of a stream. It trusts no name or size in it. */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/files.h"
#include "base/process.h"
#include "base/units.h"
#include "live/outside.h"
#include "run/stream.h"

/* The longest line; the description of 4,096 CPUs fits. */
#define BUFFER_BYTES (4 << 20)
/* How long the agent may be silent outside a case, and beyond a case's own timeout. */
#define SLACK_S 60
#define LONGEST_WAIT_S 1e9

struct receiver {
	struct session *session;
	const struct stream_link *link;
	int64_t patience_ns;
	enum stream_end end; /* if the step that fails is the last */
	char *buffer;
	size_t start, stop;
};

static void allow(struct receiver *receiver, double seconds)
{
	seconds = (MAX(seconds, 0) + SLACK_S) * MAX(receiver->link->slowdown, 1);
	receiver->patience_ns = (int64_t)(MIN(seconds, LONGEST_WAIT_S) * 1e9);
}

static int fill(struct receiver *receiver, struct error *error)
{
	struct pollfd link = { receiver->link->from_agent, POLLIN, 0 };
	int64_t deadline_ns = monotonic_ns() + receiver->patience_ns;
	ssize_t got;

	receiver->stop -= receiver->start;
	memmove(receiver->buffer, receiver->buffer + receiver->start, receiver->stop);
	receiver->start = 0;
	if (receiver->stop == BUFFER_BYTES)
		return fail(error, "the target sent a line of more than %d bytes", BUFFER_BYTES);
	while (!interrupted() && poll(&link, 1, 250) <= 0)
		if (monotonic_ns() > deadline_ns)
			return fail(error, "the target was silent for %s",
				    show_ns(receiver->patience_ns).text);
	if (interrupted()) {
		receiver->end = STREAM_FAILED;
		return fail(error, "interrupted");
	}
	got = TEMP_FAILURE_RETRY(
		read(link.fd, receiver->buffer + receiver->stop, BUFFER_BYTES - receiver->stop));
	if (got <= 0)
		return fail(error, "the target stopped, or the link to it was lost");
	receiver->stop += got;
	return 0;
}

static char *next_line(struct receiver *receiver, struct error *error)
{
	for (;;) {
		char *line = receiver->buffer + receiver->start;
		char *end = memchr(line, '\n', receiver->stop - receiver->start);

		if (end) {
			*end = '\0';
			receiver->start += end + 1 - line;
			return line;
		}
		if (fill(receiver, error))
			return NULL;
	}
}

/* Evidence that the disk cannot take is dropped, so that the result behind it still arrives. */
static int receive_file(struct receiver *receiver, const char *name, int64_t size,
			struct error *error)
{
	struct session *session = receiver->session;
	AUTO_FREE char *dir = xasprintf("%s/%s", session->results.dir, session->running);
	AUTO_FREE char *path = xasprintf("%s/%s", dir, name);
	int fd = -1, status = 0, cause = 0;

	if (dir_make(dir, error) ||
	    (fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, 0666)) < 0)
		cause = errno ? errno : EIO;
	while (size > 0 && !status) {
		size_t part = MIN((uint64_t)size, receiver->stop - receiver->start);

		if (!cause && write_all(fd, receiver->buffer + receiver->start, part))
			cause = errno;
		receiver->start += part;
		size -= (int64_t)part;
		if (size)
			status = fill(receiver, error);
	}
	fd_close(&fd);
	if (cause || status)
		unlink(path);
	if (cause)
		strlist_addf(&session->results.warnings, "the evidence %s/%s was not kept: %s",
			     session->running, name, strerror(cause));
	return status;
}

static int receive_result(struct receiver *receiver, const json_t *stored, struct error *error)
{
	struct result result;

	allow(receiver, 0);
	if (result_from_json(stored, &result, error))
		return -1;
	/* Evidence is where we put it, whatever the target says. */
	if (result.evidence) {
		free(result.evidence);
		result.evidence = xstrdup(result.name);
	}
	return session_result(receiver->session, &result, error);
}

/* Returns 1 at the stream's end. */
static int receive_entry(struct receiver *receiver, const json_t *entry, struct error *error)
{
	json_t *target = json_object_get(entry, "target");
	const char *begun = json_get_text(entry, "begin", NULL);
	const char *file = json_get_text(entry, "file", NULL);

	if (file && receiver->session->running && name_is_plain(file))
		return receive_file(receiver, file,
				    json_integer_value(json_object_get(entry, "size")), error);
	if (json_object_get(entry, "clock")) {
		dprintf(receiver->link->to_agent, "%" PRId64 "\n", outside_host_ns());
		return 0;
	}
	/* A link that dies may garble its last line. */
	if (!entry)
		return fail(error, "the target sent a line that is not JSON");
	receiver->end = STREAM_FAILED;
	if (json_is_object(target))
		return session_target(receiver->session, target, error);
	if (begun) {
		allow(receiver, json_number_value(json_object_get(entry, "timeout_s")));
		return session_begin(receiver->session, begun, error);
	}
	if (json_object_get(entry, "result"))
		return receive_result(receiver, json_object_get(entry, "result"), error);
	if (json_object_get(entry, "end"))
		return 1;
	return fail(error, "%s",
		    json_get_text(entry, "trouble", "the target sent something unknown"));
}

static int await_greeting(struct receiver *receiver, struct error *error)
{
	int64_t deadline_ns = monotonic_ns() + receiver->patience_ns;
	const char *line;

	while ((line = next_line(receiver, error))) {
		if (!strcmp(line, STREAM_GREETING))
			return 0;
		if (monotonic_ns() > deadline_ns)
			return fail(error,
				    "the target sent other text, but perfproof did not start");
	}
	return -1;
}

enum stream_end stream_receive(struct session *session, const struct stream_link *link,
			       struct error *error)
{
	struct receiver receiver = {
		.session = session,
		.link = link,
		.patience_ns = link->start_timeout_ns,
		.end = STREAM_NO_START,
		.buffer = xcalloc(BUFFER_BYTES, 1),
	};
	int status = await_greeting(&receiver, error);

	allow(&receiver, 0);
	while (!status) {
		const char *line;
		AUTO_JSON json_t *entry = NULL;

		receiver.end = STREAM_LOST;
		line = next_line(&receiver, error);
		if (!line)
			break;
		entry = json_loads(line, 0, NULL);
		status = receive_entry(&receiver, entry, error);
	}
	free(receiver.buffer);
	return status > 0 ? STREAM_COMPLETE : receiver.end;
}
