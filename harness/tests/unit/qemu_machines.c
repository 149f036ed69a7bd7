// SPDX-License-Identifier: GPL-2.0
/* The machines, the fragments for a tree, and what a host is told that it lacks. */
#include <criterion/criterion.h>
#include <stdlib.h>

#include "api/case.h"
#include "runners/qemu/fragments.h"
#include "runners/qemu/launch.h"
#include "tests/support/assert_text.h"
#include "tests/support/scratch_jobs.h"

TestSuite(qemu_machines, .init = scratch_make, .fini = scratch_remove);

static struct error error;

/* The kernel loads a module in spite of an unknown parameter, so a feature could go missing. */
static void expect_parameters(const char *line)
{
	cr_expect_eq(
		scratch_shell(
			"set -- %s; model=$1; shift; test -d fixtures/model/$model\n"
			"for word; do grep -rqE \"(FEATURE|module_param)\\(${word%%=*}[,)]\" fixtures/model/$model; done",
			line),
		0, "%s", line);
}

Test(qemu_machines, each_names_real_models_quirks_and_cases_and_has_its_rows)
{
	int64_t value;

	for_each_registered(struct machine, machine, machines()) {
		bool is_default = !strcmp(machine->name, DEFAULT_MACHINE);

		cr_expect(*machine->summary && (is_default || machine->lacks), "%s", machine->name);
		for (size_t i = 0; i < machine->models.count; i++)
			expect_parameters(machine->models.items[i]);
		for (size_t i = 0; i < machine->quirks.count; i++)
			cr_expect(injection_parse(INJECT_QUIRK, machine->quirks.items[i], &value,
						  &error),
				  "%s", error.text);
		for (size_t i = 0; i < machine->skips.count; i++)
			cr_expect(!case_glob_check(machine->skips.items[i], &error), "%s",
				  error.text);
		cr_expect(
			is_default ||
				!scratch_shell(
					"for rows in machines slow/machines; do grep -qF -e '--machine %s ' fixtures/matrix/$rows.txt; done",
					machine->name),
			"%s has no row", machine->name);
	}
}

static void expect_command(const struct options *options, const char *has, const char *lacks)
{
	const struct guest guest = { options, &(struct guest_extras){ 0 },
				     .machine = machine_of(options) };
	AUTO_STRLIST struct strlist argv = { 0 };
	AUTO_FREE char *line = NULL;

	launch_machine(&guest, &(struct launch){ 0 }, &argv);
	line = strlist_join(&argv, " ");
	assert_has(line, has);
	assert_lacks(line, lacks);
}

Test(qemu_machines, flags_override_the_machine)
{
	expect_command(&(struct options){ .machine = "server" },
		       "virtualization=on -smp 16 -m 2048 -icount", "kvm");
	expect_command(&(struct options){ .machine = "server", .cpu_count = 3, .memory_mib = 512 },
		       "-smp 3 -m 512", "16");
	expect_command(&(struct options){ .cpu_model = "cortex-a53" },
		       "-cpu cortex-a53,cntfrq=", "virtualization");
	expect_command(&(struct options){ .kvm = true, .free_timing = true },
		       "-cpu host -M virt,its=off,gic-version=host,accel=kvm", "icount");
}

/* The settings, or the error. */
static const char *read_fragment(const char *text)
{
	AUTO_STRLIST struct strlist names = { 0 }, settings = { 0 };
	AUTO_FREE char *joined = NULL;

	scratch_write("my.config", text);
	strlist_add_all(&names, "rt", scratch_path("my.config"), NULL);
	if (!fragments_read(&names, &settings, &error)) {
		joined = strlist_join(&settings, ";");
		error_format(&error, 0, "%s", joined);
	}
	return error.text;
}

Test(qemu_machines, a_fragment_is_read_as_people_save_it_and_the_later_one_wins)
{
	const char *wanted = "CONFIG_A=y;CONFIG_B=\"x -- #y\";CONFIG_PREEMPT_RT=n";

	cr_expect_str_eq(
		read_fragment("CONFIG_A=y\nCONFIG_B=\"x -- #y\"\n# CONFIG_PREEMPT_RT is not set\n"),
		wanted);
	cr_expect_str_eq(read_fragment("\xef\xbb\xbf# mine\r\n CONFIG_A = y # why\r\n\r\n"
				       "CONFIG_B=\"x -- #y\" \r\n# CONFIG_PREEMPT_RT is not set"),
			 wanted);
	assert_has(read_fragment("\nKASAN=y\n"), "my.config:2: 'KASAN=y' is not CONFIG_NAME=VALUE");
	assert_has(read_fragment("CONFIG_A=\n"), "CONFIG_A has no value");
}

/* Leaves these programs alone in $PATH. */
#define ONLY_PROGRAMS(names)                  \
	"mkdir -p $T/bin; for name in " names \
	"; do ln -sf $(command -v $name) $T/bin; done; PATH=$T/bin\n"

Test(qemu_machines, a_host_hears_at_once_of_all_that_it_lacks)
{
	assert_exit(99, ONLY_PROGRAMS("sh") "build/perfproof run --target qemu -o $T/out");
	assert_has(scratch_output(), "lacks qemu-system-aarch64, dpkg, apt-get, mmdebstrap");
	assert_has(scratch_output(), "--export");
	assert_exit(1, ONLY_PROGRAMS("cat") "harness/setup/sysroot.sh $T/sysroot");
	assert_has(scratch_output(), "this host lacks: dpkg apt-get mmdebstrap");
	assert_exit(1,
		    ONLY_PROGRAMS("dirname uname grep") "CC=gcc harness/setup/packages.sh build");
	assert_has(scratch_output(), "packages of: Jansson zstd libmd OpenCSD");
}

Test(qemu_machines, ubuntu_has_its_own_name_for_perf)
{
	assert_exit(0,
		    "mkdir $T/packages; echo linux-perf >$T/packages/x.txt; echo ID=ubuntu >$T/os\n"
		    "sed \"s|/etc/os-release|$T/os|\" harness/setup/packages.sh >$T/packages.sh\n"
		    "printf '#!/bin/sh\\n' >$T/dpkg-query; chmod +x $T/dpkg-query\n"
		    "PATH=$T:$PATH PERFPROOF_INSTALL=0 sh $T/packages.sh x");
	assert_has(scratch_output(), "not installed: linux-tools-generic");
}
