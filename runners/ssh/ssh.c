// SPDX-License-Identifier: GPL-2.0
/*
 * --target ssh:HOST. One connection carries the static program out and the stream back, so a board
 * needs no scp, sftp or tar, and the program's directory lives exactly as long as its remote shell.
 */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/files.h"
#include "base/places.h"
#include "base/process.h"
#include "base/ssh_address.h"
#include "base/units.h"
#include "explore/search.h"
#include "run/runner.h"
#include "run/stream.h"

#define COMMAND_VARIABLE "PERFPROOF_SSH_COMMAND"
#define PROGRAM_LIMIT (256 << 20)
/* For the login, for each stall of the copy, and for the program's greeting. */
#define PATIENCE_NS (120 * NS_PER_S)
#define FAREWELL_NS (10 * NS_PER_S)
#define QUOTED_BYTES 600

/*
 * Run as: sh -c THIS sh SIZE ARGUMENT... It is one line with no "!", for a csh login shell's sake.
 * A directory is named for its shell, so that one left by a crash is known, and removed next time.
 */
static const char remote_script[] =
	"size=$1; shift; here=; "
	"trap \"exit 99\" HUP INT TERM PIPE; trap \"rm -rf \\\"\\$here\\\"\" EXIT; "
	"for place in \"$TMPDIR\" /tmp /var/tmp \"$HOME\"; do "
	"[ -d \"$place\" ] || continue; "
	"for old in \"$place\"/perfproof-ssh.*.*; do "
	"pid=${old%.*}; pid=${pid##*.}; "
	"[ -O \"$old\" ] || continue; "
	"grep -qs perfproof-ssh \"/proc/$pid/cmdline\" || rm -rf \"$old\"; "
	"done; "
	"here=$(mktemp -d \"$place/perfproof-ssh.$$.XXXXXX\" 2>/dev/null) || continue; "
	/* The place may be mounted noexec. */
	"touch \"$here/x\" && chmod +x \"$here/x\" && \"$here/x\" 2>/dev/null && break; "
	"rm -rf \"$here\"; here=; "
	"done; "
	"[ -n \"$here\" ] || { echo \"no directory for a program in TMPDIR, /tmp, /var/tmp or HOME\" "
	">&2; exit 99; }; "
	"head -c \"$size\" >\"$here/perfproof\" && "
	"[ $(wc -c <\"$here/perfproof\") -eq \"$size\" ] && chmod +x \"$here/perfproof\" || "
	"{ echo \"cannot copy the program to $place\" >&2; exit 99; }; "
	"\"$here/perfproof\" --version >/dev/null 2>&1 || "
	"{ echo \"the arm64 program does not run on this $(uname -m) machine\" >&2; exit 99; }; "
	"TMPDIR=$here \"$here/perfproof\" \"$@\"";

struct connection {
	pid_t ssh;
	int to, from;
	int messages; /* ssh's standard error, and the board's */
};

static char *remote_command(const struct session *session, size_t program_size)
{
	const struct options *options = session->options;
	AUTO_STRLIST struct strlist words = { 0 };

	strlist_add_all(&words, "exec", "sh", "-c", remote_script, "sh", NULL);
	strlist_addf(&words, "%zu", program_size);
	stream_agent_arguments(session->options, &words);
	strlist_add(&words, "--host-clock");
	if (options->perf)
		strlist_addf(&words, "--perf=%s", options->perf);
	if (options->intrusive)
		strlist_add(&words, "--intrusive");
	session_pending(session, &words);
	return strlist_shell_line(&words);
}

static void ssh_arguments(const struct ssh_address *address, const char *command,
			  struct strlist *argv)
{
	const char *own = getenv(COMMAND_VARIABLE);

	if (own && *own) {
		strlist_add_all(argv, "sh", "-c", NULL);
		/* With no shell in between, ssh dies when we do. */
		strlist_addf(argv, "exec env %s \"$@\"", own);
	}
	/* Nobody is there to answer a prompt, and a board that panics does not hang up. */
	strlist_add_all(argv, "ssh", "-T", "-o", "BatchMode=yes", "-o", "ServerAliveInterval=20",
			NULL);
	if (address->port) {
		strlist_add(argv, "-p");
		strlist_addf(argv, "%d", (int)address->port);
	}
	strlist_add_all(argv, "--", address->destination, command, NULL);
}

static void close_all(int *fds, size_t count)
{
	for (size_t i = 0; i < count; i++)
		fd_close(&fds[i]);
}

static int connect_to(struct connection *connection, const struct ssh_address *address,
		      const char *command, struct error *error)
{
	int messages = memfd_create("ssh", MFD_CLOEXEC), in[2] = { -1, -1 }, out[2] = { -1, -1 };
	AUTO_STRLIST struct strlist argv = { 0 };
	pid_t ssh;

	ssh_arguments(address, command, &argv);
	if (messages < 0 || pipe2(in, O_CLOEXEC) || pipe2(out, O_CLOEXEC))
		ssh = fail_errno(error, "cannot start ssh");
	else
		ssh = process_start(&argv, (struct child_io){ in[0], out[1], messages }, error);
	close_all((int[]){ in[0], out[1] }, 2);
	*connection = (struct connection){ ssh, in[1], out[0], messages };
	if (ssh > 0)
		return 0;
	close_all((int[]){ in[1], out[0], messages }, 3);
	return -1;
}

static int send_program(int fd, const char *program, size_t size, struct error *error)
{
	int64_t deadline_ns = monotonic_ns() + PATIENCE_NS;

	fcntl(fd, F_SETFL, O_NONBLOCK);
	while (size) {
		ssize_t sent = write(fd, program, size);

		if (sent > 0) {
			program += sent;
			size -= sent;
			deadline_ns = monotonic_ns() + PATIENCE_NS;
		} else if (errno != EAGAIN && errno != EINTR) {
			return fail(error, "the connection closed");
		} else if (interrupted()) {
			return fail(error, "interrupted");
		} else if (monotonic_ns() > deadline_ns) {
			return fail(error, "no answer for %s", show_ns(PATIENCE_NS).text);
		} else {
			poll(&(struct pollfd){ .fd = fd, .events = POLLOUT }, 1, 1000);
		}
	}
	fcntl(fd, F_SETFL, 0);
	return 0;
}

/* The last lines, joined into one. */
static char *last_messages(int fd)
{
	off_t start = MAX(lseek(fd, 0, SEEK_END) - QUOTED_BYTES, 0);
	char tail[QUOTED_BYTES + 1] = "", *rest = tail, *line;
	AUTO_TEXT struct text joined = { 0 };

	if (pread(fd, tail, QUOTED_BYTES, start) > 0 && start && strchr(tail, '\n'))
		strsep(&rest, "\n");
	while ((line = strsep(&rest, "\r\n")))
		if (*text_trim(line))
			text_add(&joined, "%s%s", joined.length ? "; " : "", line);
	return text_clean(text_get(&joined), true);
}

/* Lets the board tidy up, then gives ssh's last words, for the caller to free. */
static char *hang_up(const struct connection *connection)
{
	struct error ignored;
	char *messages;

	close_all((int[]){ connection->to, connection->from }, 2);
	process_wait(connection->ssh, FAREWELL_NS, &(int){ 0 }, &ignored);
	messages = last_messages(connection->messages);
	close(connection->messages);
	return messages;
}

static int converse(struct session *session, const struct connection *connection,
		    const char *program, size_t size, struct error *error)
{
	struct stream_link link = { connection->from, connection->to,
				    .start_timeout_ns = PATIENCE_NS };
	AUTO(receiver_close) struct receiver receiver;
	enum stream_end end = STREAM_NO_START;
	struct error ignored;
	AUTO_FREE char *messages = NULL;

	receiver_open(&receiver, session, &link);
	if (!send_program(connection->to, program, size, error)) {
		end = receivers_run(&receiver, 1)->end;
		*error = receiver.why;
	}
	messages = hang_up(connection);
	if (end == STREAM_NO_START)
		error_format(error, 0, "cannot start on the board: %s",
			     *messages ? messages : error->text);
	else if (end == STREAM_LOST)
		error_format(error, 0, "lost the board: %s%s%s", error->text,
			     *messages ? "; ssh said: " : "", messages);
	if (end == STREAM_LOST && receiver.running)
		session_abandon(session, receiver.running, error->text, NULL, &ignored);
	if (end == STREAM_LOST && session->search && search_awaits(session->search, &receiver))
		search_lose(session->search, &receiver, error->text, false, NULL, &ignored);
	return end == STREAM_COMPLETE ? 0 : -1;
}

static char *read_program(size_t *size, struct error *error)
{
	char *path = place_data("build/arm64/perfproof");
	char *program;

#ifdef __aarch64__
	/* The static program, copied to a machine by itself, can pass itself on. */
	if (!file_exists(path) && !getauxval(AT_BASE)) {
		free(path);
		path = process_self();
	}
#endif
	program = file_read(path, PROGRAM_LIMIT, size, error);
	if (!program)
		error_format(error, 0, "%s; `make arm64` builds it", error->text);
	free(path);
	return program;
}

static int check(const struct options *options, struct error *error)
{
	return ssh_address_parse(options->target, &(struct ssh_address){ 0 }, error);
}

static int run(struct session *session, struct error *error)
{
	struct connection connection;
	struct ssh_address address;
	AUTO_FREE char *program = NULL, *command = NULL;
	int status = -1;
	size_t size;

	if (ssh_address_parse(session->options->target, &address, error))
		return -1;
	program = read_program(&size, error);
	if (!program)
		return -1;
	command = remote_command(session, size);
	if (!connect_to(&connection, &address, command, error))
		status = converse(session, &connection, program, size, error);
	return status;
}

RUNNER(ssh) = { .name = "ssh", .check = check, .run = run };
