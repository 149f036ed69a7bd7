// SPDX-License-Identifier: GPL-2.0
#include <criterion/criterion.h>
#include <stdlib.h>

#include "reports/comparison.h"
#include "tests/support/assert_text.h"
#include "tests/support/sample_runs.h"
#include "tests/support/scratch_jobs.h"

#define ABSENT STATUS_COUNT

static struct results old, new;
static struct comparison comparison;

static void begin(void)
{
	sample_run(&old, "juno", 0);
	sample_run(&new, "juno", 1);
}

static void end(void)
{
	comparison_free(&comparison);
	results_free(&old);
	results_free(&new);
}

TestSuite(compare, .init = begin, .fini = end);

Test(compare, every_pair_of_statuses_has_its_kind)
{
	/* Rows are old and columns new: error, pass, fail, skip, xfail, xpass, absent. */
	static const char *const expected[] = {
		"KGN.EG.", "S.NSE.S", "SFKSEFS", "NGN.EG.", "SFNS.FS", "S.NSE.S", "NGN.EG.",
	};
	static const char letters[CHANGE_KINDS] = {
		[CHANGE_NEW_FAILURE] = 'N',   [CHANGE_STOPPED] = 'S', [CHANGE_FIXED] = 'F',
		[CHANGE_NOW_EXPECTED] = 'E',  [CHANGE_MOVED] = 'M',   [CHANGE_STARTED] = 'G',
		[CHANGE_STILL_FAILING] = 'K', [CHANGE_NONE] = '.',
	};

	for (int was = 0; was <= ABSENT; was++) {
		for (int is = 0; is <= ABSENT - (was == ABSENT); is++) {
			end();
			begin();
			if (was != ABSENT)
				sample_result(&old, "clock-a", was, 1, 2);
			if (is != ABSENT)
				sample_result(&new, "clock-a", is, 1, 2);
			comparison_make(&comparison, &old, &new);
			cr_assert_eq(comparison.count, 1);
			cr_expect_eq(letters[comparison.changes->kind], expected[was][is],
				     "%d to %d", was, is);
			cr_expect_eq(comparison_exit_code(&comparison) == EXIT_FAILED,
				     strchr("NS", expected[was][is]) != NULL);
		}
	}
}

Test(compare, a_measurement_moves_only_beyond_its_interval)
{
	const struct measurement before = { "ns", 10, 20, 100 }, point = { "events", 0, 0, 5 };

	cr_expect_not(measurement_moved(&before, &(struct measurement){ "ns", 20, 90, 100 }));
	cr_expect(measurement_moved(&before, &(struct measurement){ "ns", 21, 90, 100 }));
	cr_expect(measurement_moved(&before, &(struct measurement){ "ns", -5, 9, 100 }));
	cr_expect_not(measurement_moved(&before, &(struct measurement){ "ppm", 21, 90, 100 }));
	cr_expect_not(measurement_moved(&point, &(struct measurement){ "events", 4, 4, 5 }));
	cr_expect(measurement_moved(&point, &(struct measurement){ "events", 11, 11, 5 }));
}

Test(compare, the_command_shows_each_kind_and_exits_1_on_a_regression)
{
	scratch_make();
	sample_result(&old, "clock-broke", STATUS_PASS, -1000, 1000);
	sample_result(&new, "clock-broke", STATUS_FAIL, 48200, 54100);
	sample_result(&old, "clock-mended", STATUS_FAIL, 5000, 6000);
	sample_result(&new, "clock-mended", STATUS_PASS, -1000, 1000);
	sample_result(&old, "spe-gone", STATUS_PASS, -1000, 1000);
	sample_result(&old, "spe-worse", STATUS_FAIL, 5000, 6000);
	sample_result(&new, "spe-worse", STATUS_FAIL, 7000, 8000);
	json_object_set_new(new.target, "kernel", json_string("6.12.0"));
	json_array_append_new(json_object_get(new.target, "modelled"), json_string("spe"));
	sample_save(&old, getenv("T"), 0);
	sample_save(&new, getenv("T"), 1);

	assert_exit(1, "build/perfproof compare $T/night-0/juno $T/night-1/juno --format table");
	assert_has(scratch_output(),
		   "New failures\n  clock-broke  pass [-1.00, +1.00] µs -> fail (offset)");
	assert_has(scratch_output(), "No longer checked\n  spe-gone ");
	assert_has(scratch_output(), "Fixed\n  clock-mended ");
	assert_has(scratch_output(), "Measurements that moved\n  spe-worse ");
	assert_has(scratch_output(), "kernel: 6.1.0-50-arm64 -> 6.12.0");
	assert_has(scratch_output(), "modelled: spe (");
	assert_exit(1, "build/perfproof compare $T/night-*/juno --format json");
	assert_has(scratch_output(), "\"regressions\": 2");
	assert_exit(1, "build/perfproof compare $T/night-*/juno --format ktap");
	assert_has(scratch_output(), "\nnot ok 2 spe-gone\n");
	assert_exit(0, "build/perfproof compare $T/night-1/juno $T/night-1/juno/results.json");
	assert_exit(99, "build/perfproof compare $T/night-1/juno $T/nowhere");
	assert_exit(99, "build/perfproof compare $T/night-1 $T");
	assert_has(scratch_output(), "holds 2 runs");
	assert_exit(99, "build/perfproof compare $T/night-*/juno --format lava");
	scratch_remove();
}

Test(compare, two_runs_that_checked_nothing_are_no_pass)
{
	sample_result(&old, "spe-a", STATUS_SKIP, 0, 0);
	sample_result(&new, "spe-a", STATUS_SKIP, 0, 0);
	comparison_make(&comparison, &old, &new);
	cr_assert_eq(comparison_exit_code(&comparison), EXIT_NOTHING_CHECKED);
}
