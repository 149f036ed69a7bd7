// SPDX-License-Identifier: GPL-2.0
/* analyze on what the real driver and perf write. The full tests have every mode and fault. */
#include <criterion/criterion.h>

#include "tests/support/repair_trials.h"
#include "tests/support/scratch.h"
#include "tests/support/trials.h"

TestSuite(analyze_guest, .init = scratch_make, .fini = scratch_remove);

#define ALL_PASS "spe-alignment:pass spe-order:pass spe-decode:pass spe-context:pass"

Test(analyze_guest, healthy_recordings_pass_and_equal_perf_script_and_faults_are_named)
{
	static const struct trial trials[] = {
		{ "plain", TRIAL_SPE, .verdicts = ALL_PASS, .compare = true },
		{ "snapshots", TRIAL_SPE " -a -S -m,8", .verdicts = ALL_PASS,
		  .bound_ns = LONG_TURN_NS },
		{ "pipe", TRIAL_SPE " -m,2 -o -", .verdicts = ALL_PASS },
		{ "early", TRIAL_SPE, "spe/parameters/skew_ns", -50000,
		  .verdicts = "spe-alignment:offset", .size = -50000 },
		{ "step", TRIAL_SPE, "spe/parameters/step_ns", 1000000,
		  .verdicts = "spe-alignment:step", .size = 1000000 },
	};
	struct text problems = { 0 };

	trials_run("--quirk spe-layouts --quirk spe-masked-samples", trials, ARRAY_SIZE(trials),
		   &problems);
	cr_assert_eq(problems.length, 0, "%s", text_get(&problems));
}

Test(analyze_guest, perf_script_puts_repaired_samples_between_their_markers)
{
	static const struct repair_trial trials[] = {
		{ "late", "spe/parameters/skew_ns", 213980 * NS_PER_MS, 100 * NS_PER_US },
		{ "back", "spe/parameters/step_ns", -20 * NS_PER_MS, 2 * NS_PER_MS },
	};
	struct text problems = { 0 };

	repair_trials_run("", trials, ARRAY_SIZE(trials), &problems);
	cr_assert_eq(problems.length, 0, "%s", text_get(&problems));
}
