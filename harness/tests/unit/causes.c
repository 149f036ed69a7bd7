// SPDX-License-Identifier: GPL-2.0
/* Which failures share a cause, which causes are proposed, and what the experiments show. */
#include <criterion/criterion.h>

#include "api/case.h"
#include "api/experiment.h"
#include "reports/cause.h"
#include "reports/explain.h"
#include "reports/failure.h"
#include "tests/support/assert_text.h"
#include "tests/support/sample_runs.h"

static struct results run;

static void begin(void)
{
	sample_run(&run, "a", 0);
}

static void end(void)
{
	results_free(&run);
}

TestSuite(causes, .init = begin, .fini = end);

static struct result *late(const char *name, int64_t error_ns, unsigned int suspects)
{
	struct result *result =
		sample_result(&run, name, STATUS_FAIL, error_ns - 1000 - (int64_t)run.count * 100,
			      error_ns + 1000);

	result->suspects = suspects;
	return result;
}

Test(causes, only_failures_with_the_same_error_share_one)
{
	static const size_t expected[] = { 1, 1, 2, 2, 4, 5, 2, 7, 8 };
	const unsigned int trace = SUSPECT_HARDWARE | SUSPECT_KERNEL;
	AUTO_FREE size_t *leads = NULL;

	late("clock-stability", 9000, SUSPECT_KERNEL);
	late("counter-skew", 9000, trace | SUSPECT_FIRMWARE);
	late("spe-alignment", 50000, trace);
	late("spe-snapshot", 50500, trace);
	late("spe-physical-time", 2 * NS_PER_S, trace);
	late("etm-alignment", 50000, trace);
	result_require(sample_result(&run, "spe-coverage", STATUS_SKIP, 0, 0), "required");
	for (int i = 0; i < 2; i++) {
		struct result *count =
			sample_result(&run, i ? "stat-a" : "stat-b", STATUS_SKIP, 0, 0);

		result_fail(count, DIAGNOSIS_TOO_LOW, SUSPECT_KERNEL, "event %d is short", i);
		result_measure(count, "events", -24, -24, 0);
	}
	leads = causes_find(&run, NULL);
	for (size_t i = 0; i < run.count; i++)
		cr_expect_eq(leads[i], expected[i], "%s", run.items[i].name);
}

Test(causes, no_proposed_cause_names_a_suspect_that_is_ruled_out)
{
	size_t proposed = 0;

	for_each_registered(struct defect, defect, defects()) {
		for (unsigned int suspects = 1; defect->match_count && suspects < 16; suspects++) {
			struct result result = { .name = defect->matches->glob,
						 .suspects = suspects,
						 .defect = (char *)defect->id };
			AUTO_STRLIST struct strlist lines = { 0 };

			snprintf(result.diagnosis, sizeof(result.diagnosis), "%s",
				 defect->matches->diagnoses.items[0]);
			possible_causes(&(struct results){ 0 }, &result, &lines);
			for (size_t i = 0; i < lines.count; i++, proposed++)
				cr_expect(suspects & SUSPECT_FIRMWARE ||
						  (!strcasestr(lines.items[i], "firmware") &&
						   !strstr(lines.items[i], "CNTVOFF")),
					  "%s", lines.items[i]);
		}
	}
	cr_assert_gt(proposed, 100);
}

Test(causes, every_fix_has_its_id_and_every_stock_command_its_wrong_output)
{
	for_each_registered(struct defect, defect, defects())
		cr_expect(!defect->fixed_by || strspn(defect->fixed_by, "0123456789abcdef") == 12,
			  "%s", defect->id);
	for_each_case(type)
		cr_expect_eq(!type->reproduce, !type->wrong_output, "%s", type->name);
}

/* The errors that pct_enable=0, pct_enable=1, CPU 0 and CPU 1 gave; -1 is no verdict. */
static char *after_experiments(const int64_t errors_ns[4])
{
	static const char *const names[] = { "pct_enable=0", "pct_enable=1", "CPU 0 alone",
					     "CPU 1 alone" };
	struct result *failure = late("spe-physical-time", 50000,
				      SUSPECT_HARDWARE | SUSPECT_FIRMWARE | SUSPECT_KERNEL);
	AUTO_STRLIST struct strlist lines = { 0 };
	AUTO_RESULTS struct results seen = { 0 };

	for (int i = 0; i < 4; i++)
		experiment_add(failure, names[i], i - 2,
			       sample_result(&seen, "x",
					     errors_ns[i] < 0 ? STATUS_SKIP
					     : errors_ns[i]   ? STATUS_FAIL
							      : STATUS_PASS,
					     errors_ns[i] - 2000, errors_ns[i] + 2000));
	case_find(failure->name)->experiments->conclude(failure);
	experiments_explain(failure, &lines);
	possible_causes(&run, failure, &lines);
	return strlist_join(&lines, "\n");
}

Test(causes, the_experiments_part_the_causes_of_an_spe_offset)
{
	static const struct {
		int64_t errors_ns[4];
		const char *says[2], *lacks;
	} rows[] = {
		{ { 50000, 50000, 50000, 50000 },
		  { "spe-ignores-pct: ", "something that they share" },
		  "spe-physical-counter" },
		{ { 0, 50000, 0, 50000 },
		  { "spe-physical-counter: ", "is on CPU 1 and not on CPU 0" },
		  "spe-ignores-pct" },
		{ { 50000, 0, 0, 0 },
		  { "only the virtual counter", "no CPU has the error alone" },
		  "spe-" },
		{ { 50000, -1, 50000, -1 },
		  { "is not tested", "pct_enable=1: too little to tell" },
		  "every CPU" },
		{ { 50000, 90000, 50000, 90000 },
		  { "of different sizes", "another size on CPU 1" },
		  "every CPU" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(rows); i++) {
		AUTO_FREE char *text = after_experiments(rows[i].errors_ns);

		assert_has(text, rows[i].says[0]);
		assert_has(text, rows[i].says[1]);
		assert_lacks(text, rows[i].lacks);
	}
}

Test(causes, a_failure_rate_is_of_the_runs_that_gave_a_verdict)
{
	struct result *failure = late("spe-alignment", 50000, SUSPECT_KERNEL);
	AUTO_FREE char *rate = NULL, *failed = NULL, *ticks = NULL;
	const char *outcomes = "pfpfffspff";

	for (uint32_t i = 0; outcomes[i]; i++)
		result_add_attempt(failure,
				   &(struct attempt_outcome){ i + 1,
							      outcomes[i] == 'f'   ? STATUS_FAIL
							      : outcomes[i] == 'p' ? STATUS_PASS
										   : STATUS_SKIP,
							      .reason = failure->reason });
	failure->runs = 10;
	failure->failures = 6;
	failure->undecided = 1;
	json_object_set_new(run.target, "counter_hz", json_integer(25000000));
	cr_expect_str_eq(rate = failure_rate(&run, failure),
			 "6 of 9 runs (67%); 1 more gave no verdict");
	cr_expect_str_eq(failed = failed_runs(failure), "2, 4-6, 9-10");
	cr_expect_str_eq(ticks = error_in_ticks(&run, failure), "[1,225, 1,275] ticks at 25 MHz");
}
