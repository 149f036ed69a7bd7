// SPDX-License-Identifier: GPL-2.0
/* The whole suite on the default guest, as `make run` runs it. */
#include <criterion/criterion.h>
#include <string.h>

#include "api/case.h"
#include "api/results.h"
#include "bundle/replay_run.h"
#include "tests/support/edits.h"
#include "tests/support/sample_runs.h"

static const int64_t *error_of(const struct results *results, const char *name)
{
	const struct result *result = results_find(results, name);

	cr_assert(result && result->status == STATUS_PASS && result->has_error_ns, "%s", name);
	return result->error_ns;
}

Test(suite, a_replay_of_a_clean_run_gives_the_same_verdicts)
{
	struct results stored, again;
	struct error error;

	cr_assert(!results_load(&stored, healthy_dir(), &error) &&
			  !replay_run(&again, healthy_dir(), &error),
		  "%s", error.text);
	cr_assert_eq(again.count, stored.count);
	for (size_t i = 0; i < stored.count; i++) {
		cr_expect_eq(again.items[i].status, stored.items[i].status, "%s: %s",
			     again.items[i].name, again.items[i].reason);
		cr_expect_str_eq(again.items[i].reason, stored.items[i].reason);
	}
	results_free(&stored);
	results_free(&again);
}

Test(suite, a_clean_run_fits_a_terminal)
{
	AUTO_FREE char *table = NULL;
	struct results results;
	struct error error;
	size_t lines = 0;

	cr_assert(!results_load(&results, healthy_dir(), &error), "%s", error.text);
	table = written_run("table", &results);
	for (const char *at = table; *at; at++)
		lines += *at == '\n';
	cr_expect_leq(lines, 24, "%s", table);
	results_free(&results);
}

Test(suite, a_clean_run_decides_every_case_and_meets_the_headline_bounds)
{
	const int64_t *zero_ns, *offset_ns, *spe_ns;
	struct results results;
	struct error error;

	cr_assert(!results_load(&results, healthy_dir(), &error), "%s", error.text);
	cr_assert_eq(results.count, case_registry.count);
	for (const struct result *result = results.items; result < results.items + results.count;
	     result++) {
		cr_expect(!result->inconclusive &&
				  (!result->unmet || !strcmp(result->unmet, "kvm")) &&
				  result->status != STATUS_XPASS,
			  "%s: %s", result->name, result->reason);
		cr_expect(!result->attempt_count, "%s was not conclusive at its first attempt: %s",
			  result->name, result->attempts ? result->attempts->reason : "");
		cr_expect(result->status == STATUS_SKIP ||
				  (result->samples && *result->measurement.unit),
			  "%s has no measurement", result->name);
	}
	zero_ns = error_of(&results, "clock-time-zero");
	offset_ns = error_of(&results, "clock-time-offset");
	spe_ns = error_of(&results, "spe-alignment");
	cr_expect_leq(zero_ns[1] - zero_ns[0], 4000);
	cr_expect_leq(offset_ns[1] - offset_ns[0], 2000);
	cr_expect(spe_ns[0] >= -4500 && spe_ns[1] <= 4500);
	cr_expect(json_array_size(json_object_get(results.target, "modelled")));
	results_free(&results);
}
