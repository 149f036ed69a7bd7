// SPDX-License-Identifier: GPL-2.0
/* `perfproof prune`: what it frees, and what it must never lose. */
#include <criterion/criterion.h>
#include <stdlib.h>

#include "base/files.h"
#include "base/process.h"
#include "tests/support/assert_text.h"
#include "tests/support/sample_runs.h"
#include "tests/support/scratch_jobs.h"

#define PRUNE "build/perfproof prune $T/out "
#define NIGHTS 12
/* Everything but the evidence of passes, with its content. */
#define PRECIOUS                                                                                  \
	"{ find $T/out $T/elsewhere -type f | grep -v 'out/.*/\\(x*pass\\|skip\\|.pruning\\)/' |" \
	" sort | xargs cat | cksum; build/perfproof report $T/out --format json | cksum; }"

/* Each result is named for what it is. */
static void begin(void)
{
	scratch_make();
	for (int night = 0; night < NIGHTS; night++) {
		struct results results;

		sample_run(&results, "a", night - 400);
		for (enum status status = 0; status < STATUS_COUNT; status++)
			sample_result(&results, status_name(status), status, night, night + 1);
		result_anomaly(sample_result(&results, "anomaly", STATUS_SKIP, 0, 0), "odd");
		sample_save(&results, scratch_path("out"), night);
	}
	assert_exit(
		0,
		"cd $T; mkdir elsewhere; seq 9 >elsewhere/file; seq 5 >out/notes.txt\n"
		"for run in out/*/a; do (cd $run; : >.perfproof; seq 3 | tee console.log >report.html\n"
		"  mkdir pass xpass skip fail xfail error anomaly mine\n"
		"  for d in */; do for f in 1 2 3 4 5 6 7 8; do echo $run $d >$d/$f; done; done) done");
}

TestSuite(prune, .init = begin, .fini = scratch_remove);

Test(prune, it_removes_only_the_evidence_of_old_passes)
{
	assert_exit(0, PRECIOUS " >$T/before; " PRUNE "--older-than 50y");
	assert_has(scratch_output(), "in 0 of 12 runs");
	assert_exit(0, PRUNE "--older-than 30d --dry-run; test -e $T/out/night-0/a/pass/1");
	assert_has(scratch_output(), "would free ");
	assert_exit(0, PRUNE "--older-than '30 days' -q; " PRECIOUS
			     " | diff $T/before -; ls -A $T/out/night-3/a | xargs");
	cr_assert_str_eq(
		scratch_output(),
		".perfproof anomaly console.log error fail mine report.html results.json xfail\n");
	assert_exit(
		0, PRUNE
		"--older-than 1w --xfail; cd $T/out/night-3/a; test ! -e xfail; test -e fail/8");
	assert_exit(99, PRUNE "--older-than 3m");
	assert_has(scratch_output(), "needs a unit");
	assert_exit(99, PRUNE);
}

Test(prune, a_size_costs_the_oldest_first_and_says_if_it_cannot_be_met)
{
	assert_exit(0, PRUNE "--max-size $(( $(du -skc $T/out/*/a | tail -n 1 | cut -f 1) - 1 ))K");
	assert_has(scratch_output(), "in 1 of 12 runs");
	assert_exit(0, "test ! -e $T/out/night-0/a/pass; test -e $T/out/night-1/a/pass");
	assert_exit(99, PRUNE "--max-size 1K");
	assert_has(scratch_output(), "which are never removed");
	assert_exit(0, "test -e $T/out/night-0/a/fail/1");
}

Test(prune, it_follows_no_link_and_leaves_what_is_not_a_finished_run_of_ours)
{
	assert_exit(
		0,
		"cd $T/out; rm -r night-0/a/pass; ln -s $T/elsewhere night-0/a/pass\n"
		"ln -s $T/elsewhere night-1/a/.pruning; ln -s $T/elsewhere/file night-2/a/pass/link\n"
		"mv night-3 $T/elsewhere; ln -s $T/elsewhere/night-3 .\n"
		"mkdir night-4/a/pass/theirs; rm night-5/a/.perfproof\n"
		"mv night-6/a/results.json night-6/a/journal.jsonl\n"
		"sed -i 's,\"name\": \"pass\",\"name\": \"../../../elsewhere\",' night-7/a/results.json\n"
		"sed -i 's,\"name\": \"fail\",\"name\": \"pass\",' night-8/a/results.json\n"
		"find $T/elsewhere | sort >$T/before");
	assert_exit(99, "flock $T/out/night-9/a " PRUNE "--older-than 1d");
	assert_has(scratch_output(), "not pruned: ");
	assert_exit(
		0,
		"cd $T/out; find $T/elsewhere | sort | diff $T/before -\n"
		"for n in 3 4 5 6 7 8 9; do test -e night-$n/a/pass/1; done; test ! -e night-2/a/pass");
}

Test(prune, killed_at_any_point_it_loses_nothing_and_leaves_no_half)
{
	uint64_t seed = 1;
	int64_t start_ns, length_ns;
	int interrupted_midway = 0;

	assert_exit(0, PRECIOUS " >$T/before; cp -a $T/out $T/whole");
	start_ns = monotonic_ns();
	assert_exit(0, PRUNE "--older-than 1d");
	length_ns = monotonic_ns() - start_ns;
	for (int i = 0; i < 200 && interrupted_midway < 5; i++) {
		pid_t pid;

		assert_exit(0, "rm -r $T/out; cp -al $T/whole $T/out");
		pid = scratch_start("exec " PRUNE "--older-than 1d");
		sleep_ns((int64_t)random_between(&seed, 0, length_ns));
		kill_and_wait(pid);
		assert_exit(
			0, PRECIOUS
			" | diff $T/before -\n"
			"for d in $T/out/*/a/*pass; do [ ! -e $d ] || [ $(ls $d | wc -l) = 8 ]; done");
		interrupted_midway += !scratch_shell(
			"test ! -e $T/out/night-0/a/pass; test -e $T/out/night-11/a/xpass");
		assert_exit(0, PRUNE
			    "--older-than 1d -q; find $T/out -name '*pass' -o -name .pruning");
		cr_assert_str_empty(scratch_output());
	}
	cr_assert_gt(interrupted_midway, 0, "no kill came while it was at work");
}
