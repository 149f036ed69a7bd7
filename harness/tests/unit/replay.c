// SPDX-License-Identifier: GPL-2.0
/* replay of a result directory, on copies of a stored run and on analyses of made-up recordings. */
#include <criterion/criterion.h>
#include <string.h>

#include "bundle/replay_run.h"
#include "run/expect.h"
#include "tests/support/assert_text.h"
#include "tests/support/synth_run.h"

#define STORED "fixtures/recordings/format-1"
#define REPLAY "build/perfproof replay "
/* The second CPU's CNTFRQ, in the evidence of a case that passed. */
#define SPOIL "sed -i '3s/[0-9]*$/19200000/' $T/run/counter-frequency/frequencies.tsv"

static struct results stored, again;
static struct error error;

static void begin(void)
{
	scratch_make();
	assert_exit(0, "cp -r " STORED "/run $T/run");
	cr_assert(!results_load(&stored, scratch_path("run"), &error), "%s", error.text);
}

static void end(void)
{
	results_free(&stored);
	results_free(&again);
	scratch_remove();
}

TestSuite(replay, .init = begin, .fini = end);

/* Leaves the stored run with one result, for the test to change. */
static struct result *keep_only(const char *name)
{
	struct result *kept = results_find(&stored, name), copy = *kept;

	*kept = (struct result){ 0 };
	while (stored.count)
		result_free(&stored.items[--stored.count]);
	return results_add(&stored, &copy);
}

static const struct result *expect_again(const char *name, enum status status, enum exit_code code)
{
	const struct result *result;

	results_free(&again);
	cr_assert(!results_save(&stored, &error) && !replay_run(&again, stored.dir, &error), "%s",
		  error.text);
	result = results_find(&again, name);
	cr_assert(result, "%s", name);
	cr_assert_eq(result->status, status, "%s: %s", status_name(result->status), result->reason);
	cr_assert_eq(results_exit_code(&again), code);
	return result;
}

Test(replay, a_stored_pass_that_now_fails_exits_1_and_the_dir_is_untouched)
{
	keep_only("counter-frequency");
	expect_again("counter-frequency", STATUS_PASS, EXIT_PASSED);
	assert_exit(0, SPOIL "; cp -a $T/run $T/before");
	assert_exit(1, REPLAY "$T/run/ --format json");
	assert_has(scratch_output(), "\"diagnosis\": \"diverged\"");
	assert_has(scratch_output(), "the verdict does NOT stand: the run says pass");
	assert_exit(1, REPLAY "$T/run/results.json --format html");
	assert_exit(0,
		    "diff -r $T/before $T/run; [ -z \"$(find $T/run -newer $T/before/results.json "
		    "! -name frequencies.tsv ! -type d)\" ]");
}

Test(replay, the_stored_bound_applies_and_so_does_require)
{
	struct result *result = keep_only("clock-time-offset");
	struct strlist command = { 0 };

	/* Without the fault: the time since the page's update is that since the first read(). */
	assert_exit(
		0,
		"cd $T/run/clock-time-offset; awk -v OFS='\\t' 'NR > 1 { $5 = int(($6 + $8) / 2) - $3 } 1' "
		"readings.tsv >new; mv new readings.tsv");
	expect_again(result->name, STATUS_PASS, EXIT_PASSED);
	result->bound_ns = 20;
	cr_assert(expect_again(result->name, STATUS_SKIP, EXIT_NOTHING_CHECKED)->inconclusive);
	strlist_add_all(&command, "perfproof", "run", "--require", "clock-*", NULL);
	json_object_set_new(stored.run, "command", strlist_to_json(&command));
	cr_assert_str_eq(expect_again(result->name, STATUS_FAIL, EXIT_FAILED)->diagnosis,
			 "missing");
	strlist_free(&command);
}

Test(replay, the_stored_count_bound_applies_and_an_older_run_has_the_default)
{
	struct result *result = keep_only("counter-frequency");

	cr_assert_eq(result->count_bound, DEFAULT_COUNT_BOUND);
	result->count_bound = 0.005;
	cr_assert_eq(expect_again(result->name, STATUS_PASS, EXIT_PASSED)->count_bound, 0.005);
}

Test(replay, evidence_that_was_not_kept_is_no_pass_and_forgets_no_failure)
{
	result_note(results_find(&stored, "counter-rate"),
		    "to save space, this evidence was not kept: outside.tsv");
	assert_exit(0, "rm -r $T/run/counter-frequency $T/run/clock-time-offset/*.tsv");
	expect_again("counter-rate", STATUS_SKIP, EXIT_FAILED);
	expect_again("counter-frequency", STATUS_SKIP, EXIT_FAILED);
	expect_again("clock-time-offset", STATUS_FAIL, EXIT_FAILED);
	keep_only("counter-frequency");
	expect_again("counter-frequency", STATUS_SKIP, EXIT_NOTHING_CHECKED);
}

Test(replay, what_no_judge_sees_stays_as_it_was)
{
	struct result *result = keep_only("counter-frequency");

	result_fail(result, DIAGNOSIS_KERNEL_WARNING, SUSPECT_KERNEL, "the kernel complained");
	expect_again(result->name, STATUS_FAIL, EXIT_FAILED);
	result_error(result, "timed out");
	expect_again(result->name, STATUS_ERROR, EXIT_BROKEN);
}

Test(replay, damaged_evidence_is_an_error)
{
	keep_only("counter-frequency");
	assert_exit(0, "printf '1\\t62' >>$T/run/counter-frequency/frequencies.tsv");
	assert_has(expect_again("counter-frequency", STATUS_ERROR, EXIT_BROKEN)->reason, "line 4");
	assert_exit(99, REPLAY "$T/run/counter-frequency");
	assert_has(scratch_output(), "there is no results.json");
}

Test(replay, the_runs_own_expectations_apply_after_their_file_has_gone)
{
	struct expectations *set = expectations_parse(
		"mine", "counter-f* diagnosis=zero,diverged kernel=6.1 -- bug #12 -- open\n",
		&error);
	struct result *result = keep_only("counter-frequency");
	struct strlist names = { 0 };

	strlist_add(&names, result->name);
	json_object_set_new(stored.run, "expectations", expectations_to_json(set, &names));
	expect_again(result->name, STATUS_XPASS, EXIT_PASSED);
	assert_exit(0, SPOIL);
	cr_assert_str_eq(expect_again(result->name, STATUS_XFAIL, EXIT_PASSED)->expected,
			 "bug #12 -- open");

	/* An older run kept only the match. */
	json_object_del(stored.run, "expectations");
	result_fail(result, DIAGNOSIS_DIVERGED, SUSPECT_FIRMWARE, "as before");
	result->status = STATUS_XFAIL;
	result->expected = xstrdup("known");
	expect_again(result->name, STATUS_XFAIL, EXIT_PASSED);
	*result->diagnosis = 'x';
	expect_again(result->name, STATUS_FAIL, EXIT_FAILED);
	expectations_free(set);
	strlist_free(&names);
}

Test(replay, the_one_run_that_was_kept_does_not_clear_the_other_failures)
{
	struct result *result = keep_only("counter-frequency");

	result_fail(result, DIAGNOSIS_DIVERGED, SUSPECT_FIRMWARE, "by an older judge");
	result->runs = 10;
	result->failures = 1;
	expect_again(result->name, STATUS_PASS, EXIT_PASSED);
	result->failures = 3;
	cr_assert(expect_again(result->name, STATUS_SKIP, EXIT_NOTHING_CHECKED)->anomaly);
	assert_exit(0, SPOIL);
	cr_assert_eq(expect_again(result->name, STATUS_FAIL, EXIT_FAILED)->failures, 3);
}

Test(replay, a_killed_run_a_lab_and_an_unpacked_bundle)
{
	assert_exit(0,
		    "mkdir $T/lab; cp -r $T/run $T/lab/killed; cd $T/lab/killed; rm results.json; "
		    "head -n 4 ../../run/journal.jsonl >journal.jsonl");
	assert_exit(99, REPLAY "$T/lab/killed");
	assert_has(scratch_output(), "\nok 1 clock-parameters\n");

	keep_only("counter-frequency");
	json_object_set_new(stored.run, "board", json_string("second"));
	cr_assert(!results_save(&stored, &error));
	assert_exit(1, SPOIL "; cp -r $T/run $T/lab/second; " REPLAY "$T/lab");
	assert_has(scratch_output(), "not ok 7 second.counter-frequency");

	assert_exit(1, "mkdir $T/b; tar xf " STORED
		       "/late.tar -C $T/b --strip-components=1; " REPLAY "$T/b");
	assert_has(scratch_output(), "the verdict stands");
}

static void record(const char *name, int64_t skew_ns)
{
	FILE *out = fopen(scratch_path(name), "we");
	struct synth *synth = synth_to(out, FORM_FILE);

	synth_run(synth, (struct synth_run){ .skew_ns = skew_ns });
	synth_free(synth);
	fclose(out);
}

Test(replay, an_analysis_is_made_again_from_its_recordings)
{
	record("a.data", 0);
	record("b.data", 0);
	assert_exit(0, "p=$PWD/build/perfproof; cd $T; $p analyze a.data b.data --bound 900us "
		       "--count-bound 0.7%% -o out");
	assert_exit(0, REPLAY "$T/out --format json");
	assert_has(scratch_output(), "\"bound_ns\": 900000");
	assert_has(scratch_output(), "\"count_bound\": 0.007,");
	cr_assert(!strstr(scratch_output(), "\"count_bound\": 0.01,"));
	record("b.data", 50000);
	assert_exit(1, REPLAY "$T/out");
	assert_has(scratch_output(), " spe-alignment-2\n# SPE time is");
	assert_exit(99, "echo rubbish >$T/b.data; " REPLAY "$T/out");
	assert_exit(4, "rm $T/?.data; " REPLAY "$T/out");
	assert_has(scratch_output(), "no longer where it was");
}
