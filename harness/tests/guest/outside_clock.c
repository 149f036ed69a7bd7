// SPDX-License-Identifier: GPL-2.0
/* counter-rate while its outside clock is adjusted. The matrix has the quirks' own rows. */
#include <criterion/criterion.h>

#include "tests/support/assert_text.h"
#include "tests/support/scratch_jobs.h"

TestSuite(outside_clock, .init = scratch_make, .fini = scratch_remove);

/* The guest is its own host, through an ssh that only runs the command. */
Test(outside_clock, a_host_that_is_slewed_and_stepped_passes)
{
	scratch_write(
		"script",
		"echo 'while [ $# -gt 1 ]; do shift; done; exec sh -c \"$1\"' >/ssh\n"
		"(sleep 1.5; date -s @2000000000) &\n"
		"PERFPROOF_SSH_COMMAND='sh /ssh' perfproof run counter-rate --target ssh:board -o run\n");
	assert_exit(
		0,
		"build/tools/guest --no-models --no-perf --quirk clock-slew=80000 -o $T/out $T/script");
	assert_has(scratch_output(), "by the host's raw clock the counter runs at CNTFRQ's");
}
