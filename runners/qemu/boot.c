// SPDX-License-Identifier: GPL-2.0
/* Starting and ending QEMU. */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/files.h"
#include "base/process.h"
#include "runners/qemu/guest.h"
#include "runners/qemu/script.h"
#include "runners/qemu/watchdog.h"

#define DEFAULT_CPU_COUNT 2
#define DEFAULT_MEMORY_MIB 1024
#define QUOTED_LINES 30
#define CONSOLE_TAIL_SIZE (256 << 10)
/* Skips hardening and self-tests that have no bearing on perf. A tree under test keeps them. */
#define QUICK_BOOT                                                                   \
	" rodata=off init_on_alloc=0 mitigations=off cryptomgr.notests"              \
	" initcall_blacklist=cubictcp_register,crypto_kdf108_init,blake2s_mod_init," \
	"load_system_certificate_list,slab_sysfs_init,serial8250_init"

void guest_machine(const struct guest *guest, struct strlist *argv)
{
	const struct guest_extras *extras = guest->extras;
	const char *machine = extras->machine_options;
	const char *cpu = extras->cpu_model ? extras->cpu_model : "neoverse-n1";
	int64_t hz = guest->options->counter_hz;

	strlist_add_all(argv, "qemu-system-aarch64", "-nodefaults", "-display", "none",
			"-no-reboot", "-rtc", "clock=vm", "-M", NULL);
	strlist_addf(argv, "virt,gic-version=3,its=off%s%s", machine ? "," : "",
		     machine ? machine : "");
	strlist_add(argv, "-cpu");
	strlist_addf(argv, "%s,cntfrq=%" PRId64, cpu, hz ? hz : DEFAULT_COUNTER_HZ);
	strlist_add(argv, "-smp");
	strlist_addf(argv, "%" PRId64, extras->cpu_count ? extras->cpu_count : DEFAULT_CPU_COUNT);
	strlist_add(argv, "-m");
	strlist_addf(argv, "%" PRId64,
		     extras->memory_mib ? extras->memory_mib : DEFAULT_MEMORY_MIB);
	if (!guest->options->free_timing)
		strlist_add_all(argv, "-icount", "shift=0,sleep=off", NULL);
	strlist_extend(argv, &extras->qemu_arguments, 0);
}

char *guest_kernel_arguments(const struct guest *guest)
{
	const char *more = guest->extras->kernel_arguments;

	/* The SPE and TRBE drivers refuse KPTI. Level 5 shows warnings, and no more. */
	return xasprintf("console=ttyAMA0 loglevel=5 kpti=off nokaslr panic=-1%s%s%s",
			 guest->kernel.tarball ? QUICK_BOOT : "", more ? " " : "",
			 more ? more : "");
}

/* QEMU's standard error is the console log, and its standard input and output are the port. */
static void add_devices(const struct guest *guest, int initramfs, int echo, struct strlist *argv)
{
	AUTO_FREE char *arguments = guest_kernel_arguments(guest);

	strlist_add_all(argv, "-chardev", "file,id=console,path=/dev/stderr,append=on", "-chardev",
			"stdio,id=port,signal=off", "-chardev", NULL);
	strlist_addf(argv, "socket,id=echo,fd=%d", echo);
	strlist_add_all(argv, "-serial", "chardev:console", "-device",
			"virtio-serial-device,max_ports=3", "-device",
			"virtserialport,chardev=port,nr=1", "-device",
			"virtserialport,chardev=echo,nr=2", NULL);
	strlist_add_all(argv, "-kernel", guest->kernel.image, "-append", arguments, "-initrd",
			NULL);
	strlist_addf(argv, "/dev/fd/%d", initramfs);
	fcntl(initramfs, F_SETFD, 0);
	fcntl(echo, F_SETFD, 0);
}

static void pair_close(int (*pair)[2])
{
	fd_close(&(*pair)[0]);
	fd_close(&(*pair)[1]);
}

int guest_boot(const struct guest *guest, const char *job, const char *console_path,
	       struct boot *boot, struct error *error)
{
	AUTO_FD int initramfs = guest_pack(guest, job, error), console = -1;
	AUTO(pair_close) int port[] = { -1, -1 }, echo[] = { -1, -1 };
	AUTO_STRLIST struct strlist argv = { 0 };

	*boot = (struct boot){ .console_path = console_path };
	if (initramfs < 0)
		return -1;
	console = open(console_path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
	if (console < 0 || socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, port) ||
	    socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, echo))
		return fail_errno(error, "cannot create %s", console_path);
	boot->console_start = lseek(console, 0, SEEK_END);

	guest_machine(guest, &argv);
	add_devices(guest, initramfs, echo[1], &argv);
	boot->qemu = process_start(&argv, (struct child_io){ port[1], port[1], console }, error);
	if (boot->qemu < 0)
		return fail(error, "%s; Debian has it in qemu-system-arm", error->text);
	/* Before the watchdog inherits them, or QEMU's end would not close them. */
	fd_close(&port[1]);
	fd_close(&echo[1]);
	fd_close(&initramfs);
	boot->watchdog = watchdog_start(boot->qemu, echo[0], console, error);
	if (boot->watchdog < 0) {
		process_stop(boot->qemu);
		return -1;
	}
	boot->port = port[0];
	port[0] = -1;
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

	process_stop(boot->watchdog);
	/* QEMU has nothing to save, and would log a gentler signal. */
	kill(boot->qemu, SIGKILL);
	process_stop(boot->qemu);
	close(boot->port);

	/* A crash's cause comes before its long backtraces. Skip an oops that was survived. */
	log = read_console(boot);
	panic = strstr(log, "Kernel panic");
	oops = strstr(log, "Fatal exception") ? console_oops(log) : NULL;
	return log_excerpt(log, oops ? oops : panic, QUOTED_LINES);
}
