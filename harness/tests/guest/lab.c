// SPDX-License-Identifier: GPL-2.0
#include <criterion/criterion.h>
#include <unistd.h>

#include "tests/support/assert_text.h"
#include "tests/support/guest_board.h"

TestSuite(lab, .init = scratch_make, .fini = scratch_remove);

Test(lab, a_healthy_a_faulty_and_a_dead_board_over_ssh)
{
	int held, dead = port_reserve(&held), healthy = port_find(), faulty;
	pid_t first = board_boot(healthy, "--no-perf --no-models"), second;

	cr_assert(board_await(healthy), "%s", scratch_output());
	faulty = port_find();
	second = board_boot(faulty, "--no-perf --no-models --fault time-offset-epoch");
	cr_assert(board_await(faulty), "%s", scratch_output());
	assert_exit(
		0, "printf '127.0.0.1:%%s name=%%s\\n' %d healthy %d faulty %d dead >$T/boards.txt",
		healthy, faulty, dead);
	assert_exit(1, PERFPROOF_SSH " run clock-time-offset clock-time-zero --bound 1ms "
				     "--boards $T/boards.txt -o $T/out --format table");
	assert_has(scratch_output(),
		   "3 boards, 3 runs; latest runs: 1 passed, 1 failed, 0 with errors");
	assert_has(scratch_output(), "  case               faulty  dead  healthy\n"
				     "  clock-time-offset  FAIL    DOWN  pass\n"
				     "  clock-time-zero    pass    DOWN  pass\n");
	assert_has(scratch_output(), "Connection refused");

	assert_exit(0, "ls $T/out/faulty/clock-time-offset; cat $T/out/healthy/results.json");
	assert_has(scratch_output(), "facts.tsv");
	assert_has(scratch_output(), "\"midr\": \"0x00000000414fd0c1\"");
	assert_has(scratch_output(), "\"counter_hz\": 62500000");
	assert_has(scratch_output(), "\"emulated\": true");
	assert_exit(0, BOARD_SSH " ls /tmp", healthy);
	assert_lacks(scratch_output(), "perfproof");
	kill_and_wait(first);
	kill_and_wait(second);
	close(held);
}

Test(lab, ktap_and_lava_lines_survive_a_flood_of_printk)
{
	scratch_write(
		"job.sh",
		"perfproof run clock-time-offset clock-time-zero --bound 1ms -o run >/dev/null\n"
		"echo on >/proc/sys/kernel/printk_devkmsg\n"
		"while :; do echo '<3>flood' >/dev/kmsg; done &\n"
		"for format in ktap lava; do for _ in $(seq 10); do\n"
		"  perfproof report run --format $format >/dev/console\n"
		"done; done\n"
		"echo unheld >/dev/console\n"
		"perfproof report run >ktap\n"
		"for n in $(seq 0 $(($(wc -c <ktap) / 41))); do\n"
		"  dd if=ktap bs=41 skip=$n count=1 2>/dev/null; echo '<3>flood' >/dev/kmsg\n"
		"done >/dev/console\n"
		"kill $!\n"
		"cat /proc/sys/kernel/printk\n");
	assert_exit(0, "build/tools/guest --no-perf --no-models --timing free -o $T/out $T/job.sh");
	assert_has(scratch_output(), "5\t4\t1\t7\n");
	assert_exit(
		0,
		"tr -d '\\r' <$T/out/console.log | sed '/^unheld/,$d' >$T/lines; grep -q '] flood$' $T/lines || exit; "
		"grep -cxE 'ok [12] clock-time-(zero|offset)( # SKIP [^]]*.*)?' $T/lines; "
		"grep -cxE '<LAVA_SIGNAL_TESTCASE [^>]*>' $T/lines; "
		"grep flood $T/lines | grep -cvxE '\\[ *[0-9.]+\\] flood' || :");
	cr_assert_str_eq(scratch_output(), "20\n20\n0\n");
	/* Through a pipe printk cannot be held back, and cuts into the lines. */
	assert_exit(
		0,
		"cd $T/out; grep -q '^[a-z#].*] flood' console.log\n"
		"for from in run console.log; do $OLDPWD/build/perfproof report $from --format lava |\n"
		"  grep -E '^# clock-[a-z-]*: [a-z]*$' >$from.statuses; done; diff *.statuses");
}

Test(lab, a_known_skew_is_excused_up_to_its_size_and_gets_one_mail)
{
	scratch_write("known.txt", "spe-alignment diagnosis=offset within=100us -- known\n");
	assert_exit(1, "build/perfproof run spe-alignment spe-snapshot --fault spe-skew=50000 -j 1 "
		       "--expect $T/known.txt -o $T/small");
	assert_has(scratch_output(), "\nok 1 spe-alignment # XFAIL");
	assert_has(scratch_output(), "# experiment: pct_enable=1: the same error");
	assert_exit(1, "build/perfproof run spe-alignment --fault spe-skew=2000000000 "
		       "--expect $T/known.txt -o $T/large");
	assert_has(scratch_output(), "is limited to within=100us");
	assert_exit(1, "build/perfproof report $T/large --expect $T/known.txt");
	assert_exit(1, "build/perfproof replay $T/large");
	assert_exit(
		1,
		"build/perfproof report $T/small --expect /dev/null --report json=$T/small/results.json");
	assert_exit(
		0,
		"build/perfproof bundle $T/small -o $T/b.tar >/dev/null; tar tf $T/b.tar | grep mail.txt");
	cr_assert_str_eq(scratch_output(), "b/spe-alignment/mail.txt\n");
	assert_exit(0, "tar xOf $T/b.tar b/spe-alignment/mail.txt");
	assert_has(scratch_output(), " us late on CPUs 0-1\n\nHi,");
	assert_has(scratch_output(), "  - spe-snapshot: SPE time is ");
	assert_has(scratch_output(), "CPU 1 alone: the same error");
	assert_has(scratch_output(), "min_interval=1024");
	assert_has(scratch_output(), "ts_source=1");
}

Test(lab, a_cpu_that_is_tried_alone_is_not_blamed_for_its_neighbour)
{
	assert_exit(
		1,
		"build/perfproof run spe-alignment --machine big-little --fault spe-cpu-skew -o $T/out");
	assert_has(scratch_output(), "alone, the error is on CPU 3 and not on CPUs 0-2,");
}
