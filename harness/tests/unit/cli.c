// SPDX-License-Identifier: GPL-2.0
/* The command line, as a user meets it. */
#include <criterion/criterion.h>
#include <string.h>

#include "api/case.h"
#include "tests/support/scratch.h"

TestSuite(cli, .init = scratch_make, .fini = scratch_remove);

static void expect(const char *arguments, int code, const char *said)
{
	cr_expect_eq(scratch_shell("P=$PWD/build/perfproof; cd \"$T\"; \"$P\" %s", arguments), code,
		     "%s: %s", arguments, scratch_output());
	cr_expect(strstr(scratch_output(), said), "%s: %s", arguments, scratch_output());
}

Test(cli, a_mistake_exits_99_and_names_itself)
{
	expect("", 99, "usage:");
	expect("rnu", 99, "did you mean 'run'");
	expect("run --falt x", 99, "did you mean '--fault'");
	expect("run --dur 1s", 99, "unknown flag '--dur'");
	expect("run --force=1", 99, "takes no value");
	expect("run --bound", 99, "needs a value");
	expect("run --bound 50", 99, "needs a unit");
	expect("run --count-bound 1", 99, "--count-bound: '1' is not a percentage");
	expect("run --count-bound -1%", 99, "is not a percentage");
	expect("run --count-bound 1.2.3%", 99, "is not a percentage");
	expect("run --count-bound 0%", 99, "0% is outside 0.001% to 50%");
	expect("analyze --count-bound 51% x", 99, "51% is outside");
	expect("run --repeat 0", 99, "outside 1 to");
	expect("run --fault spe-skwe", 99, "did you mean 'spe-skew'");
	expect("run --fault spe-zero --target local", 99, "only in QEMU");
	expect("run --spe-terms a/u,cycles", 99, "--spe-terms");
	expect("run --target local spe-alinment", 99, "did you mean 'spe-alignment'");
	expect("run --target local --cpus 4095", 99, "CPU 4095 is absent");
	expect("run --target local --expect absent", 99, "cannot read absent");
	expect("run --machine sever", 99, "did you mean 'server'");
	expect("run --machine server --target local", 99, "only in QEMU");
	expect("run --machine armv8.0 --fault spe-zero", 99, "which the machine armv8.0 lacks");
	expect("run --machine server --accel kvm", 99, "the machine is the host");
	expect("run --smp 2 --cpus 2", 99, "--smp N gives it more");
	expect("run --config kasan", 99, "a clean source tree");
	expect("run -j 0", 99, "outside 1 to");
	expect("shell -c true script", 99, "give one script");
	expect("list cases --format json", 99, "`list machines`");
	expect("run --resume", 99, "-o DIR");
	expect("run --bisect --format xml", 125, "unknown format");
	cr_expect(!scratch_shell("test ! -e \"$T/out\""), "a refused run left a directory");
}

Test(cli, help_and_lists_exit_0)
{
	expect("--version", 0, "perfproof " PERFPROOF_VERSION);
	expect("run --help", 0, "examples:");
	expect("list", 0, "spe-skew[=NS]");
	expect("list machines", 0, "  shared-sink ");
	expect("list machines --format json", 0, "\"name\": \"big-little\"");
}

Test(cli, every_command_that_prints_the_table_takes_verbose_and_quiet)
{
	static const char *const commands[] = {
		"run counter-frequency clock-parameters --target local -o $T/run --force",
		"report fixtures/recordings/format-1/run",
		"replay fixtures/recordings/format-1/run",
		"analyze fixtures/recordings/spe-late.data",
	};

	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		cr_expect(!scratch_shell(
				  "lines() { build/perfproof %s --format table \"$@\" | wc -l; }\n"
				  "test $(lines -q) = 1 && test $(lines) -gt 1 &&"
				  " test $(lines -v) -gt $(lines)",
				  commands[i]),
			  "%s: %s", commands[i], scratch_output());
}

#ifndef __aarch64__
Test(cli, off_arm64_the_cases_of_arm_features_skip_with_a_reason)
{
	expect("run --target local 'c*' 'spe-*' 'etm-*' 'stat-exclude-*' '*-64' -o run", 4,
	       "not arm64");
	expect("run --target local 'c*' --bisect", 125, "SKIP");
	expect("run --target local 'spe-*' --require 'spe-*'", 1, "required, but skipped");
	expect("run --accel kvm", 99, "needs an arm64 host");
}

/* Where the tests may open no event, that is the reason for the skip. */
Test(cli, off_arm64_the_other_cases_run)
{
	scratch_shell("build/perfproof run --target local period-sum-page-faults -o $T/run");
	cr_expect(strstr(scratch_output(), "ok 1 period-sum-page-faults") &&
			  !strstr(scratch_output(), "not ok") &&
			  !strstr(scratch_output(), "not arm64"),
		  "%s", scratch_output());
}

Test(cli, an_earlier_run_or_other_files_are_never_overwritten)
{
	expect("run --target local 'c*' -o run", 4, "KTAP version 1");
	expect("run --target local 'c*' -o run", 99, "--force replaces it");
	expect("run --target local 'c*' -o run --force --format json", 4, "\"format\": 1");
	expect("run --target local -o . --force", 99, "not a perfproof run");
}
#endif

Test(cli, case_names_follow_the_contract_and_the_reference_lists_each)
{
	for (size_t i = 0; i < case_registry.count; i++) {
		const char *name = case_at(i)->name;

		cr_expect(!name[strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789-")], "%s", name);
		cr_expect_eq(case_find(name), case_at(i), "%s is there twice", name);
	}
	cr_expect(
		!scratch_shell(
			"build/perfproof list cases | sed -n 's/^  \\([^ ]*\\) *\\(.*\\)/| `\\1` | \\2 |/p' >\"$T/registry\"\n"
			"sed '/^## /q' cases/README.md | grep '^| `' | diff - \"$T/registry\""),
		"cases/README.md is out of step:\n%s", scratch_output());
}
