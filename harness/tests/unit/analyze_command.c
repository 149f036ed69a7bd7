// SPDX-License-Identifier: GPL-2.0
/* perfproof analyze as a user meets it, on recordings of the guest. */
#include <criterion/criterion.h>

#include "api/results.h"
#include "tests/support/analysis.h"
#include "tests/support/scratch.h"
#include "tests/support/synth_run.h"

#define ANALYZE "build/perfproof analyze "
#define RECORDINGS "fixtures/recordings/"
#define HEALTHY RECORDINGS "spe-truncated.data"
#define LATE RECORDINGS "spe-late.data"

TestSuite(analyze_command, .init = scratch_make, .fini = scratch_remove);

static void expect_run(const char *command, int code, const char *part)
{
	cr_assert_eq(scratch_shell("%s", command), code, "%s: %s", command, scratch_output());
	cr_assert(strstr(scratch_output(), part), "%s: %s", command, scratch_output());
}

Test(analyze_command, the_exit_code_says_what_was_found)
{
	expect_run(ANALYZE HEALTHY, EXIT_PASSED, "\nok 4 spe-alignment\n");
	expect_run(ANALYZE RECORDINGS "spe-snapshots.data", EXIT_PASSED, "\nok 4 spe-alignment\n");
	expect_run("cat " HEALTHY " | " ANALYZE "-", EXIT_PASSED, "\nok 4 spe-alignment\n");
	expect_run(ANALYZE "--bound 1ns " HEALTHY, EXIT_PASSED, "spe-alignment # SKIP");
	expect_run(ANALYZE LATE, EXIT_FAILED, "\nnot ok 4 spe-alignment");
	expect_run(ANALYZE RECORDINGS "cycles-threads.data", EXIT_PASSED, " period-samples\n");
	expect_run(ANALYZE "Makefile", EXIT_BROKEN, "Makefile: at byte 0: it is not a perf.data");
	expect_run(ANALYZE "fixtures", EXIT_BROKEN, "file 'data' cannot be opened");
	expect_run(ANALYZE "- - </dev/null", EXIT_BROKEN, "only once");
	expect_run("head -c 12000 " HEALTHY " | " ANALYZE "-", EXIT_PASSED,
		   "cut off at byte 12000");
}

/* It has a TIME_CONV, and no trace. */
static void write_recording(const char *name, bool has_spe, bool has_sample)
{
	const struct perf_event_attr cycles = { .sample_period = 1000,
						.sample_type = SYNTH_ID_FIELDS };
	FILE *stream = fopen(scratch_path(name), "w+");
	struct synth *synth = synth_to(stream, FORM_FILE);

	synth_event(synth, "cycles", &cycles, 1, 1);
	if (has_spe)
		synth_spe_event(synth, 2, 1);
	synth_time_conv(synth, &synth_conv);
	if (has_sample)
		synth_sample(synth, &(struct sample){ .id = 1, .time_ns = NS_PER_S });
	synth_free(synth);
	fclose(stream);
}

Test(analyze_command, an_empty_recording_says_so_and_does_not_exit_0)
{
	write_recording("cycles", false, false);
	write_recording("spe", true, false);
	write_recording("no-trace", true, true);
	write_recording("one-sample", false, true);
	expect_run(ANALYZE "$T/cycles", EXIT_NOTHING_CHECKED, "the recording is empty");
	expect_run(ANALYZE "$T/spe", EXIT_NOTHING_CHECKED, "the recording is empty");
	expect_run(ANALYZE "$T/no-trace", EXIT_NOTHING_CHECKED, "its trace is empty");
	expect_run(ANALYZE HEALTHY " $T/spe", EXIT_NOTHING_CHECKED, "the recording is empty");
	expect_run(ANALYZE "$T/one-sample", EXIT_PASSED, "\nok 1 clock-time-conv\n");
}

Test(analyze_command, several_files_keep_their_results_apart_even_if_one_is_unreadable)
{
	struct results results;
	struct error error;

	expect_run(ANALYZE "-o $T/out " HEALTHY " missing.data " LATE, EXIT_BROKEN, "missing.data");
	cr_assert_eq(results_load(&results, scratch_path("out"), &error), 0, "%s", error.text);
	cr_assert_eq(results_find(&results, "spe-alignment-1")->status, STATUS_PASS);
	cr_assert_eq(results_find(&results, "recording-2")->status, STATUS_ERROR);
	cr_assert_str_eq(results_find(&results, "spe-alignment-3")->diagnosis, "offset");
	cr_assert_str_eq(results_find(&results, "spe-alignment-3")->evidence, LATE);
	cr_assert_eq(json_array_size(results.recordings), 2);
	results_free(&results);
}

Test(analyze_command, neither_earlier_results_nor_the_recording_itself_are_lost)
{
	expect_run(ANALYZE "-o $T/out " HEALTHY, EXIT_PASSED, "");
	expect_run(ANALYZE "-o $T/out " HEALTHY, EXIT_BROKEN, "--force");
	expect_run(ANALYZE "-o $T/out --force " HEALTHY, EXIT_PASSED, "");
	expect_run("cp " HEALTHY " $T/out/a; " ANALYZE "-o $T/out --force $T/out/a", EXIT_BROKEN,
		   "a directory of its own");
	expect_run("cmp " HEALTHY " $T/out/a", 0, "");
}

static void add_time(void *context, const struct spe_sample *sample)
{
	*(uint64_t *)context += sample->time_ns;
}

/* The figures are those of `perf script --itrace=i1i --ns -F time` of perf 6.1. */
Test(analyze_command, spe_times_equal_those_that_perf_script_prints)
{
	FILE *stream = fopen(LATE, "r");
	struct spe_totals totals;
	struct error error;
	uint64_t sum_ns = 0;

	cr_assert_eq(spe_walk(stream, add_time, &sum_ns, &totals, &error), 0, "%s", error.text);
	cr_assert_eq(totals.records, 242);
	cr_assert_eq(sum_ns, UINT64_C(445639247248));
	fclose(stream);
}

Test(analyze_command, a_recording_whose_name_is_not_utf_8_is_bundled_and_replayed)
{
	expect_run("name=$T/$(printf 'caf\\351\\\\x41.data'); cp " LATE " \"$name\"\n" ANALYZE
		   "-o $T/out \"$name\"",
		   EXIT_FAILED, "caf\\xe9");
	expect_run(
		"build/perfproof bundle $T/out -o $T/b.tar; tar xOf $T/b.tar b/spe-alignment/mail.txt",
		EXIT_PASSED, " ticks at 62.5 MHz");
	expect_run("build/perfproof replay $T/b.tar", EXIT_FAILED, "the verdict stands");
	expect_run("build/perfproof replay $T/out", EXIT_FAILED, "not ok 4 spe-alignment");
	cr_expect(!strstr(scratch_output(), "no longer where"));
}

Test(analyze_command, an_output_that_cannot_be_made_is_named_with_its_own_cause)
{
	/* Not even root can make a directory there. */
	expect_run(ANALYZE "-o /sys/new/out " LATE, EXIT_BROKEN,
		   "cannot create the directory /sys/new");
	cr_expect(!strstr(scratch_output(), "No such file"), "%s", scratch_output());
}
