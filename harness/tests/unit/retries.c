// SPDX-License-Identifier: GPL-2.0
/* When a case is recorded again, which attempt is reported, and what is kept of the others. */
#include <criterion/criterion.h>
#include <stdlib.h>
#include <string.h>

#include "base/files.h"
#include "base/progress.h"
#include "reports/format.h"
#include "run/repeat.h"
#include "tests/support/assert_text.h"
#include "tests/support/sample_runs.h"
#include "tests/support/scratch.h"

static struct result result;

static void end(void)
{
	result_free(&result);
	scratch_remove();
}

TestSuite(retries, .init = scratch_make, .fini = end);

/* Each attempt has a process of its own, so a file counts them. */
static int record(struct evidence *out, const struct plan *plan, struct error *error)
{
	int64_t done = file_number(0, "%s", scratch_path("done"));
	char *next = xasprintf("%d", (int)done + 1);

	fact_set(out, "number", done + 1);
	fact_set(out, "outcome", ((const char *)plan->variant)[done]);
	return file_replace(scratch_path("done"), next, strlen(next), error);
}

static void fail_by(struct result *verdict, int number, int64_t error_ns)
{
	result_fail(verdict, DIAGNOSIS_OFFSET, SUSPECT_KERNEL, "late in try %d", number);
	result_time_error(verdict, error_ns, error_ns);
}

static void judge(struct evidence *in, struct result *verdict)
{
	int number = (int)fact(in, "number");

	if (fact(in, "outcome") == 'w')
		result_inconclusive(verdict, "too wide in try %d", number);
	else if (fact(in, "outcome") == 'a')
		result_anomaly(verdict, "odd in try %d", number);
	else if (fact(in, "outcome") == 'f')
		result_fail(verdict, DIAGNOSIS_OFFSET, SUSPECT_KERNEL, "wrong in try %d", number);
	else if (fact(in, "outcome") == 'p')
		result_pass(verdict, "right in try %d", number);
	else
		fail_by(verdict, number, fact(in, "outcome") - '0');
}

/* For each attempt that may be made: wide, anomaly, fail, pass, or the digit of a failure's size.
 */
static void expect_reported(const char *script, int64_t repeat, int made, const char *reason)
{
	const struct case_type type = { "clock-test", .variant = script, .record = record,
					.judge = judge };
	const struct attempt attempt = {
		&type, &(struct plan){ .seed = 1 }, NULL, 1, 60 * NS_PER_S, -1, 0.25
	};
	char *dir = xstrdup(scratch_path("clock-test"));
	struct error error;

	cr_assert(!dir_remove(scratch_path("done"), &error));
	result_free(&result);
	result_init(&result, type.name, 1);
	cr_assert(
		!repeat_case(attempt, &(struct options){ .repeat = repeat }, dir, &result, &error),
		"%s", error.text);
	cr_expect_eq(file_number(0, "%s", scratch_path("done")), made, "%s", script);
	cr_expect_str_eq(result.reason, reason);
	cr_expect_eq(result.count_bound, attempt.count_bound);
	cr_expect_eq(result.attempt_count, made > 1 ? (size_t)made : 0);
	cr_expect(
		!scratch_shell("grep -qx 'number.%s' %s/facts.tsv", strrchr(reason, ' ') + 1, dir),
		"%s keeps another attempt's evidence", script);
	free(dir);
}

Test(retries, only_too_little_evidence_is_recorded_again)
{
	expect_reported("pf", 1, 1, "right in try 1");
	expect_reported("fp", 1, 1, "wrong in try 1");
	expect_reported("ap", 1, 1, "odd in try 1");
	expect_reported("wap", 1, 2, "odd in try 2");
	expect_reported("wwwp", 1, 3, "too wide in try 1");
	expect_reported("wwp", 1, 3, "right in try 3");
	cr_expect_eq(result_term_value(&result, INCONCLUSIVE_TRIES), 2);
}

Test(retries, under_repeat_no_pass_hides_an_anomaly)
{
	expect_reported("app", 3, 3, "odd in try 1");
	expect_reported("pap", 3, 3, "odd in try 2");
	expect_reported("apf", 3, 3, "wrong in try 3");
	expect_reported("wpw", 3, 3, "right in try 2");
}

Test(retries, under_repeat_no_small_failure_hides_a_large_one)
{
	expect_reported("2p93", 4, 4, "late in try 3");
	expect_reported("22", 2, 2, "late in try 1");
}

Test(retries, every_format_gives_each_attempts_reason_after_it_was_stored)
{
	struct results results;
	struct result loaded;
	struct error error;
	json_t *stored;

	expect_reported("wwp", 1, 3, "right in try 3");
	stored = result_to_json(&result);
	cr_assert(!result_from_json(stored, &loaded, &error));
	sample_run(&results, "board", 0);
	results_add(&results, &loaded);
	verbosity = VERBOSITY_FULL;
	for_each_registered(struct format, format, &formats) {
		char *text = written_run(format->name, &results);

		assert_has(text, "too wide in try 1");
		assert_has(text, "too wide in try 2");
		free(text);
	}
	results_free(&results);
	json_decref(stored);
}
