// SPDX-License-Identifier: GPL-2.0
#include "runners/ssh/connection.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "api/plan.h"
#include "api/results.h"
#include "base/files.h"
#include "base/places.h"
#include "base/process.h"
#include "base/ssh_address.h"
#include "base/units.h"
#include "runners/qemu/static_perf.h"

#define COMMAND_VARIABLE "PERFPROOF_SSH_COMMAND"
#define PROGRAM_LIMIT (256 << 20)
#define FAREWELL_NS (10 * NS_PER_S)
#define QUOTED_BYTES 600
/* The exit code of ssh when it has none from the board. */
#define SSH_FAILED 255

/*
 * Run as: sh -c THIS sh SIZE PERF_SIZE ARGUMENT... It is one line with no "!", for a csh login
 * shell's sake. head may read ahead, so any perf comes in the same file, as its last bytes.
 * A directory is named for its shell, so that one left by a crash is known, and removed next time.
 */
static const char remote_script[] =
	"size=$1; perf_size=$2; shift 2; here=; "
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
	"[ $perf_size = 0 ] || perf --version >/dev/null 2>&1 || { "
	"export " SENT_PERF_VARIABLE "=\"$here/perf\"; "
	"tail -c $perf_size \"$here/perfproof\" >\"$here/perf\" && chmod +x \"$here/perf\"; } || "
	"{ echo \"cannot copy the program perf to $place\" >&2; exit 99; }; "
	"TMPDIR=$here \"$here/perfproof\" \"$@\"";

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

/* A board that names its own perf needs none of ours. */
static char *read_perf(const struct options *options, size_t *size, struct error *error)
{
	AUTO_FREE char *path = NULL;

	if (!options->send_perf || options->perf)
		return xstrdup("");
	path = static_perf_get(options->send_perf, error);
	return path ? file_read(path, PROGRAM_LIMIT, size, error) : NULL;
}

int connection_open(struct connection *connection, const struct options *options,
		    const struct strlist *arguments, struct error *error)
{
	AUTO_FREE char *program = NULL, *perf = NULL, *command = NULL;
	AUTO_STRLIST struct strlist words = { 0 };
	size_t size, perf_size = 0;
	struct ssh_address address;

	if (ssh_address_parse(options->target, &address, error) ||
	    !(program = read_program(&size, error)) ||
	    !(perf = read_perf(options, &perf_size, error)))
		return -1;
	strlist_add_all(&words, "exec", "sh", "-c", remote_script, "sh", NULL);
	strlist_addf(&words, "%zu", size + perf_size);
	strlist_addf(&words, "%zu", perf_size);
	strlist_extend(&words, arguments, 0);
	command = strlist_shell_line(&words);
	if (connect_to(connection, &address, command, error))
		return -1;
	if (!send_program(connection->to, program, size, error) &&
	    !send_program(connection->to, perf, perf_size, error))
		return 0;
	connection_close(connection, false, error);
	return -1;
}

int connection_close(const struct connection *connection, bool has_started, struct error *error)
{
	AUTO_FREE char *messages = NULL;
	int status, code = -1;

	close_all((int[]){ connection->to, connection->from }, 2);
	if (!process_wait(connection->ssh, FAREWELL_NS, &status, &(struct error){ "" }) &&
	    WIFEXITED(status) && WEXITSTATUS(status) != SSH_FAILED)
		code = WEXITSTATUS(status);
	messages = last_messages(connection->messages);
	close(connection->messages);
	if (has_started)
		error_format(error, 0, "%s%s%s", error->text, *messages ? "; ssh said: " : "",
			     messages);
	else if (!interrupted())
		error_format(error, 0, "%s%s",
			     code < 0 ? BOARD_DOWN_LEAD : "cannot run on the board: ",
			     *messages ? messages : error->text);
	return code;
}
