// SPDX-License-Identifier: GPL-2.0
/* The ssh runner and the journal, against a mock ssh that runs a mock agent on this machine. */
#include <criterion/criterion.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>

#include "base/process.h"
#include "tests/support/assert_text.h"
#include "tests/support/scratch_jobs.h"

#define CASES "clock-time-offset clock-time-zero"
#define PERFPROOF "env TMPDIR=$T/tmp PERFPROOF_SSH_COMMAND=\"sh $T/ssh\" $T/build/perfproof"
#define RUN PERFPROOF " run " CASES " -o $T/out"

static const char mock_ssh[] = "while [ $1 != -- ]; do shift; done\n"
			       "export HOST=$2\n"
			       "[ $HOST != dead ] || { echo 'Connection refused' >&2; exit 255; }\n"
			       "echo 'Welcome to the board'\n"
			       "exec sh -c \"$3\"\n";

/* The files $T/die and $T/hang stop it in its second case. */
static const char mock_agent[] =
	"#!/bin/sh\n"
	"[ $1 != doctor ] || printf 'no   spe\\nmock %s\\n' \"$*\"\n"
	"[ $1 = agent ] || exit 0\n"
	"printf '%s\\n' \"$@\" >$T/arguments\n"
	"printf '\\nperfproof stream 1\\n{\"target\": {\"arch\": \"aarch64\"}}\\n'\n"
	"for name; do\n"
	"  case $name in clock-*) ;; *) continue ;; esac\n"
	"  echo \"{\\\"begin\\\": \\\"$name\\\", \\\"timeout_s\\\": 60}\"\n"
	"  [ -z \"$status\" ] || [ ! -e $T/die ] || exit 255\n"
	"  [ -z \"$status\" ] || [ ! -e $T/hang ] || { read -r _; exit 1; }\n"
	"  printf '{\"file\": \"data\", \"size\": 9000}\\n%9000s' x\n"
	"  [ $HOST = sick ] && status=fail || status=pass\n"
	"  echo \"{\\\"result\\\": {\\\"name\\\": \\\"$name\\\", \\\"status\\\": \\\"$status\\\","
	" \\\"diagnosis\\\": \\\"offset\\\", \\\"reason\\\": \\\"mock\\\"}}\"\n"
	"done\n"
	"echo '{\"end\": true}'\n";

static void begin(void)
{
	scratch_make();
	scratch_write("ssh", mock_ssh);
	scratch_write("build/arm64/perfproof", mock_agent);
	assert_exit(0, "mkdir -p $T/tmp $T/runners/qemu/scripts; cp build/perfproof $T/build");
}

TestSuite(ssh, .init = begin, .fini = scratch_remove);

static void assert_board_is_tidy(void)
{
	cr_assert(scratch_await(30, "[ -z \"$(ls -A $T/tmp)\" ]"));
}

/* The first case has ended and the second hangs. */
static pid_t start_hanging(const char *flags)
{
	pid_t pid = scratch_start("touch $T/hang; exec " RUN " %s >$T/stdout", flags);

	cr_assert(scratch_await(60, "[ $(grep -rh begin $T/out | wc -l) -ge 2 ]"));
	return pid;
}

Test(ssh, brings_results_and_evidence_home_and_tidies_up)
{
	assert_exit(0, RUN " --target ssh:good --perf \"/a b/it's \\$HOME\" --intrusive"
			   " --count-bound 0.7%%");
	assert_has(scratch_output(), "\nok 2 clock-time-zero\n");
	assert_exit(0, "wc -c <$T/out/clock-time-zero/data; cat $T/arguments");
	assert_has(scratch_output(), "9000\n");
	assert_has(scratch_output(), "\n--count-bound=0.7%\n");
	assert_has(scratch_output(), "\n--perf=/a b/it's $HOME\n--intrusive\n");
	assert_board_is_tidy();
}

Test(ssh, a_program_that_cannot_run_there_is_named)
{
	scratch_write("build/arm64/perfproof", "exit 126\n");
	assert_exit(99, RUN " --target ssh:good");
	assert_has(scratch_output(), "the arm64 program does not run on this ");
	assert_lacks(scratch_output(), "board down");
	assert_board_is_tidy();
}

Test(ssh, a_lost_link_costs_the_running_case)
{
	assert_exit(99, "touch $T/die; " RUN " --target ssh:good");
	assert_has(scratch_output(), "\nok 1 clock-time-offset\n");
	assert_has(scratch_output(), "\nnot ok 2 clock-time-zero # ERROR lost the board: ");
}

Test(ssh, a_dead_board_is_resumed_whole)
{
	assert_exit(99, RUN " --target ssh:dead --count-bound 0.7%%");
	assert_has(scratch_output(), "\n1..1\n");
	assert_has(scratch_output(), "not ok 1 board-down # ERROR board down: Connection refused");
	assert_exit(99, "sed -i s/dead/gone/ $T/ssh; " RUN " --target ssh:dead --resume");
	assert_has(scratch_output(), "another 'count_bound'");
	assert_exit(0, RUN " --target ssh:dead --count-bound 0.7%% --resume");
}

Test(ssh, kill_9_loses_nothing_finished)
{
	kill_and_wait(start_hanging("--target ssh:good"));
	assert_exit(99, PERFPROOF " report $T/out");
	assert_has(scratch_output(), "\nok 1 clock-time-offset\n");
	assert_has(scratch_output(), "\nnot ok 2 clock-time-zero # ERROR the run was cut off");
	/* The next run on that board removes what the killed one left. */
	assert_exit(0, "rm $T/hang; " RUN " --target ssh:good --force");
	assert_board_is_tidy();
}

Test(ssh, a_journal_cut_at_any_point_is_resumed)
{
	long size;

	assert_exit(
		0, RUN
		" --target ssh:good >/dev/null; cp $T/out/journal.jsonl $T/whole; wc -c <$T/whole");
	size = strtol(scratch_output(), NULL, 10);
	for (long cut = 0; cut < size; cut += 61) {
		int code = scratch_shell(
			"rm $T/out/results.json; head -c %ld $T/whole >$T/out/journal.jsonl; " RUN
			" --target ssh:good --resume",
			cut);

		cr_assert(code == 0 || code == 99);
		assert_has(scratch_output(),
			   code ? "pass:1 fail:0 xfail:0 xpass:0 skip:0 error:1" : "pass:2");
		assert_lacks(scratch_output(), "not run");
	}
}

Test(ssh, boards_run_side_by_side_and_a_dead_one_costs_only_itself)
{
	scratch_write("typo.txt", "clock-time-zeor\n");
	scratch_write("boards.txt", "good\ndead\ngood name=typo expect=typo.txt\n");
	assert_exit(1, RUN " --boards $T/boards.txt --target ssh:sick --format table");
	assert_has(scratch_output(),
		   "4 boards, 4 runs; latest runs: 1 passed, 1 failed, 1 with errors");
	assert_has(scratch_output(), "  clock-time-zero    FAIL  DOWN         pass\n");
	assert_has(scratch_output(), "typo.txt:1: ");
	assert_exit(99, RUN " --boards $T/boards.txt");
	assert_has(scratch_output(), "holds an earlier run");
	assert_exit(0, "sed -i s/dead/gone/ $T/ssh; : >$T/typo.txt; " RUN
		       " --boards $T/boards.txt --resume");
	assert_has(scratch_output(), "\n1..6\n");
}

Test(ssh, an_interrupt_lets_every_board_save_its_results)
{
	pid_t pid = start_hanging("--target ssh:a --target ssh:b");
	struct error error;
	int status;

	cr_assert(scratch_await(60, "[ $(grep -rh begin $T/out | wc -l) = 4 ]"));
	kill(pid, SIGINT);
	cr_assert_eq(process_wait(pid, 60 * NS_PER_S, &status, &error), 0, "%s", error.text);
	cr_assert_eq(WEXITSTATUS(status), EXIT_BROKEN);
	assert_exit(0, "ls $T/out/a/results.json $T/out/b/results.json; cat $T/stdout");
	assert_has(scratch_output(), "\nok 3 b.clock-time-offset\n");
}

Test(ssh, a_run_resumes_only_with_the_cases_that_it_began_with)
{
	assert_exit(0, RUN " --target ssh:good");
	assert_exit(99, RUN " clock-time-conv --target ssh:good --resume");
	assert_has(scratch_output(), "began with other cases, and without clock-time-conv");
	assert_exit(99, PERFPROOF " run clock-time-zero -o $T/out --target ssh:good --resume");
	assert_has(scratch_output(), "among them clock-time-offset");
	assert_exit(0, PERFPROOF
		    " run 'clock-time-z*' clock-time-offset -o $T/out --target ssh:good --resume");
	assert_exit(0, PERFPROOF " run -o $T/out --target ssh:good --resume");
}

Test(ssh, doctor_asks_each_board_and_a_retired_one_is_left_alone)
{
	scratch_write("boards.txt", "good cpus=1 require=spe-*\ndead\ndead name=old retired\n");
	assert_exit(99, PERFPROOF " doctor --boards $T/boards.txt");
	assert_has(scratch_output(), "  good  mock doctor --cpus=1 It lacks: spe\n"
				     "  dead  board down: Connection refused\n  old   retired\n");
	assert_exit(0, PERFPROOF " doctor --target ssh:good");
	assert_exit(0, "sed -i 2d $T/boards.txt; " RUN " --boards $T/boards.txt -q --format table");
	assert_has(scratch_output(), "1 passed, ");
	assert_has(scratch_output(), "retired\n");
}

Test(ssh, only_a_static_arm64_perf_can_be_sent)
{
	assert_exit(99, RUN " --target ssh:good --send-perf Makefile");
	assert_has(scratch_output(), "is not an arm64 program");
	assert_exit(99, RUN " --target ssh:good --send-perf 5.10");
	assert_has(scratch_output(), "cannot be built static");
	assert_exit(0, "test ! -e $T/out");
}

Test(ssh, the_examples_for_ci_write_the_files_that_they_keep)
{
	scratch_write("boards.txt", "good cases=clock-time-zero\n");
	assert_exit(
		0,
		"for file in $PWD/runners/ssh/*.yml; do cd $T; rm -rf out junit.xml lab.html\n"
		"  " PERFPROOF " $(sed -n 's/.* perfproof run /run /p' $file)\n"
		"  xmllint --noout junit.xml; grep -q 'href=\"out/good/report.html' lab.html; done");
}
