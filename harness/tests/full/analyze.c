// SPDX-License-Identifier: GPL-2.0
/* analyze on recordings made in every ordinary way, and under each fault that it must name. */
#include <criterion/criterion.h>

#include "tests/support/repair_trials.h"
#include "tests/support/scratch.h"
#include "tests/support/trials.h"

TestSuite(analyze_full, .init = scratch_make, .fini = scratch_remove);

#define TIMES_PASS "spe-alignment:pass spe-order:pass spe-decode:pass"
#define NO_CLOCK "spe-alignment:skip spe-order:pass spe-decode:pass"
#define COUNTS "-e cycles:S --no-inherit"

static void expect_trials(const char *flags, const struct trial *trials, size_t count)
{
	struct text problems = { 0 };

	trials_run(flags, trials, count, &problems);
	cr_assert_eq(problems.length, 0, "%s", text_get(&problems));
}

Test(analyze_full, ordinary_recordings_pass_and_equal_perf_script)
{
	static const struct trial trials[] = {
		{ "plain", TRIAL_SPE, .verdicts = TIMES_PASS, .compare = true },
		{ "all", TRIAL_SPE " -a", .verdicts = TIMES_PASS, .compare = true,
		  .bound_ns = LONG_TURN_NS },
		{ "thread", TRIAL_SPE " --per-thread", .verdicts = NO_CLOCK " spe-context:pass" },
		{ "timed-thread", TRIAL_SPE " --per-thread -T", .verdicts = TIMES_PASS },
		{ "snapshots", TRIAL_SPE " -S", .verdicts = TIMES_PASS, .compare = true },
		{ "wrapped", TRIAL_SPE " -S -m,4", .verdicts = TIMES_PASS, .compare = true },
		{ "small", TRIAL_SPE " -m,2", .verdicts = TIMES_PASS, .compare = true },
		{ "packed", TRIAL_SPE " -z", .verdicts = TIMES_PASS, .compare = true },
		{ "pipe", TRIAL_SPE " -o -", .verdicts = TIMES_PASS },
		{ "raw-clock", TRIAL_SPE " -k CLOCK_MONOTONIC_RAW", .verdicts = NO_CLOCK },
		{ "jitter", "-e arm_spe/ts_enable=1,jitter=1/ -c 12000", .verdicts = TIMES_PASS,
		  .compare = true },
		{ "kernel", "-e arm_spe/ts_enable=1/k -c 12000", .verdicts = TIMES_PASS,
		  .compare = true },
		{ "user", "-e arm_spe/ts_enable=1/u -c 12000", .verdicts = TIMES_PASS,
		  .compare = true },
		{ "counts", COUNTS " -c 50000", .verdicts = "period-samples:pass" },
		{ "directory", COUNTS " -c 50000 --threads -z", .verdicts = "period-samples:pass" },
	};

	expect_trials("", trials, ARRAY_SIZE(trials));
}

Test(analyze_full, faults_are_named_with_no_markers)
{
	static const struct trial trials[] = {
		{ "late", TRIAL_SPE, "spe/parameters/skew_ns", 50000,
		  .verdicts = "spe-alignment:offset", .size = 50000 },
		{ "early", TRIAL_SPE " -a", "spe/parameters/skew_ns", -50000,
		  .verdicts = "spe-alignment:offset", .size = -50000 },
		{ "one-cpu", TRIAL_SPE, "spe/parameters/cpu_skew_ns", 200000,
		  .verdicts = "spe-alignment:cpu-offset", .size = 200000 },
		{ "drift", TRIAL_SPE, "spe/parameters/drift_ppm", 500,
		  .verdicts = "spe-alignment:drift", .size = 500 },
		{ "step", TRIAL_SPE, "spe/parameters/step_ns", 1000000,
		  .verdicts = "spe-alignment:step", .size = 1000000 },
		{ "spikes", TRIAL_SPE " -a", "spe/parameters/spike_ns", 1000000,
		  .verdicts = "spe-order:spike", .size = 1000000 },
		{ "zeros", TRIAL_SPE, "spe/parameters/zero", 1,
		  .verdicts = "spe-alignment:zero spe-order:zero" },
		{ "contexts", TRIAL_SPE " -a", "spe/parameters/wrong_context", 1,
		  .verdicts = "spe-context:wrong-task spe-alignment:pass",
		  .bound_ns = LONG_TURN_NS },
		{ "ticks", TRIAL_SPE, "clock/parameters/raw_ticks", 1,
		  .verdicts = "spe-alignment:raw-ticks" },
		{ "no-epoch", TRIAL_SPE, "clock/parameters/zero_lost", 1,
		  .verdicts = "spe-alignment:offset", .note = "the epoch was ignored" },
		{ "scaled", COUNTS " -c 50000", "count/parameters/scale", 4,
		  .verdicts = "period-samples:scaled" },
		{ "lagged", COUNTS " -F 4000", "count/parameters/lag", 1,
		  .verdicts = "period-samples:lagged" },
	};

	expect_trials("--model clock --model count", trials, ARRAY_SIZE(trials));
}

static void expect_repairs(const char *flags)
{
	static const struct repair_trial trials[] = {
		{ "late", "spe/parameters/skew_ns", 213980 * NS_PER_MS, 100 * NS_PER_US },
		{ "early", "spe/parameters/skew_ns", -200000, 100 * NS_PER_US },
		{ "no-epoch", "clock/parameters/zero_lost", 1, 100 * NS_PER_US },
		{ "ticks", "clock/parameters/raw_ticks", 1, 100 * NS_PER_US },
		{ "drift", "spe/parameters/drift_ppm", 20000, 100 * NS_PER_US },
		{ "step", "spe/parameters/step_ns", 20 * NS_PER_MS, 2 * NS_PER_MS },
		{ "back", "spe/parameters/step_ns", -20 * NS_PER_MS, 2 * NS_PER_MS },
		{ "one-cpu", "spe/parameters/cpu_skew_ns", 200000, 100 * NS_PER_US },
	};
	struct text problems = { 0 };

	repair_trials_run(flags, trials, ARRAY_SIZE(trials), &problems);
	cr_assert_eq(problems.length, 0, "%s", text_get(&problems));
}

Test(analyze_full, every_shape_is_repaired_for_perf_6_1)
{
	expect_repairs("");
}

Test(analyze_full, every_shape_is_repaired_for_the_latest_perf)
{
	expect_repairs("--kernel latest --perf latest");
}
