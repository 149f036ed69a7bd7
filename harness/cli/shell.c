// SPDX-License-Identifier: GPL-2.0
/* `perfproof shell`. */
#include "runners/qemu/shell.h"

#include <string.h>
#include <unistd.h>

#include "base/files.h"
#include "base/process.h"
#include "cli/options.h"
#include "runners/qemu/host.h"

#define MAX_SCRIPT_SIZE (100 << 10)

static void extras_parse(struct guest_extras *extras, const struct arguments *arguments)
{
	extras->machine_options = flag_value(arguments, "qemu-machine");
	flag_values(arguments, "qemu", &extras->qemu_arguments);
	flag_values(arguments, "package", &extras->packages);
	flag_values(arguments, "overlay", &extras->overlays);
	flag_values(arguments, "module", &extras->stock_modules);
	flag_values(arguments, "model", &extras->fault_models);
	extras->no_models = flag_given(arguments, "no-models");
	extras->no_perf = flag_given(arguments, "no-perf");
}

static void extras_free(struct guest_extras *extras)
{
	strlist_free(&extras->qemu_arguments);
	strlist_free(&extras->packages);
	strlist_free(&extras->overlays);
	strlist_free(&extras->stock_modules);
	strlist_free(&extras->fault_models);
}

/* Leaves NULL for a person at a terminal, and for an export of the suite. */
static int read_script(const struct arguments *arguments, char **script, struct error *error)
{
	const char *text = flag_value(arguments, "command");
	const char *path = arguments->operands.count ? arguments->operands.items[0] : "/dev/stdin";
	size_t size;

	if (text && arguments->operands.count)
		return fail(error, "give one script: a file, or -c SCRIPT");
	if (text)
		*script = xstrdup(text);
	if (text || (!arguments->operands.count &&
		     (isatty(STDIN_FILENO) || flag_given(arguments, "export"))))
		return 0;
	*script = file_read(path, MAX_SCRIPT_SIZE, &size, error);
	if (!*script)
		return -1;
	if (strlen(*script) != size || strstr(*script, "\r\n") ||
	    starts_with(*script, "\xef\xbb\xbf"))
		return fail(error,
			    "%s: a shell needs UTF-8 with no BOM, and lines that end in LF alone",
			    path);
	return 0;
}

static int run(const struct arguments *arguments, struct error *error)
{
	const char *exported = flag_value(arguments, "export");
	struct shell shell = { .dir = exported ?: flag_value(arguments, "output"),
			       .waits_for_gdb = flag_given(arguments, "gdb") };
	AUTO(options_free) struct options options = { 0 };
	AUTO(extras_free) struct guest_extras extras = { 0 };
	AUTO(guest_free) struct guest guest = { 0 };
	AUTO_TEMPORARY char *scratch = NULL;
	AUTO_FREE char *script = NULL;

	extras_parse(&extras, arguments);
	if (options_parse(&options, arguments, error) ||
	    flag_time(arguments, "timeout", &shell.timeout_ns, error) ||
	    guest_check(&options, error) || read_script(arguments, &script, error) ||
	    (!exported && host_check_boot(options.kvm, error)))
		return -1;
	interrupts_catch();
	scratch = shell.dir ? NULL : dir_temporary(error);
	shell.dir = shell.dir ?: scratch;
	if (!shell.dir || dir_make(shell.dir, error) ||
	    guest_prepare(&guest, &options, &extras, error))
		return -1;
	shell.script = script;
	return exported ? shell_export(&guest, script, shell.dir, error)
			: shell_run(&guest, &shell, error);
}

static const struct flag flags[] = {
	{ "command", "SCRIPT", "run this, and exit as it does", 'c' },
	{ "output", "DIR", "receives the guest's /out, and console.log", 'o' },
	{ "gdb", NULL, "wait for a debugger before the kernel starts", 0 },
	{ "timeout", "TIME", "end the guest after this long", 0 },
	{ "export", "DIR", "boot nothing: write the guest there, for a host that has only QEMU",
	  0 },
	GUEST_FLAGS,
	PERF_FLAG,
	{ "package", "NAME", "a Debian package to unpack in the guest; may be repeated", 0 },
	{ "overlay", "DIR", "a directory to lay over the guest's root; may be repeated", 0 },
	{ "module", "NAME", "a module of the kernel's own to load; may be repeated", 0 },
	{ "model", "NAME", "a directory of fixtures/model to load with no fault on", 0 },
	{ "no-models", NULL, "leave out the machine's modelled hardware", 0 },
	{ "no-perf", NULL, "leave out the perf tool", 0 },
	{ "qemu", "WORD", "one more argument for QEMU; may be repeated", 0 },
	{ "qemu-machine", "OPTIONS", "more for QEMU's -M, such as virtualization=on", 0 },
	{ 0 },
};

COMMAND(shell) = {
	.name = "shell",
	.operands = "[FILE]",
	.max_operands = 1,
	.summary = "open a shell in the QEMU guest, or run a script there",
	.flags = flags,
	.examples = "perfproof shell --kernel ~/linux --perf tree\n"
		    "perfproof shell -o out/spe -c 'perf record -e arm_spe// -c 12000 -- ls'\n"
		    "perfproof shell --kernel ~/linux --config gdb --gdb\n"
		    "perfproof shell --machine server --export guest",
	.run = run,
};
