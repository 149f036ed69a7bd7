// SPDX-License-Identifier: GPL-2.0
/* `perfproof shell`, an exported guest, and cases shared among guests. */
#include <criterion/criterion.h>

#include "tests/support/assert_text.h"

TestSuite(shell, .init = scratch_make, .fini = scratch_remove);

#define BARE "build/perfproof shell --no-perf --no-models "

Test(shell, a_script_gives_its_output_its_files_and_its_exit_code)
{
	assert_exit(7, BARE "--smp 3 --append 'mine=\"a b\"' -o $T/out "
			    "-c 'echo $(nproc) CPUs; echo $mine >file; exit 7'");
	assert_has(scratch_output(), "3 CPUs");
	assert_exit(0, "grep -x 'a b' $T/out/file");
}

Test(shell, doctor_sees_a_pmu_that_counts_but_whose_interrupt_is_not_wired)
{
	assert_exit(
		0,
		"build/perfproof shell --no-perf --fault period-no-interrupt -c 'perfproof doctor; "
		"echo 0 >/sys/module/perfproof_count/parameters/no_interrupt; perfproof doctor'");
	assert_has(scratch_output(),
		   "no   sampling       16 periods of cycles gave no sample on CPUs 0-1");
	assert_has(scratch_output(),
		   "yes  sampling       an overflow of cycles gives a sample on CPUs 0-1");
}

Test(shell, a_terminal_gets_a_prompt)
{
	assert_exit(
		5,
		"{ until grep -qs '/out #' $T/log; do sleep 0.2; done\n"
		"echo 'echo $((6 * 7))nd; exit 5'; until grep -qs 'Script done' $T/log; do sleep 0.2; done; } |\n"
		"timeout 300 script -efc '" BARE "' $T/log");
	assert_has(scratch_output(), "42nd");
}

Test(shell, an_exported_guest_runs_with_only_qemu_and_the_shell_s_tools)
{
	assert_exit(
		1,
		"build/perfproof shell --fault spe-skew --export \"$T/a guest\" </dev/null\n"
		"mkdir $T/bin; for name in qemu-system-aarch64 cat dirname ls mkdir od rm tail tar tr; do\n"
		"ln -s $(command -v $name) $T/bin; done\n"
		"PATH=$T/bin \"$T/a guest/run.sh\" $T/out spe-alignment clock-time-zero");
	assert_has(scratch_output(), "ok 1 clock-time-zero");
	assert_exit(1, "build/perfproof replay $T/out --format table");
	assert_has(scratch_output(), "FAIL spe-alignment (offset)");
	assert_has(scratch_output(), "spe-skew");
}

Test(shell, guests_that_share_the_cases_give_one_result_in_the_usual_order)
{
	assert_exit(0, "build/perfproof run -j 3 'period-sum-page-*' clock-time-zero counter-skew "
		       "--machine armv8.0 -o $T/out --format table");
	assert_has(scratch_output(), "3 guests");
	assert_has(scratch_output(), "QEMU as a likeness of 'armv8.0'");
	assert_exit(0, "build/perfproof report $T/out | grep '^ok' | xargs; ls $T/out/console*");
	assert_has(scratch_output(),
		   "ok 1 clock-time-zero ok 2 counter-skew "
		   "ok 3 period-sum-page-faults ok 4 period-sum-page-faults-freq");
	assert_lacks(scratch_output(), "console.log.");
}

Test(shell, a_64_bit_count_needs_no_cycle_counter_and_a_user_read_of_it_says_why_it_skips)
{
	assert_exit(0,
		    "build/perfproof shell -c 'perf stat -a -e cycles:D -- "
		    "perfproof run --intrusive period-sum-cycles-64 period-user-read-64 -o run'");
	assert_has(scratch_output(), "\nok 1 period-sum-cycles-64\n");
	assert_has(scratch_output(), "period-user-read-64 # SKIP a pinned event got no counter");
}
