// SPDX-License-Identifier: GPL-2.0
/* The host's side of a stream. It trusts no name or size in it, and waits on no single one. */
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
#include "run/exploration.h"
#include "run/stream.h"

/* The longest line; the description of 4,096 CPUs fits. */
#define BUFFER_BYTES (4 << 20)
/* How long the agent may be silent outside a case, and beyond a case's own timeout. */
#define SLACK_S 60
#define LONGEST_WAIT_S 1e9
#define POLL_MS 250

void stream_agent_arguments(const struct options *options, struct strlist *argv)
{
	strlist_add(argv, "agent");
	options_to_arguments(options, argv);
}

static void allow(struct receiver *receiver, double seconds)
{
	seconds = (MAX(seconds, 0) + SLACK_S) * MAX(receiver->link.slowdown, 1);
	receiver->patience_ns = (int64_t)(MIN(seconds, LONGEST_WAIT_S) * 1e9);
}

static void lose(struct receiver *receiver, const char *why)
{
	receiver->end = receiver->is_greeted ? STREAM_LOST : STREAM_NO_START;
	error_format(&receiver->why, 0, "%s", why);
}

/* Evidence that the disk cannot take is dropped, so that the result behind it still arrives. */
static void begin_file(struct receiver *receiver, const char *name, int64_t size)
{
	AUTO_FREE char *dir = xasprintf("%s/%s", receiver->session->results.dir, receiver->running);

	receiver->file.path = xasprintf("%s/%s", dir, name);
	receiver->file.left = MAX(size, 0);
	receiver->file.fd = -1;
	receiver->file.cause = 0;
	if (dir_make(dir, &receiver->why) ||
	    (receiver->file.fd =
		     open(receiver->file.path,
			  O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, 0666)) < 0)
		receiver->file.cause = errno ? errno : EIO;
}

static void end_file(struct receiver *receiver)
{
	fd_close(&receiver->file.fd);
	if (receiver->file.cause || receiver->file.left)
		unlink(receiver->file.path);
	if (receiver->file.cause)
		strlist_addf(&receiver->session->results.warnings,
			     "the evidence %s%s was not kept: %s", receiver->running,
			     strrchr(receiver->file.path, '/'), strerror(receiver->file.cause));
	free(receiver->file.path);
	receiver->file.path = NULL;
}

/* Says whether the file is whole. */
static bool take_file_bytes(struct receiver *receiver)
{
	size_t part = MIN((uint64_t)receiver->file.left, receiver->stop - receiver->start);

	if (!receiver->file.cause &&
	    write_all(receiver->file.fd, receiver->buffer + receiver->start, part))
		receiver->file.cause = errno;
	receiver->start += part;
	receiver->file.left -= (int64_t)part;
	if (!receiver->file.left)
		end_file(receiver);
	return !receiver->file.path;
}

static int take_begin(struct receiver *receiver, const char *name, double timeout_s)
{
	if (receiver->running)
		return fail(&receiver->why, "the target began '%.100s' out of turn", name);
	allow(receiver, timeout_s);
	if (session_begin(receiver->session, name, &receiver->why))
		return -1;
	receiver->running = xstrdup(name);
	return 0;
}

static int take_result(struct receiver *receiver, const json_t *stored)
{
	struct result result;

	allow(receiver, 0);
	if (result_from_json(stored, &result, &receiver->why))
		return -1;
	/* Evidence is where we put it, whatever the target says. */
	if (result.evidence) {
		free(result.evidence);
		result.evidence = xstrdup(result.name);
	}
	free(receiver->running);
	receiver->running = NULL;
	return session_result(receiver->session, &result, &receiver->why);
}

static int take_offer_or_trial(struct receiver *receiver, const char *bytes, size_t size)
{
	const json_t *entry = receiver->awaited;
	struct search *search = receiver->session->search;
	AUTO_FREE struct trial *trial = xcalloc(1, sizeof(*trial));
	struct offer offer;

	if (json_object_get(entry, "offer") && size == sizeof(offer))
		return search_join(search, receiver, memcpy(&offer, bytes, size), &receiver->why);
	memcpy(trial, bytes, size);
	if (trial->count > MAX_OPS || size != trial_size(trial))
		return fail(&receiver->why, "the target sent a log that is damaged");
	return search_take(search, receiver, trial, json_get_text(entry, "complaint", NULL),
			   json_get_text(entry, "kernel_log", NULL), &receiver->why);
}

/* Says whether they had all come. A link that is lost shows at the next read. */
static bool take_awaited_bytes(struct receiver *receiver)
{
	size_t size = json_integer_value(json_object_get(receiver->awaited, "offer")
						 ?: json_object_get(receiver->awaited, "trial"));
	struct program next;

	if (size <= sizeof(struct trial) && size > receiver->stop - receiver->start)
		return false;
	if (size > sizeof(struct trial)
		    ? fail(&receiver->why, "the target sent a log that is too long")
		    : take_offer_or_trial(receiver, receiver->buffer + receiver->start, size)) {
		receiver->end = STREAM_FAILED;
		return false;
	}
	receiver->start += size;
	json_decref(receiver->awaited);
	receiver->awaited = NULL;
	exploration_next(receiver->session, receiver, &next);
	write_all(receiver->link.to_agent, &next,
		  offsetof(struct program, ops) + next.count * sizeof(next.ops[0]));
	return true;
}

static int take_entry(struct receiver *receiver, json_t *entry)
{
	const struct stream_link *link = &receiver->link;
	json_t *target = json_object_get(entry, "target");
	const char *begun = json_get_text(entry, "begin", NULL);
	const char *file = json_get_text(entry, "file", NULL);
	const char *warning = json_get_text(entry, "warning", NULL);

	if (json_is_object(target))
		return session_target(receiver->session, target, &receiver->why);
	if (begun)
		return take_begin(receiver, begun,
				  json_number_value(json_object_get(entry, "timeout_s")));
	if (json_object_get(entry, "result"))
		return take_result(receiver, json_object_get(entry, "result"));
	if (warning)
		return session_warn(receiver->session, warning, &receiver->why);
	if (file && receiver->running && name_is_plain(file))
		begin_file(receiver, file, json_integer_value(json_object_get(entry, "size")));
	else if (receiver->session->search &&
		 (json_object_get(entry, "offer") || json_object_get(entry, "trial")))
		receiver->awaited = json_incref(entry);
	else if (json_object_get(entry, "clock"))
		dprintf(link->to_agent, "%" PRId64 "\n", outside_host_ns());
	else if (json_object_get(entry, "more") && link->more)
		dprintf(link->to_agent, "%s\n", link->more(link->context) ?: "");
	else if (json_object_get(entry, "end"))
		receiver->end = STREAM_COMPLETE;
	else
		return fail(&receiver->why, "%s",
			    json_get_text(entry, "trouble", "the target sent something unknown"));
	return 0;
}

/* Says whether there was a whole line. */
static bool take_line(struct receiver *receiver)
{
	char *line = receiver->buffer + receiver->start;
	char *end = memchr(line, '\n', receiver->stop - receiver->start);
	AUTO_JSON json_t *entry = NULL;

	if (!end)
		return false;
	*end = '\0';
	receiver->start += end + 1 - line;
	if (!receiver->is_greeted) {
		receiver->is_greeted = !strcmp(line, STREAM_GREETING);
		if (receiver->is_greeted)
			allow(receiver, 0);
		return true;
	}
	entry = json_loads(line, 0, NULL);
	/* A link that dies may garble its last line. */
	if (!entry)
		lose(receiver, "the target sent a line that is not JSON");
	else if (take_entry(receiver, entry))
		receiver->end = STREAM_FAILED;
	return true;
}

static void take_bytes(struct receiver *receiver)
{
	ssize_t got = TEMP_FAILURE_RETRY(read(receiver->link.from_agent,
					      receiver->buffer + receiver->stop,
					      BUFFER_BYTES - receiver->stop));

	if (got <= 0) {
		lose(receiver, "the target stopped, or the link to it was lost");
		return;
	}
	receiver->stop += got;
	while (!receiver->end && (receiver->file.path ? take_file_bytes(receiver)
				  : receiver->awaited ? take_awaited_bytes(receiver)
						      : take_line(receiver)))
		;
	receiver->stop -= receiver->start;
	memmove(receiver->buffer, receiver->buffer + receiver->start, receiver->stop);
	receiver->start = 0;
	if (receiver->stop == BUFFER_BYTES)
		lose(receiver,
		     show_text("the target sent a line of more than %d bytes", BUFFER_BYTES).text);
	/* Other text before the greeting wins no time. */
	if (receiver->is_greeted)
		receiver->heard_ns = monotonic_ns();
}

static void attend(struct receiver *receiver, bool is_readable)
{
	if (interrupted()) {
		receiver->end = STREAM_FAILED;
		error_format(&receiver->why, 0, "interrupted");
	} else if (is_readable) {
		take_bytes(receiver);
	}
	if (receiver->end || monotonic_ns() - receiver->heard_ns <= receiver->patience_ns)
		return;
	lose(receiver, is_readable ? "the target sent other text, but perfproof did not start"
				   : show_text("the target was silent for %s",
					       show_ns(receiver->patience_ns).text)
					     .text);
}

void receiver_open(struct receiver *receiver, struct session *session,
		   const struct stream_link *link)
{
	*receiver = (struct receiver){ .session = session,
				       .link = *link,
				       .patience_ns = link->start_timeout_ns,
				       .heard_ns = monotonic_ns(),
				       .buffer = xcalloc(BUFFER_BYTES, 1) };
}

struct receiver *receivers_run(struct receiver *receivers, size_t count)
{
	AUTO_FREE struct pollfd *links = xcalloc(count, sizeof(*links));

	for (;;) {
		for (size_t i = 0; i < count; i++)
			links[i] = (struct pollfd){ receivers[i].end ? -1
								     : receivers[i].link.from_agent,
						    POLLIN, 0 };
		poll(links, count, POLL_MS);
		for (size_t i = 0; i < count; i++) {
			if (links[i].fd < 0)
				continue;
			attend(&receivers[i], links[i].revents);
			if (receivers[i].end)
				return &receivers[i];
		}
	}
}

void receiver_close(struct receiver *receiver)
{
	if (receiver->file.path)
		end_file(receiver);
	json_decref(receiver->awaited);
	free(receiver->buffer);
	free(receiver->running);
	*receiver = (struct receiver){ .end = STREAM_COMPLETE };
}
