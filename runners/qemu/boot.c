// SPDX-License-Identifier: GPL-2.0
#include "runners/qemu/boot.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/files.h"
#include "base/process.h"
#include "runners/qemu/script.h"
#include "runners/qemu/watchdog.h"

#define QUOTED_LINES 30
#define CONSOLE_TAIL_SIZE (256 << 10)

static int inherited(int fd)
{
	fcntl(fd, F_SETFD, 0);
	return fd;
}

/* QEMU's standard error is the console log, and its standard input and output are the port. */
static void add_devices(const struct guest *guest, int initramfs, int echo, int terminal,
			struct strlist *argv)
{
	AUTO_FREE char *arguments = launch_kernel_arguments(guest);

	strlist_add_all(argv, "-chardev", "stdio,id=port,signal=off", "-chardev", NULL);
	strlist_addf(argv, "socket,id=echo,fd=%d", inherited(echo));
	strlist_add(argv, "-chardev");
	if (terminal < 0)
		strlist_add(argv, "file,id=console,path=/dev/stderr,append=on");
	else
		strlist_addf(argv, "socket,id=console,fd=%d,logfile=/dev/stderr,logappend=on",
			     inherited(terminal));
	launch_devices(argv);
	strlist_add_all(argv, "-kernel", guest->kernel.image, "-append", arguments, "-initrd",
			NULL);
	strlist_addf(argv, "/dev/fd/%d", inherited(initramfs));
}

static void add_debugger(const char *socket, struct strlist *argv)
{
	AUTO_TEXT struct text path = { 0 };

	/* A comma in one of QEMU's values is written twice. */
	for (; *socket; socket++)
		text_add(&path, "%c%s", *socket, *socket == ',' ? "," : "");
	strlist_add_all(argv, "-S", "-gdb", "chardev:gdb", "-chardev", NULL);
	strlist_addf(argv, "socket,id=gdb,server=on,wait=off,path=%s", text_get(&path));
}

static void pair_close(int (*pair)[2])
{
	fd_close(&(*pair)[0]);
	fd_close(&(*pair)[1]);
}

static int pair_open(int pair[2])
{
	return socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, pair);
}

int guest_boot(const struct guest *guest, const struct launch *launch, struct boot *boot,
	       struct error *error)
{
	AUTO_FD int initramfs = launch_initramfs(guest, launch, error), console = -1;
	AUTO(pair_close) int port[] = { -1, -1 }, echo[] = { -1, -1 }, terminal[] = { -1, -1 };
	AUTO_STRLIST struct strlist argv = { 0 };

	if (initramfs < 0)
		return -1;
	console = open(boot->console_path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
	if (console < 0 || pair_open(port) || pair_open(echo) ||
	    (launch->is_interactive && pair_open(terminal)))
		return fail_errno(error, "cannot create %s", boot->console_path);
	boot->console_start = lseek(console, 0, SEEK_END);

	launch_machine(guest, launch, &argv);
	add_devices(guest, initramfs, echo[1], terminal[1], &argv);
	if (boot->gdb_socket)
		add_debugger(boot->gdb_socket, &argv);
	boot->qemu = process_start(&argv, (struct child_io){ port[1], port[1], console }, error);
	if (boot->qemu < 0)
		return -1;
	/* Before the watchdog inherits them, or QEMU's end would not close them. */
	fd_close(&port[1]);
	fd_close(&echo[1]);
	fd_close(&terminal[1]);
	fd_close(&initramfs);
	/* A guest that a person has stopped has not hung. */
	boot->watchdog = launch->is_interactive || boot->gdb_socket
				 ? 0
				 : watchdog_start(boot->qemu, echo[0], console,
						  guest_slowdown(guest), error);
	if (boot->watchdog < 0) {
		process_stop(boot->qemu);
		return -1;
	}
	boot->port = port[0];
	boot->terminal = terminal[0];
	port[0] = terminal[0] = -1;
	return 0;
}

static char *read_console(const struct boot *boot)
{
	AUTO_FD int fd = open(boot->console_path, O_RDONLY | O_CLOEXEC);
	char *log = xcalloc(CONSOLE_TAIL_SIZE + 1, 1);
	ssize_t got;

	if (fd < 0)
		return log;
	got = pread(fd, log, CONSOLE_TAIL_SIZE,
		    MAX(boot->console_start, lseek(fd, 0, SEEK_END) - CONSOLE_TAIL_SIZE));
	for (ssize_t i = 0; i < got; i++)
		if (!log[i])
			log[i] = ' ';
	return log;
}

const char *console_oops(const char *console)
{
	static const char *const openings[] = { "Unable to handle kernel", "kernel BUG at",
						"Internal error:" };
	const char *found = NULL;

	for (size_t i = 0; !found && i < ARRAY_SIZE(openings); i++)
		found = strstr(console, openings[i]);
	return found;
}

char *guest_halt(struct boot *boot)
{
	const char *panic, *oops;
	AUTO_FREE char *log = NULL;

	if (boot->watchdog)
		process_stop(boot->watchdog);
	/* QEMU has nothing to save, and would log a gentler signal. */
	kill(boot->qemu, SIGKILL);
	process_stop(boot->qemu);
	fd_close(&boot->port);
	fd_close(&boot->terminal);

	log = read_console(boot);
	if (strstr(log, "Initramfs unpacking failed"))
		return xstrdup("its files do not fit in its memory; give it more with --memory");
	/* A crash's cause comes before its long backtraces. Skip an oops that was survived. */
	panic = strstr(log, "Kernel panic");
	oops = strstr(log, "Fatal exception") ? console_oops(log) : NULL;
	return log_excerpt(log, oops ? oops : panic, QUOTED_LINES);
}
