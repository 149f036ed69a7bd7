// SPDX-License-Identifier: GPL-2.0
/* A lab over several nights: guests over ssh, the morning's page, and a year's worth of runs. */
#include <criterion/criterion.h>
#include <stdlib.h>

#include "tests/support/assert_text.h"
#include "tests/support/guest_board.h"

#define CASES "clock-time-offset clock-time-zero period-record-attrs --bound 1ms"

TestSuite(nights, .init = scratch_make, .fini = scratch_remove);

static pid_t boot(int port, const char *flags)
{
	pid_t board = board_boot(port, flags);

	cr_assert(board_await(port), "%s", scratch_output());
	return board;
}

/* It is dated as that night of October. Gives whether there is a mail. */
static bool run_night(int night, int code)
{
	assert_exit(code, PERFPROOF_SSH " run " CASES " --boards $T/boards.txt -o $T/out/%d",
		    night);
	assert_exit(
		code,
		"sed -i -E 's/(\"started\": \")[0-9-]+T[0-9]+/\\12026-10-0%dT03/' $T/out/%d/*/results.json\n"
		"build/perfproof report $T/out --if-changed --report html=$T/www/lab.html",
		night, night);
	return *scratch_output();
}

Test(nights, a_new_fault_a_dead_board_one_without_perf_and_a_retired_one)
{
	int ports[3];
	pid_t boards[3];

	for (size_t i = 0; i < ARRAY_SIZE(ports); i++)
		boards[i] = boot(ports[i] = port_find(), "--no-models");
	assert_exit(
		0,
		"printf '127.0.0.1:%%s name=%%s\\n' %d bare %d dead %d faulty %d old >$T/boards.txt",
		ports[0], ports[1], ports[2], ports[0]);
	cr_assert(run_night(1, 0));
	cr_assert(!run_night(2, 0), "%s", scratch_output());
	assert_exit(0, "sed -i '$s/$/ retired/' $T/boards.txt");
	cr_assert(run_night(3, 0));
	for (size_t i = 0; i < ARRAY_SIZE(ports); i++)
		kill_and_wait(boards[i]);
	boards[0] = boot(ports[0], "--no-models --no-perf");
	boards[2] = boot(ports[2], "--no-models --fault time-offset-epoch --append new");
	cr_assert(run_night(4, 1));
	cr_assert(!run_night(5, 1), "%s", scratch_output());

	assert_exit(
		0,
		"reports/html/chromium.sh --dump-dom file://$T/www/lab.html | sed 's/<[^>]*>/ /g' | tr -s ' '");
	assert_has(scratch_output(), "1 failed, 1 board down, 1 lost coverage, 1 retired");
	assert_has(scratch_output(), "Suspects: kernel. Since 2026-10-04, when cmdline changed");
	assert_has(scratch_output(), "dead Down since 2026-10-04: ssh: ");
	assert_has(scratch_output(), "bare 1 case gave no verdict: 'perf' is missing");
	assert_has(scratch_output(), "clock-time-offset , step: ");
	assert_exit(0, "cd $T/www; grep -o 'href=\"\\.[^\"#]*' lab.html | cut -c 7- | xargs ls -d");
	assert_has(scratch_output(), "../out/4/faulty/report.html\n");

	assert_exit(99, PERFPROOF_SSH " doctor --boards $T/boards.txt");
	assert_has(scratch_output(), "perf-tool, ");
	assert_exit(0,
		    PERFPROOF_SSH
		    " run period-record-attrs --target ssh:127.0.0.1:%d --send-perf 6.1 -o $T/sent",
		    ports[0]);
	assert_has(scratch_output(), " (sent), ");
	kill_and_wait(boards[0]);
	kill_and_wait(boards[2]);
}

Test(nights, a_report_over_50_boards_and_365_nights_takes_10_s_and_512_mib)
{
	double seconds;
	char *rest;

	assert_exit(
		0,
		"build/perfproof run -o $T/run >/dev/null; build/tools/fake-lab $T/run $T/out 50 365; sync");
	scratch_shell(
		"env time -q -f '%%e %%M' build/perfproof report $T/out --report html=$T/lab.html >/dev/null");
	seconds = strtod(scratch_output(), &rest);
	cr_expect(seconds > 0 && seconds <= 10, "%s", scratch_output());
	cr_expect_leq(strtol(rest, NULL, 10), 512 << 10);
	assert_exit(0, "grep -q 'out of 18,250' $T/lab.html");
}
