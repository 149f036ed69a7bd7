// SPDX-License-Identifier: GPL-2.0
/* What the matrix cannot show of periods: ordinary recordings, and the guest's insides. */
#include <criterion/criterion.h>
#include <stdlib.h>
#include <string.h>

#include "api/results.h"
#include "tests/support/period_guest.h"
#include "tests/support/scratch.h"

TestSuite(period, .init = scratch_make, .fini = scratch_remove);

Test(period, analyze_names_faults_in_ordinary_recordings)
{
	cr_assert_eq(period_guest("6.1", "make() { record $1 -e cycles:S --no-inherit -- $busy; }\n"
					 "make healthy\n"
					 "echo 4 >$count/scale; make scaled; echo 0 >$count/scale\n"
					 "echo 1 >$count/lag; make lagged\n"),
		     0, "%s", scratch_output());
	expect_analysis("out/healthy", "period-samples", "", 0);
	expect_analysis("out/scaled", "period-samples", "scaled", 4);
	expect_analysis("out/lagged", "period-samples", "lagged", 1);
}

/* So the emulator raised every overflow, and the driver threw them away. */
Test(period, each_vanished_overflow_is_a_flag_that_the_driver_cleared)
{
	struct results results;
	struct error error;
	char *said;

	cr_assert_eq(
		period_guest(
			"6.1",
			"perfproof run period-switch -o run >/dev/null; cat $count/flags_cleared >cleared\n"),
		0, "%s", scratch_output());
	cr_assert_eq(results_load(&results, scratch_path("out/run"), &error), 0, "%s", error.text);
	cr_assert_eq(results.items[0].status, STATUS_XFAIL);
	said = xstrdup(results.items[0].reason);
	*strchr(said, ' ') = '\0';
	cr_expect_eq(scratch_shell("test $(cat $T/out/cleared) = %s", said), 0, "%s",
		     results.items[0].reason);
	free(said);
	results_free(&results);
}
