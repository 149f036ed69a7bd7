// SPDX-License-Identifier: GPL-2.0
/* The sample-* checks: each has faults that trip it and no other, and noise that trips none. */
#include <criterion/criterion.h>
#include <glob.h>
#include <time.h>

#include "tests/support/analysis.h"
#include "tests/support/assert_text.h"
#include "tests/support/synth_profile.h"

#define PROFILE(...) ((struct synth_profile){ __VA_ARGS__ })

static struct analysis analysis;

static void release(void)
{
	analysis_free(&analysis);
}

TestSuite(analyze_samples, .fini = release);

static void judge_synth(struct synth *synth)
{
	const struct analyze_options options = { .bound_ns = NS_PER_MS, .count_bound = 0.01 };
	struct error error;

	analysis_free(&analysis);
	cr_assert(!analyze_stream(synth_finish(synth), &options, &analysis, &error), "%s",
		  error.text);
	synth_free(synth);
}

static void judge(struct synth_profile profile)
{
	struct synth *synth = synth_new(profile.seed % 2 ? FORM_PIPE : FORM_FILE);

	synth_profile(synth, profile);
	judge_synth(synth);
}

static const struct result *expect(const char *name, enum status status, const char *words)
{
	const struct result *result = analysis_find(&analysis, name);

	cr_assert_eq(result->status, status, "%s: %s", name, result->reason);
	assert_has(result->reason, words);
	return result;
}

/* The names are those of all the results that fail, with spaces between them. */
static void expect_failures(const char *names)
{
	for (size_t i = 0; i < analysis.result_count; i++) {
		const struct result *result = analysis.results[i];
		AUTO_FREE char *notes = strlist_join(&result->notes, "\n");

		cr_assert_eq(result->status == STATUS_FAIL, strstr(names, result->name) != NULL,
			     "%s: %s", result->name, result->reason);
		if (result->status == STATUS_FAIL)
			assert_has(notes, "still usable");
	}
}

static const struct result *expect_only(const char *name, const char *diagnosis, const char *words)
{
	const struct result *result = expect(name, STATUS_FAIL, words);

	expect_failures(name);
	cr_assert_str_eq(result->diagnosis, diagnosis);
	return result;
}

Test(analyze_samples, noisy_healthy_profiles_pass_every_check)
{
	for (uint64_t seed = 0; seed < 24; seed++) {
		bool is_timer = seed & 2;

		judge(PROFILE(.seed = seed, .cpus = 2 + seed % 5, .is_timer = is_timer,
			      .is_noisy = true, .chain_depth = seed & 4));
		expect_failures("");
		expect("sample-order", STATUS_PASS, "in order");
		expect("sample-task", STATUS_PASS, "within its time slices");
		expect("sample-cpus", STATUS_PASS, "is within 20 µs of the others");
		expect(is_timer ? "sample-clock" : "sample-period", STATUS_PASS, "periods");
		expect("sample-rate", STATUS_PASS, "4,000 was asked for");
		expect("sample-repeat", STATUS_PASS, "none of");
		judge(PROFILE(.seed = seed, .is_timer = is_timer, .is_noisy = true,
			      .no_switches = true));
		expect_failures("");
	}
}

Test(analyze_samples, too_few_samples_pass_nothing)
{
	judge(PROFILE(.cpus = 1, .slices = 1, .interval_ns = PROFILE_SLICE_NS / 4));
	for (size_t i = 0; i < analysis.result_count; i++)
		if (starts_with(analysis.results[i]->name, "sample-"))
			expect(analysis.results[i]->name, STATUS_SKIP, "");
}

Test(analyze_samples, a_sample_that_goes_back_or_has_no_time_fails_order)
{
	const struct result *result;

	judge(PROFILE(.wrong_time_ns = -2 * PROFILE_INTERVAL_NS));
	result = expect_only("sample-order", "backwards", "1 of 4,000 samples went back");
	cr_assert_float_eq(result->measurement.low, PROFILE_INTERVAL_NS,
			   PROFILE_INTERVAL_NS / 50.0);
	judge(PROFILE(.zero_time = true));
	expect_only("sample-order", "zero", "is 0 in 1 of 4,000");
}

Test(analyze_samples, samples_outside_a_life_or_a_time_slice_fail)
{
	judge(PROFILE(.sample_skew_ns = -NS_PER_MS, .no_switches = true));
	expect_only("sample-task", "wrong-task", "before its task's FORK record");
	judge(PROFILE(.sample_skew_ns = NS_PER_MS, .no_switches = true));
	expect_only("sample-task", "wrong-task", "after its task's EXIT record");
	judge(PROFILE(.wrong_time_ns = -PROFILE_SLICE_NS));
	expect("sample-task", STATUS_FAIL, "before its task was switched in");
	expect_failures("sample-task sample-order");
}

Test(analyze_samples, a_skew_between_cpus_puts_a_task_on_two_at_once)
{
	for (int64_t skew_ns = -50000; skew_ns <= 50000; skew_ns += 100000) {
		const struct result *result;

		judge(PROFILE(.cpu_skew_ns = skew_ns));
		result = expect_only("sample-cpus", "cpu-offset", "on two CPUs at once");
		cr_assert_eq(result->measurement.low, 50000 - PROFILE_MOVE_NS);
	}
	judge(PROFILE(.cpu_skew_ns = PROFILE_MOVE_NS / 2));
	expect("sample-cpus", STATUS_PASS, "is within 30 µs of the others");
}

Test(analyze_samples, a_period_that_no_cpu_could_count_fails)
{
	judge(PROFILE(.wrong_period = UINT64_C(1) << 40));
	expect_only("sample-period", "too-high", "1,099,511,627,776");
	judge(PROFILE(.wrong_period = 100000000));
	expect_only("sample-period", "too-high", "between samples that are");
	/* The kernel does change it by this much. */
	judge(PROFILE(.wrong_period = 4000000));
	expect_failures("");
}

Test(analyze_samples, a_timer_that_disagrees_with_its_timestamps_fails)
{
	judge(PROFILE(.is_timer = true, .interval_ns = PROFILE_INTERVAL_NS * 3 / 4));
	expect_only("sample-clock", "too-high", "more time than passed");
	judge(PROFILE(.is_timer = true, .interval_ns = PROFILE_INTERVAL_NS * 3 / 2));
	expect_only("sample-clock", "scaled", "no whole number of periods");
	/* NTP can slew a timer so, and a late one skips whole periods. */
	judge(PROFILE(.is_timer = true, .interval_ns = PROFILE_INTERVAL_NS * 92 / 100));
	expect("sample-clock", STATUS_SKIP, "NTP");
	judge(PROFILE(.is_timer = true, .interval_ns = 2 * PROFILE_INTERVAL_NS));
	expect_failures("");
}

Test(analyze_samples, another_rate_or_period_than_was_asked_for_is_never_a_pass)
{
	judge(PROFILE(.interval_ns = PROFILE_INTERVAL_NS / 4));
	expect_only("sample-rate", "too-high", "over twice as fast");
	judge(PROFILE(.is_timer = true, .wrong_period = 2 * PROFILE_INTERVAL_NS));
	expect("sample-rate", STATUS_SKIP, "another period than their event");
	judge(PROFILE(.interval_ns = 4 * PROFILE_INTERVAL_NS));
	expect("sample-rate", STATUS_SKIP, "came steadily every 1");
}

Test(analyze_samples, a_copy_fails_as_that_and_not_as_disorder)
{
	judge(PROFILE(.repeated = true));
	cr_assert_null(expect_only("sample-repeat", "repeated", "1 of 4,001 samples")->defect);
	judge(PROFILE(.reread = true));
	cr_assert_str_eq(expect_only("sample-repeat", "repeated", "3 of 4,003 samples")->defect,
			 "perf-rereads-ring");
}

/* Two samples of one event on one CPU, of which the second is the earlier, and ten in order. */
static void judge_step_back(struct perf_event_attr attr, uint16_t misc)
{
	struct synth *synth = synth_new(FORM_FILE);

	attr.sample_period = 1;
	attr.sample_type = attr.sample_type ?: SYNTH_ID_FIELDS;
	synth_event(synth, "event", &attr, 1, 1);
	for (uint64_t i = 0; i < 12; i++)
		synth_record(synth, PERF_RECORD_SAMPLE, misc,
			     (uint64_t[]){ 1, 7 | UINT64_C(7) << 32,
					   NS_PER_S + (i == 5 ? 35 : 10 * i) * NS_PER_US, 0 },
			     32, NULL);
	judge_synth(synth);
}

Test(analyze_samples, what_may_legally_step_back_does_not_fail)
{
	judge_step_back((struct perf_event_attr){ 0 }, PERF_RECORD_MISC_KERNEL);
	expect_only("sample-order", "backwards", "5 µs earlier");
	judge_step_back((struct perf_event_attr){ .type = PERF_TYPE_TRACEPOINT },
			PERF_RECORD_MISC_KERNEL);
	expect("sample-order", STATUS_PASS, "");
	judge_step_back((struct perf_event_attr){ .type = PERF_TYPE_TRACEPOINT },
			PERF_RECORD_MISC_USER);
	expect_failures("sample-order");
	judge_step_back((struct perf_event_attr){ .use_clockid = 1, .clockid = CLOCK_REALTIME }, 0);
	expect("sample-order", STATUS_SKIP, "can be set");
	judge_step_back((struct perf_event_attr){ .write_backward = 1 }, 0);
	expect("sample-order", STATUS_SKIP, "written backwards");
}

Test(analyze_samples, a_run_of_samples_may_end_in_one_with_no_valid_cpu)
{
	const struct perf_event_attr attr = { .sample_period = 1000,
					      .sample_type = SYNTH_ID_FIELDS };
	struct synth *synth = synth_new(FORM_FILE);

	synth_event(synth, "cycles", &attr, 1, 1);
	for (int32_t i = 0; i < 40; i++)
		synth_sample(synth, &(struct sample){ .id = 1,
						      .tid = 7,
						      .cpu = i % 10 == 9 ? MAX_CPUS : i / 10,
						      .time_ns = NS_PER_S + i * NS_PER_MS });
	judge_synth(synth);
	expect_failures("");
}

Test(analyze_samples, every_public_recording_with_ten_samples_gets_a_pass_and_no_failure)
{
	const struct analyze_options options = { .bound_ns = NS_PER_MS };
	size_t judged = 0;
	glob_t files;

	if (glob("../shared/corpus/*.data", 0, NULL, &files))
		cr_skip_test("there is no corpus");
	for (char **path = files.gl_pathv; *path; path++) {
		struct error error;
		AUTO_READER struct reader *reader = reader_open(*path, &error);
		bool passes = false;

		analysis_free(&analysis);
		if (!reader || analyze(reader, &options, &analysis, &error))
			continue;
		for (size_t i = 0; i < analysis.result_count; i++) {
			const struct result *result = analysis.results[i];

			if (!starts_with(result->name, "sample-"))
				continue;
			cr_assert_neq(result->status, STATUS_FAIL, "%s: %s", *path, result->reason);
			passes |= result->status == STATUS_PASS;
		}
		cr_assert(passes || reader_recording(reader)->samples < 10, "%s", *path);
		judged += passes;
	}
	cr_assert_gt(judged, 0);
	globfree(&files);
}

Test(analyze_samples, samples_past_a_limit_are_said_to_be_unjudged)
{
	const struct perf_event_attr attr = { .sample_period = 1000,
					      .sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME };
	struct synth *synth = synth_new(FORM_FILE);
	AUTO_FREE char *warnings = NULL;

	synth_event(synth, "cycles", &attr, 1, 1);
	for (int32_t tid = 1; tid <= 262144 + 5; tid++)
		synth_sample(synth,
			     &(struct sample){ .id = 1, .tid = tid, .time_ns = NS_PER_S + tid });
	judge_synth(synth);
	warnings = strlist_join(&analysis.warnings, "\n");
	assert_has(warnings,
		   "196,613 samples were not judged, since they lie beyond the first 65,536");
	assert_has(warnings, "5 samples were not held against the lives of their tasks");
}
