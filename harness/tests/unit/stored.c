// SPDX-License-Identifier: GPL-2.0
/* What users stored with format 1 still opens whole. These fixtures are never made again. */
#include <criterion/criterion.h>
#include <stdlib.h>
#include <string.h>

#include "api/case.h"
#include "cli/board_list.h"
#include "run/expect.h"
#include "run/journal.h"
#include "tests/support/scratch.h"

#define STORED "fixtures/recordings/format-1"

TestSuite(stored, .init = scratch_make, .fini = scratch_remove);

static struct error error;

static void judge_again(const char *run, const struct result *stored)
{
	char *dir = xasprintf("%s/%s", run, stored->evidence);
	struct evidence *evidence = evidence_in_dir(dir);
	struct result fresh;

	result_init_like(&fresh, stored);
	case_judge(case_find(stored->name), evidence, &fresh);
	cr_expect_eq(fresh.status, stored->status == STATUS_XFAIL ? STATUS_FAIL : stored->status,
		     "%s: %s", fresh.name, fresh.reason);
	cr_expect_str_eq(fresh.diagnosis, stored->diagnosis);
	cr_expect_eq(fresh.samples, stored->samples);
	result_free(&fresh);
	evidence_free(evidence);
	free(dir);
}

static void open_and_judge(const char *run)
{
	struct results results;

	cr_assert(!run_load(&results, run, &error), "%s", error.text);
	cr_assert_eq(results.count, 6);
	for (size_t i = 0; i < results.count; i++)
		judge_again(run, &results.items[i]);
	results_free(&results);
}

Test(stored, a_result_dir_opens_with_or_without_its_summary)
{
	open_and_judge(STORED "/run");
	cr_assert(!scratch_shell("cp -r " STORED "/run \"$T\"; rm \"$T/run/results.json\""));
	open_and_judge(scratch_path("run"));
}

Test(stored, healthy_evidence_still_passes)
{
	static const char *const names[] = {
		"etm-alignment",	  "spe-perf-script",	    "period-twin",
		"period-sum-perf-record", "period-sum-cycles-freq", "period-throttle-cpu-clock"
	};

	cr_assert(!scratch_shell("tar -xf " STORED "/healthy.tar.xz -C \"$T\""));
	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		struct evidence *evidence = evidence_in_dir(scratch_path(names[i]));
		struct result result;

		result_init(&result, names[i], LIVE_BOUND_NS);
		case_judge(case_find(names[i]), evidence, &result);
		cr_expect_eq(result.status, STATUS_PASS, "%s: %s", names[i], result.reason);
		result_free(&result);
		evidence_free(evidence);
	}
}

Test(stored, an_expectation_file_still_matches)
{
	struct strlist paths = { 0 };
	struct expectations *set;
	struct results results;
	struct result *result;

	strlist_add(&paths, STORED "/known.txt");
	set = expectations_load(&paths, &error);
	cr_assert(set && !results_load(&results, STORED "/run", &error), "%s", error.text);
	result = results_find(&results, "clock-time-offset");
	expectations_apply(set, results.target, result);
	cr_expect_eq(result->status, STATUS_XFAIL);
	results_free(&results);
	expectations_free(set);
	strlist_free(&paths);
}

Test(stored, a_bundle_replays)
{
	cr_assert_eq(scratch_shell("build/perfproof replay " STORED "/late.tar"), 1, "%s",
		     scratch_output());
	cr_expect(strstr(scratch_output(), "# diagnosis: offset\n"), "%s", scratch_output());
}

Test(stored, a_board_list_opens_and_a_dead_board_is_down_with_all_its_results)
{
	AUTO(board_list_free) struct board_list list = { 0 };
	AUTO_RESULTS struct results results = { 0 };
	const struct command *run = registry_find(&commands, "run", &error);

	cr_assert(!board_list_read(&list, STORED "/boards.txt", run->flags, &error), "%s",
		  error.text);
	cr_assert(list.count == 2 && list.boards[0].flags.count == 3 &&
		  list.boards[1].globs.count == 2);
	cr_assert(!run_load(&results, STORED "/down", &error), "%s", error.text);
	cr_assert(results.count == 2 && results_find(&results, "spe-rate"));
	cr_expect_eq(
		scratch_shell("build/perfproof report --history --format table " STORED "/down"),
		99);
	cr_expect(strstr(scratch_output(), "BOARD DOWN"), "%s", scratch_output());
}
