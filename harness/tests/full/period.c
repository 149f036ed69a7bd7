// SPDX-License-Identifier: GPL-2.0
/* Period checks on what perf really writes: READ records, and files that it sorts or splits. */
#include <criterion/criterion.h>

#include "tests/support/assert_text.h"
#include "tests/support/period_guest.h"
#include "tests/support/scratch.h"

TestSuite(period_full, .init = scratch_make, .fini = scratch_remove);

Test(period_full, totals_of_child_processes)
{
	cr_assert_eq(
		period_guest(
			"5.10",
			"make() { record $1-$2 -s -e $2 -c 200000 -- sh -c \"$busy; $busy; true\"; }\n"
			"make healthy cycles; make healthy cpu-clock\n"
			"echo 4 >$count/scale; make scaled cycles; make scaled cpu-clock\n"),
		0, "%s", scratch_output());
	expect_analysis("out/healthy-cycles", "period-totals", "", 0);
	expect_analysis("out/healthy-cpu-clock", "period-totals", "", 0);
	expect_analysis("out/scaled-cycles", "period-totals", "scaled", 4);
	expect_analysis("out/scaled-cpu-clock", "period-totals", "scaled", 4);
}

Test(period_full, no_later_file_of_a_split_recording_fails)
{
	cr_assert_eq(
		period_guest("5.10",
			     "record split -s -e cycles -c 500000 --switch-output=signal -- "
			     "sh -c \"($busy; kill -USR2 \\$PPID; $busy; true); $busy; true\"\n"),
		0, "%s", scratch_output());
	cr_expect_eq(scratch_shell("set -- $T/out/split.*; test $# = 2 && "
				   "build/perfproof analyze \"$@\""),
		     0, "%s", scratch_output());
}

Test(period_full, cpu_wide_events_and_a_sorted_file_with_lost_records)
{
	cr_assert_eq(
		period_guest(
			"6.12",
			"record wide -a -e page-faults:S -c 1 -- $busy\n"
			"record lost -m 1 -e cycles:S --no-inherit -c 500000 -- "
			"sh -c \"(kill -STOP \\$PPID; usleep 50000; kill -CONT \\$PPID) & exec $busy\"\n"
			"perf inject -b -i lost -o sorted\n"
			"perf report -D -i sorted | grep -q \"PERF_RECORD_LOST:\"\n"),
		0, "%s", scratch_output());
	expect_analysis("out/wide", "period-samples", "", 0);
	cr_expect_eq(
		scratch_shell(
			"for file in lost sorted; do "
			"build/perfproof analyze $T/out/$file >$T/$file.txt || exit; "
			"sed -i -n /period-samples/p $T/$file.txt; done; "
			"cat $T/sorted.txt; test -s $T/lost.txt && cmp $T/lost.txt $T/sorted.txt"),
		0, "%s", scratch_output());
}

/* The first periods of frequency mode are short, and a few with no sample must not end the run. */
Test(period_full, frequency_mode_gives_a_verdict_when_overflows_vanish)
{
	cr_assert_eq(scratch_shell("build/perfproof run period-sum-instructions-freq --repeat 100 "
				   "--quirk period-skid --quirk period-late -o $T/run"),
		     0, "%s", scratch_output());
}

Test(period_full, a_switch_during_a_throttle_costs_no_attempt)
{
	assert_exit(0, "build/perfproof shell -c '(while :; do usleep 37000; done) & "
		       "perfproof run --intrusive period-throttle-cpu-clock --repeat 16 -o run'");
	assert_has(scratch_output(), "16 passed");
}
