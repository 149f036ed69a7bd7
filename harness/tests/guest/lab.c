#include <criterion/criterion.h>
#include <unistd.h>

#include "tests/support/assert_text.h"
#include "tests/support/guest_board.h"

static struct shell shell;

static void begin(void)
{
	shell_open(&shell);
}

static void end(void)
{
	shell_close(&shell);
}

TestSuite(lab, .init = begin, .fini = end);

Test(lab, a_healthy_a_faulty_and_a_dead_board_over_ssh)
{
	int held, dead = port_reserve(&held), healthy = port_find(), faulty;
	pid_t first = board_boot(&shell, healthy, "--no-perf --no-models"), second;

	cr_assert(board_await(&shell, healthy), "%s", shell.out.data);
	faulty = port_find();
	second = board_boot(&shell, faulty, "--no-perf --no-models --fault time-offset-epoch");
	cr_assert(board_await(&shell, faulty), "%s", shell.out.data);
	assert_exit(
		&shell, 0,
		"printf '127.0.0.1:%%s name=%%s\\n' %d healthy %d faulty %d dead >$T/boards.txt",
		healthy, faulty, dead);
	assert_exit(&shell, 1,
		    PERFPROOF_SSH " run clock-time-offset clock-time-zero --bound 1ms "
				  "--boards $T/boards.txt -o $T/out --format table");
	assert_has(shell.out.data, "3 boards, 3 runs: 1 passed, 1 failed, 1 with errors");
	assert_has(shell.out.data, "  case               dead   faulty  healthy\n"
				   "  clock-time-offset  ERROR  FAIL    pass\n"
				   "  clock-time-zero    ERROR  pass    pass\n");
	assert_has(shell.out.data, "Connection refused");

	assert_exit(&shell, 0,
		    "ls $T/out/faulty/clock-time-offset; cat $T/out/healthy/results.json");
	assert_has(shell.out.data, "facts.tsv");
	assert_has(shell.out.data, "\"midr\": \"0x00000000414fd0c1\"");
	assert_has(shell.out.data, "\"counter_hz\": 62500000");
	assert_has(shell.out.data, "\"emulated\": true");
	assert_exit(&shell, 0, BOARD_SSH " ls /tmp", healthy);
	assert_lacks(shell.out.data, "perfproof");
	kill_and_wait(first);
	kill_and_wait(second);
	close(held);
}

Test(lab, ktap_and_lava_lines_survive_a_flood_of_printk)
{
	shell_write(
		&shell, "job.sh",
		"perfproof run clock-time-offset clock-time-zero --bound 1ms -o run >/dev/null\n"
		"echo on >/proc/sys/kernel/printk_devkmsg\n"
		"while :; do echo '<3>flood' >/dev/kmsg; done &\n"
		"for format in ktap lava; do for _ in $(seq 20); do\n"
		"  perfproof report run --format $format >/dev/console\n"
		"done; done\n"
		"kill $!\n"
		"cat /proc/sys/kernel/printk\n");
	assert_exit(&shell, 0,
		    "build/tools/guest --no-perf --no-models --timing free -o $T/out $T/job.sh");
	assert_has(shell.out.data, "5\t4\t1\t7\n");
	assert_exit(
		&shell, 0,
		"tr -d '\\r' <$T/out/console.log >$T/lines; grep -q '] flood$' $T/lines || exit; "
		"grep -cxE 'ok [12] clock-time-(zero|offset)( # SKIP [^]]*.*)?' $T/lines; "
		"grep -cxE '<LAVA_SIGNAL_TESTCASE [^>]*>' $T/lines; "
		"grep flood $T/lines | grep -cvxE '\\[ *[0-9.]+\\] flood' || :");
	cr_assert_str_eq(shell.out.data, "40\n40\n0\n");
}
