// SPDX-License-Identifier: GPL-2.0
/* What analyze tells a user of an ordinary recording: its summary, its advice and what comes next.
 */
#include <criterion/criterion.h>
#include <jansson.h>
#include <unistd.h>

#include "tests/support/assert_text.h"
#include "tests/support/synth_profile.h"

#define ANALYZE "build/perfproof analyze "
#define LATE "fixtures/recordings/spe-late.data"
#define VERDICTS "../shared/verdicts/"

TestSuite(analyze_summary, .init = scratch_make, .fini = scratch_remove);

static void write_profile(const char *name, struct synth_profile profile)
{
	FILE *stream = fopen(scratch_path(name), "w+");
	struct synth *synth = synth_to(stream, FORM_FILE);

	synth_profile(synth, profile);
	synth_free(synth);
	fclose(stream);
}

Test(analyze_summary, it_comes_before_the_results_in_every_format)
{
	static const char *const formats[] = { "table", "ktap", "lava", "junit", "kcidb", "html" };

	write_profile("noisy", (struct synth_profile){ .is_noisy = true });
	for (size_t i = 0; i < ARRAY_SIZE(formats); i++) {
		const char *text;

		assert_exit(EXIT_PASSED, ANALYZE "$T/noisy --format %s", formats[i]);
		text = scratch_output();
		assert_has(text, "of the perf clock (sched_clock)");
		assert_has(text, "of 3 tasks on CPUs 0-1");
		assert_has(text, "asked for 4,000 a second");
		assert_has(text, "of the profile, on CPUs 0-1 from");
		assert_has(text, "throttled");
		cr_assert_lt(strstr(text, "of 3 tasks"), strstr(text, "sample-order"), "%s", text);
	}
}

Test(analyze_summary, json_has_its_figures_and_a_stored_run_shows_them_again)
{
	json_t *json, *recording, *event;

	write_profile("clean", (struct synth_profile){ 0 });
	assert_exit(EXIT_PASSED, ANALYZE "$T/clean --format json -o $T/out 2>/dev/null");
	json = json_loads(scratch_output(), 0, NULL);
	recording = json_array_get(json_object_get(json, "recordings"), 0);
	event = json_array_get(json_object_get(recording, "event_samples"), 0);
	cr_assert_eq(json_integer_value(json_object_get(recording, "duration_ns")),
		     200 * PROFILE_SLICE_NS);
	cr_assert_eq(json_integer_value(json_object_get(event, "samples")), 4000);
	cr_assert_null(json_object_get(recording, "lost"));
	json_decref(json);
	assert_exit(EXIT_PASSED, "build/perfproof report $T/out --format table");
	assert_has(scratch_output(), "cycles: 4,000 samples, 8,00");
	assert_has(scratch_output(), "nothing is reported lost or throttled");
}

Test(analyze_summary, require_turns_a_skip_into_a_failure)
{
	write_profile("clean", (struct synth_profile){ 0 });
	assert_exit(EXIT_PASSED, ANALYZE "$T/clean --require sample-order --require 'sample-r*'");
	assert_exit(EXIT_FAILED, ANALYZE "$T/clean --require 'spe-*'");
	assert_has(scratch_output(), "not ok 4 spe-alignment");
	assert_exit(EXIT_BROKEN, ANALYZE "$T/clean --require sample-ordre");
	assert_has(scratch_output(), "sample-order");
	/* run has no such cases, and must not offer them. */
	assert_exit(EXIT_BROKEN, "build/perfproof run 'sample-*'");
	assert_lacks(scratch_output(), "did you mean 'sample-");
}

Test(analyze_summary, a_failure_names_the_next_command_and_v_lists_bad_samples)
{
	write_profile("it's skewed", (struct synth_profile){ .cpu_skew_ns = 50000 });
	assert_exit(EXIT_FAILED, "cd $T; $OLDPWD/" ANALYZE "it* --format table");
	assert_has(scratch_output(), "still usable: totals");
	assert_has(scratch_output(), "next: perf report -D -i 'it'\\''s skewed'");
	assert_lacks(scratch_output(), "bad sample 1");
	assert_exit(EXIT_FAILED, ANALYZE "$T/it* --format table -v");
	assert_has(scratch_output(), "bad sample 2: cycles, task 50");
	assert_exit(EXIT_FAILED, ANALYZE LATE " --format table");
	assert_has(scratch_output(), "next: perfproof repair " LATE " -o " LATE ".repaired\n");
}

Test(analyze_summary, public_files_get_what_their_users_need_to_hear)
{
	if (access(VERDICTS, R_OK))
		cr_skip_test("there is no " VERDICTS);
	assert_exit(EXIT_PASSED, ANALYZE VERDICTS "public-lost.data");
	assert_has(scratch_output(), "651 records were lost and 55 samples were kept");
	assert_has(scratch_output(), "record with simpleperf record");
	assert_lacks(scratch_output(), "record with perf");
	scratch_shell(ANALYZE VERDICTS "public-throttled.data");
	assert_has(scratch_output(), "throttled 4,808 times and 1 sample was kept");
	assert_exit(EXIT_FAILED, ANALYZE VERDICTS "public-impossible-period.data");
	assert_has(scratch_output(),
		   "6.07e+13 cycles:uppp (60,692,868,460,150), in a run of 0.38 s");
	assert_has(scratch_output(), "only arm64 has SPE");
}
