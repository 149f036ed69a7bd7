// SPDX-License-Identifier: GPL-2.0
/* build/tools/guest: runs a shell script in the QEMU guest, for tests and for trying things out. */
#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/files.h"
#include "base/process.h"
#include "cli/command.h"
#include "runners/qemu/guest.h"

#define MAX_SCRIPT_SIZE (1 << 20)
#define DEFAULT_TIMEOUT_NS (600 * NS_PER_S)
/* The port carries the script's output, a mark, its exit code, a tar of /out, and a mark. */
#define MARK "\001perfproof-guest\001"
#define MARK_SIZE (sizeof(MARK) - 1)

static const struct flag flags[] = {
	{ "command", "TEXT", "the script itself, in place of a file", 'c' },
	{ "output", "DIR", "receives /out and console.log", 'o' },
	{ "timeout", "TIME", "for the whole boot; 10m by default", 0 },
	{ "kernel", "VERSION|DIR", "as for perfproof run", 0 },
	{ "perf", "VERSION|tree|PATH", "as for perfproof run", 0 },
	{ "fault", "NAME[=VALUE]", "as for perfproof run", 0 },
	{ "quirk", "NAME[=VALUE]", "as for perfproof run", 0 },
	{ "timing", "exact|free", "as for perfproof run; a guest that waits for us needs free", 0 },
	{ "counter-hz", "N", "as for perfproof run", 0 },
	{ "smp", "N", "how many CPUs", 0 },
	{ "cpu", "MODEL", "QEMU's name for them: cortex-a57", 0 },
	{ "memory", "MIB", "1024 by default", 0 },
	{ "machine", "OPTIONS", "added to QEMU's -M: virtualization=on", 0 },
	{ "append", "TEXT", "added to the kernel's command line", 0 },
	{ "qemu", "WORD", "one more argument for QEMU; repeatable", 0 },
	{ "package", "NAME", "a Debian package to unpack in the guest; repeatable", 0 },
	{ "overlay", "DIR", "laid over the guest's root; repeatable", 0 },
	{ "module", "NAME", "a module of the kernel's own to load; repeatable", 0 },
	{ "model", "NAME", "a directory of fixtures/model to load with no fault on; repeatable",
	  0 },
	{ "no-models", NULL, "a machine without SPE or ETE", 0 },
	{ "no-perf", NULL, "a machine without the perf tool", 0 },
	{ "export", "DIR", "boot nothing: write Image, initramfs.cpio, qemu.txt and append.txt",
	  0 },
	{ 0 },
};

static int read_flags(const struct arguments *given, struct options *options,
		      struct guest_extras *extras, struct error *error)
{
	const char *timing = flag_value(given, "timing");

	options->kernel = flag_value(given, "kernel");
	options->perf = flag_value(given, "perf");
	flag_values(given, "fault", &options->faults);
	flag_values(given, "quirk", &options->quirks);
	options->free_timing = timing && !strcmp(timing, "free");
	extras->cpu_model = flag_value(given, "cpu");
	extras->machine_options = flag_value(given, "machine");
	extras->kernel_arguments = flag_value(given, "append");
	flag_values(given, "qemu", &extras->qemu_arguments);
	flag_values(given, "package", &extras->packages);
	flag_values(given, "overlay", &extras->overlays);
	flag_values(given, "module", &extras->stock_modules);
	flag_values(given, "model", &extras->fault_models);
	extras->no_models = flag_given(given, "no-models");
	extras->no_perf = flag_given(given, "no-perf");
	if (timing && !options->free_timing && strcmp(timing, "exact"))
		return fail(error, "--timing is exact or free");
	if (flag_integer(given, "counter-hz", 1, NS_PER_S, &options->counter_hz, error) ||
	    flag_integer(given, "smp", 1, 512, &extras->cpu_count, error))
		return -1;
	return flag_integer(given, "memory", 128, 1 << 20, &extras->memory_mib, error);
}

static int save_text(const char *dir, const char *name, char *line, struct error *error)
{
	char *path = xasprintf("%s/%s", dir, name), *text = xasprintf("%s\n", line);
	int status = file_replace(path, text, strlen(text), error);

	free(path);
	free(text);
	free(line);
	return status;
}

/* Runs a line of shell with the directory as $1, a word as $2, and the descriptor as its input. */
static int shell(const char *line, const char *dir, const char *word, int fd, struct error *error)
{
	struct strlist argv = { 0 };
	int status;
	pid_t pid;

	strlist_add_all(&argv, "sh", "-c", line, "sh", dir, word, NULL);
	lseek(fd, 0, SEEK_SET);
	pid = process_start(&argv, (struct child_io){ .in = fd, .err = STDERR_FILENO }, error);
	strlist_free(&argv);
	close(fd);
	if (pid < 0 || process_wait(pid, 0, &status, error))
		return -1;
	return status ? fail(error, "cannot write to %s", dir) : 0;
}

/* Here the script is the end of process 1, on the console. */
static int export(const struct guest *guest, const char *script, const char *dir,
		  struct error *error)
{
	struct strlist argv = { 0 };
	int fd = guest_pack(guest, script, error), status;

	if (fd < 0 || shell("cat >\"$1/initramfs.cpio\" && cp \"$2\" \"$1/Image\"", dir,
			    guest->kernel.image, fd, error))
		return -1;
	guest_machine(guest, &argv);
	status = save_text(dir, "qemu.txt", strlist_shell_line(&argv), error);
	strlist_free(&argv);
	return status ? -1 : save_text(dir, "append.txt", guest_kernel_arguments(guest), error);
}

struct port {
	int fd;
	int64_t deadline_ns;
	char held[1 << 16];
	size_t length;
};

static int copy_until_mark(struct port *port, int to, struct error *error)
{
	for (;;) {
		char *mark = memmem(port->held, port->length, MARK, MARK_SIZE);
		size_t tail = MIN(port->length, MARK_SIZE - 1), used;
		char *maybe = memchr(port->held + port->length - tail, MARK[0], tail);
		size_t ready = mark    ? (size_t)(mark - port->held)
			       : maybe ? (size_t)(maybe - port->held)
				       : port->length;
		ssize_t got;

		if (write_all(to, port->held, ready))
			return fail_errno(error, "cannot pass on the guest's output");
		used = ready + (mark ? MARK_SIZE : 0);
		port->length -= used;
		memmove(port->held, port->held + used, port->length);
		if (mark)
			return 0;
		while (poll(&(struct pollfd){ port->fd, POLLIN, 0 }, 1, 200) <= 0)
			if (interrupted() || monotonic_ns() > port->deadline_ns)
				break;
		if (interrupted() || monotonic_ns() > port->deadline_ns)
			return fail(error, "%s", interrupted() ? "interrupted" : "timed out");
		got = read(port->fd, port->held + port->length, sizeof(port->held) - port->length);
		if (got <= 0)
			return fail(error, "the guest ended before its script did");
		port->length += got;
	}
}

static int run_script(const struct guest *guest, const char *script, const char *dir,
		      int64_t timeout_ns, struct error *error)
{
	char *console_path = xasprintf("%s/console.log", dir), *console;
	struct port port = { .deadline_ns = monotonic_ns() + timeout_ns };
	int out = memfd_create("out", 0), code = -1;
	struct text job = { 0 };
	struct boot boot;
	char digits[4] = "";

	text_add(&job, "open_port\ncd /out\nsh -c ");
	text_add_shell_word(&job, script);
	text_add(&job, " </dev/null >&3 2>&3 3>&-\n"
		       "{ printf '" MARK "%%03d' $?; tar -c .; printf '" MARK
		       "'; read -r _; } <&3 >&3\n");
	if (!guest_boot(guest, job.data, console_path, &boot, error)) {
		port.fd = boot.port;
		if (!copy_until_mark(&port, STDOUT_FILENO, error) &&
		    !copy_until_mark(&port, out, error) && pread(out, digits, 3, 0) == 3)
			code = (int)strtol(digits, NULL, 10);
		console = guest_halt(&boot);
		if (code < 0)
			error_format(error, 0, "%s. The console:\n%s", error->text, console);
		free(console);
	}
	text_free(&job);
	free(console_path);
	if (code >= 0 &&
	    shell("tail -c +4 | tar -x -m --no-same-owner --no-overwrite-dir -C \"$1\"", dir, "",
		  out, error))
		return -1;
	return code;
}

static int run(const struct arguments *given, struct error *error)
{
	const char *exported = flag_value(given, "export"),
		   *inline_script = flag_value(given, "command");
	const char *wanted = exported ? exported : flag_value(given, "output");
	int64_t timeout_ns = DEFAULT_TIMEOUT_NS;
	struct guest_extras extras = { 0 };
	struct options options = { 0 };
	char *script, *dir = NULL;
	struct guest guest = { 0 };
	struct error ignored;
	int code = -1;

	if (!inline_script == !given->operands.count)
		return fail(error, "give one script: a file, or -c TEXT");
	script = inline_script ? xstrdup(inline_script)
			       : file_read(given->operands.items[0], MAX_SCRIPT_SIZE,
					   &(size_t){ 0 }, error);
	interrupts_catch();
	if (script && !read_flags(given, &options, &extras, error) &&
	    !flag_time(given, "timeout", &timeout_ns, error) &&
	    !guest_prepare(&guest, &options, &extras, error))
		dir = wanted ? xstrdup(wanted) : dir_temporary(error);
	if (dir && !dir_make(dir, error))
		code = exported ? export(&guest, script, dir, error)
				: run_script(&guest, script, dir, timeout_ns, error);
	if (dir && !wanted)
		dir_remove(dir, &ignored);
	guest_free(&guest);
	free(dir);
	free(script);
	return code;
}

COMMAND(guest) = {
	.name = "guest",
	.operands = "[SCRIPT]",
	.max_operands = 1,
	.summary = "run a shell script in /out of the guest, and exit as it does",
	.flags = flags,
	.examples = "build/tools/guest -o out/spe -c 'perf record -e arm_spe// -c 12000 -- ls'",
	.run = run,
};

int main(int argc, char **argv)
{
	char **words = xcalloc(argc + 2, sizeof(*words)), name[] = "guest";
	int code;

	words[0] = argv[0];
	words[1] = name;
	memcpy(words + 2, argv + 1, (argc - 1) * sizeof(*words));
	code = command_main(argc + 1, words);
	free(words);
	return code;
}
