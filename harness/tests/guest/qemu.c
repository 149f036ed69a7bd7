// SPDX-License-Identifier: GPL-2.0
/* How the QEMU runner fails. */
#include <criterion/criterion.h>
#include <string.h>

#include "api/results.h"
#include "tests/support/scratch.h"

TestSuite(qemu, .init = scratch_make, .fini = scratch_remove);

/* The crash faults strike the first of these, and the second runs after it. */
#define RUN "build/perfproof run spe-alignment period-sum-page-faults -o $T/out "

#define expect_output(part) cr_expect(strstr(scratch_output(), part), "%s", scratch_output())

static void expect_struck(const char *fault, int code, enum status status, const char *quoted)
{
	const struct result *struck;
	struct results results;
	struct error error;

	cr_assert_eq(scratch_shell(RUN "--fault %s", fault), code, "%s", scratch_output());
	cr_assert_eq(results_load(&results, scratch_path("out"), &error), 0, "%s", error.text);
	cr_assert_eq(results.count, 2);
	struck = &results.items[0];
	cr_expect_eq(struck->status, status, "%s", scratch_output());
	cr_expect(struck->kernel_log && strstr(struck->kernel_log, quoted), "%s", scratch_output());
	cr_expect_eq(results.items[1].status, STATUS_PASS, "%s", scratch_output());
	cr_expect_eq(scratch_shell("grep -qF '%s' $T/out/console.log", quoted), 0);
	results_free(&results);
}

Test(qemu, a_warning_fails_its_case_and_is_quoted)
{
	expect_struck("kernel-warn", EXIT_FAILED, STATUS_FAIL, "WARNING: CPU");
}

Test(qemu, an_oops_fails_its_case_and_is_quoted)
{
	expect_struck("kernel-oops", EXIT_FAILED, STATUS_FAIL, "kernel BUG at");
}

Test(qemu, a_panic_costs_one_case)
{
	expect_struck("kernel-panic", EXIT_BROKEN, STATUS_ERROR, "injected panic");
}

Test(qemu, a_hang_costs_one_case)
{
	expect_struck("kernel-hang", EXIT_BROKEN, STATUS_ERROR, "kernel has hung");
}

Test(qemu, a_broken_mirror_is_named_and_leaves_no_part)
{
	cr_expect_eq(scratch_shell("PERFPROOF_CACHE=$T/cache PERFPROOF_MIRROR=copy://$T/none " RUN),
		     EXIT_BROKEN);
	expect_output("PERFPROOF_MIRROR names another mirror");
	scratch_shell("find $T/cache -mindepth 1 ! -name '*.lock'");
	cr_expect_str_empty(scratch_output());
}

/* Puts a script in QEMU's place. */
#define FAKE_QEMU(script)                                                    \
	"printf '#!/bin/sh\\n%%s\\n' '" script "' >$T/qemu-system-aarch64\n" \
	"chmod +x $T/qemu-system-aarch64; REAL=$(command -v qemu-system-aarch64); export REAL; PATH=$T:$PATH\n"

Test(qemu, a_guest_that_does_not_boot_shows_its_console)
{
	cr_expect_eq(scratch_shell(FAKE_QEMU("exec \"$REAL\" \"$@\" -m 1") RUN), EXIT_BROKEN);
	expect_output("the guest did not boot");
	expect_output("too large to fit in RAM");
	cr_expect_eq(scratch_shell("PATH=$T:$PATH REAL=false " RUN "--force --bisect"), 125);
}

static void expect_no_qemu_after(const char *signal, int code)
{
	/* A zombie that no one has reaped yet has no exe. */
	cr_expect_eq(
		scratch_shell(
			FAKE_QEMU("echo $$ >$T/pid; exec \"$REAL\" \"$@\"") RUN
			"& run=$!\n"
			"until [ -s $T/pid ]; do kill -0 $run; sleep 0.1; done\n"
			"kill -%s $run; code=0; wait $run || code=$?\n"
			"for _ in $(seq 50); do [ -e /proc/$(cat $T/pid)/exe ] || exit $code; sleep 0.1; done",
			signal),
		code, "%s", scratch_output());
}

Test(qemu, ctrl_c_leaves_no_qemu)
{
	expect_no_qemu_after("INT", EXIT_BROKEN);
	expect_output("interrupted");
}

Test(qemu, kill_9_leaves_no_qemu)
{
	expect_no_qemu_after("KILL", 128 + 9);
}

Test(qemu, only_free_timing_holds_the_static_keys)
{
	const char *script = "exit $(ls -l /proc/[0-9]*/fd | grep -c perf_event)";

	cr_expect_eq(
		scratch_shell(
			"build/tools/guest --no-perf --no-models --timing free -o $T/a -c '%s'",
			script),
		8, "%s", scratch_output());
	cr_expect_eq(
		scratch_shell("build/tools/guest --no-perf --no-models -o $T/b -c '%s'", script), 0,
		"%s", scratch_output());
}

Test(qemu, the_guest_gets_on_at_the_shortest_interval_with_free_timing)
{
	cr_expect_eq(
		scratch_shell(
			"build/tools/guest --timing free --timeout 3m -o $T/out -c '"
			"perf record -q -N -B -m,4 -e arm_spe_0// -c 1 -- dd if=/dev/zero of=/dev/null count=100000; "
			"perf script -D | grep -m1 \"PERF_RECORD_AUX .*flags: 0x[89]\" >found; exit 7'"),
		7, "%s", scratch_output());
	cr_expect_eq(scratch_shell("test -s $T/out/found"), 0,
		     "no missed sample showed as a collision");
}
