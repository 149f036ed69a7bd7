/* Sums against READ records, on the one kernel of ours that writes them. */
#include <criterion/criterion.h>

#include "tests/support/period_guest.h"
#include "tests/support/scratch.h"

TestSuite(period_full, .init = scratch_make, .fini = scratch_remove);

Test(period_full, totals_of_child_processes)
{
	cr_assert_eq(
		period_guest(
			"5.10",
			"make() { record $1-$2 -s -e $2 -c 500000 -- sh -c \"$busy; $busy; true\"; }\n"
			"make healthy cycles; make healthy cpu-clock\n"
			"echo 4 >$count/scale; make scaled cycles; make scaled cpu-clock\n"),
		0, "%s", scratch_output());
	expect_analysis("out/healthy-cycles", "period-totals", "", 0);
	expect_analysis("out/healthy-cpu-clock", "period-totals", "", 0);
	expect_analysis("out/scaled-cycles", "period-totals", "scaled", 4);
	expect_analysis("out/scaled-cpu-clock", "period-totals", "scaled", 4);
}
