// SPDX-License-Identifier: GPL-2.0
/* `perfproof explore` on the default kernel, from the search to the mail. */
#include <criterion/criterion.h>

#include "explore/search.h"
#include "tests/support/assert_text.h"
#include "tests/support/explored.h"

TestSuite(explore, .init = scratch_make, .fini = scratch_remove);

static struct results results;

Test(explore, a_new_defect_fails_with_a_reproducer_and_known_ones_do_not)
{
	const struct result *found, *known;

	cr_assert_eq(explore_in_scratch("--fault count-twin-scale --programs 60 -j1", &results),
		     EXIT_FAILED, "%s", scratch_output());
	found = results_find(&results, "explore-cycles");
	known = results_find(&results, "explore-reset-after-exit");
	cr_assert(found && result_is(found, DIAGNOSIS_TOO_HIGH), "%s", scratch_output());
	cr_expect_str_eq(found->reproducer, "explore-cycles/reproducer.c");
	cr_expect_leq(result_term_value(found, "operations"), 8);
	cr_assert(known && known->status == STATUS_XFAIL, "%s", scratch_output());

	assert_exit(EXIT_FAILED, "build/perfproof replay $T/out");
	assert_lacks(scratch_output(), "NOT stand");
	assert_exit(
		0,
		"build/perfproof bundle $T/out --case explore-cycles --case explore-reset-after-exit -o $T/b.tar\n"
		"tar -xf $T/b.tar -C $T; cd $T/b; cat explore-cycles/mail.txt explore-reset-after-exit/fix.patch");
	assert_has(scratch_output(), "perfproof explore --fault count-twin-scale --programs 60\n");
	assert_has(scratch_output(), "\nstatic int program(int task)\n");
	assert_has(scratch_output(), "Tested only in QEMU");
	assert_has(scratch_output(), "\n+++ b/kernel/events/core.c\n");
	assert_lacks(scratch_output(), "Signed-off-by");
	assert_exit(EXIT_FAILED, "build/perfproof replay $T/b.tar");

	assert_exit(
		0,
		"cd $T/out; rm -r $(ls -d explore-* | grep -vx 'explore-cycles\\|explore-reset-after-exit')");
	cr_assert_eq(run_reproducers("--fault count-twin-scale"), 0, "%s", scratch_output());
	cr_expect_eq(reproducer_code(scratch_output(), found->name), 1, "%s", scratch_output());
	cr_assert_eq(run_reproducers("--no-models"), 0, "%s", scratch_output());
	cr_expect_eq(reproducer_code(scratch_output(), found->name), 0, "%s", scratch_output());
	cr_expect_eq(reproducer_code(scratch_output(), known->name), 1, "%s", scratch_output());
}

/* The fault strikes in a program that traces. */
Test(explore, a_guest_that_crashes_costs_one_program)
{
	const struct result *crash, *rest;

	cr_assert_eq(explore_in_scratch("--fault kernel-oops --programs 40 -j1", &results),
		     EXIT_FAILED, "%s", scratch_output());
	crash = results_find(&results, "explore-kernel-warning");
	rest = results_find(&results, SEARCH_CASE);
	cr_assert(crash && result_is(crash, DIAGNOSIS_KERNEL_WARNING) && crash->reproducer, "%s",
		  scratch_output());
	cr_expect(rest->status == STATUS_PASS && result_term_value(rest, "programs") == 40);
}
