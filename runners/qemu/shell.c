// SPDX-License-Identifier: GPL-2.0
#include "runners/qemu/shell.h"

#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <termios.h>
#include <unistd.h>

#include "api/results.h"
#include "base/files.h"
#include "base/process.h"
#include "runners/qemu/boot.h"

/* The port carries the script's output, a mark, its exit code, a tar of /out, and a mark. */
#define MARK "\001perfproof-guest\001"
#define MARK_SIZE (sizeof(MARK) - 1)
#define CODE_DIGITS 3
#define POLL_MS 200
/* Ctrl-], as in telnet. */
#define ESCAPE_KEY 0x1d

struct port {
	int fd, terminal;
	int64_t deadline_ns;
	char held[1 << 16];
	size_t length;
};

static int relay(int from, int to, struct error *error)
{
	char block[4096];
	ssize_t got = read(from, block, sizeof(block));

	if (from == STDIN_FILENO && (got <= 0 || memchr(block, ESCAPE_KEY, got)))
		return fail(error, "the guest was ended from the terminal");
	if (got > 0 && write_all(to, block, got))
		return fail_errno(error, "cannot pass on the terminal's text");
	return 0;
}

/* Meanwhile the guest's console and our terminal are joined, if the shell is interactive. */
static int await_port(const struct port *port, struct error *error)
{
	struct pollfd fds[] = { { port->fd, POLLIN, 0 },
				{ port->terminal, POLLIN, 0 },
				{ port->terminal < 0 ? -1 : STDIN_FILENO, POLLIN, 0 } };

	do {
		if (interrupted() || monotonic_ns() > port->deadline_ns)
			return fail(error, "%s", interrupted() ? "interrupted" : "timed out");
		if (poll(fds, ARRAY_SIZE(fds), POLL_MS) <= 0)
			continue;
		if ((fds[1].revents && relay(port->terminal, STDOUT_FILENO, error)) ||
		    (fds[2].revents && relay(STDIN_FILENO, port->terminal, error)))
			return -1;
	} while (!fds[0].revents);
	return 0;
}

static int copy_until_mark(struct port *port, int to, struct error *error)
{
	for (;;) {
		char *mark = memmem(port->held, port->length, MARK, MARK_SIZE);
		size_t tail = MIN(port->length, MARK_SIZE - 1), used;
		char *maybe = memchr(port->held + port->length - tail, MARK[0], tail);
		size_t ready = (mark ?: maybe ?: port->held + port->length) - port->held;
		ssize_t got;

		if (write_all(to, port->held, ready))
			return fail_errno(error, "cannot pass on the guest's output");
		used = ready + (mark ? MARK_SIZE : 0);
		port->length -= used;
		memmove(port->held, port->held + used, port->length);
		if (mark)
			return 0;
		if (await_port(port, error))
			return -1;
		got = read(port->fd, port->held + port->length, sizeof(port->held) - port->length);
		if (got <= 0)
			return fail(error, "the guest ended before its shell did");
		port->length += got;
	}
}

static char *shell_job(const char *script)
{
	struct winsize size = { 0 };
	struct text job = { 0 };

	text_add(&job, "open_port\ncd /out\n");
	if (script) {
		text_add(&job, "sh -c ");
		text_add_shell_word(&job, script);
		text_add(&job, " </dev/null >&3 2>&3 3>&-\n");
	} else {
		/* The first terminal that a new session opens gives it job control. */
		ioctl(STDOUT_FILENO, TIOCGWINSZ, &size);
		text_add(&job,
			 "stty rows %d cols %d\n"
			 "TERM=vt102 setsid sh -c 'exec sh <>/dev/ttyAMA0 >&0 2>&0' 3>&-\n",
			 size.ws_row ?: 24, size.ws_col ?: 80);
	}
	text_add(&job, "{ printf '" MARK "%%03d' $?; tar -c .; printf '" MARK
		       "'; read -r _; } <&3 >&3\n");
	return text_take(&job);
}

/* Leaves the exit code and the tar in the descriptor. */
static int converse(const struct boot *boot, int64_t timeout_ns, int out, struct error *error)
{
	struct port port = { boot->port, boot->terminal,
			     .deadline_ns = timeout_ns ? monotonic_ns() + timeout_ns : INT64_MAX };
	struct termios before, raw;
	bool is_raw = boot->terminal >= 0 && !tcgetattr(STDIN_FILENO, &before);
	int status;

	if (is_raw) {
		raw = before;
		cfmakeraw(&raw);
		tcsetattr(STDIN_FILENO, TCSANOW, &raw);
	}
	status = copy_until_mark(&port, STDOUT_FILENO, error) ?: copy_until_mark(&port, out, error);
	if (is_raw)
		tcsetattr(STDIN_FILENO, TCSANOW, &before);
	return status;
}

static int unpack(int archive, const char *dir, struct error *error)
{
	AUTO_STRLIST struct strlist argv = { 0 };
	int status;
	pid_t pid;

	strlist_add_all(&argv, "tar", "-x", "-m", "--no-same-owner", "--no-overwrite-dir", "-C",
			dir, NULL);
	lseek(archive, CODE_DIGITS, SEEK_SET);
	pid = process_start(&argv, (struct child_io){ .in = archive, .err = STDERR_FILENO }, error);
	if (pid < 0 || process_wait(pid, 0, &status, error))
		return -1;
	return status ? fail(error, "cannot write to %s", dir) : 0;
}

static void explain_gdb(const struct guest *guest, const char *socket)
{
	AUTO_FREE char *remote = xasprintf("target remote %s", socket), *line = NULL;
	AUTO_STRLIST struct strlist argv = { 0 };

	strlist_add(&argv, "gdb-multiarch");
	if (dir_holds(guest->kernel.build, "vmlinux") && !guest->kernel.tarball)
		strlist_addf(&argv, "%s/vmlinux", guest->kernel.build);
	strlist_add_all(&argv, "-ex", remote, NULL);
	line = strlist_shell_line(&argv);
	progress("the guest waits for a debugger. Attach, then `continue`:\n    %s", line);
}

int shell_run(const struct guest *guest, const struct shell *shell, struct error *error)
{
	AUTO_FREE char *console_path = xasprintf("%s/" CONSOLE_FILE, shell->dir), *console = NULL;
	AUTO_FREE char *job = shell_job(shell->script), *socket = NULL;
	AUTO_TEMPORARY char *socket_dir = shell->waits_for_gdb ? dir_temporary(error) : NULL;
	AUTO_FD int out = memfd_create("out", MFD_CLOEXEC);
	struct boot boot = { .console_path = console_path };
	char digits[CODE_DIGITS + 1] = "";
	int status;

	if (shell->waits_for_gdb && !socket_dir)
		return -1;
	boot.gdb_socket = socket = socket_dir ? xasprintf("%s/gdb", socket_dir) : NULL;
	if (guest_boot(guest, &(struct launch){ job, .is_interactive = !shell->script }, &boot,
		       error))
		return -1;
	if (socket)
		explain_gdb(guest, socket);
	if (!shell->script)
		progress("booting Linux %s; `exit` ends the guest, and so does Ctrl-]",
			 guest->kernel.release);
	status = converse(&boot, shell->timeout_ns, out, error);
	console = guest_halt(&boot);
	if (status || pread(out, digits, CODE_DIGITS, 0) != CODE_DIGITS)
		return shell->script ? fail(error, "%s. The console:\n%s", error->text, console)
				     : -1;
	return unpack(out, shell->dir, error) ?: (int)strtol(digits, NULL, 10);
}
