// SPDX-License-Identifier: GPL-2.0
/* What `perfproof explore` finds with no hints, what it leaves alone, and how fast it is. */
#include <criterion/criterion.h>
#include <stdlib.h>

#include "base/units.h"
#include "explore/search.h"
#include "tests/support/assert_text.h"
#include "tests/support/busy_host.h"
#include "tests/support/explored.h"
#include "tests/support/guest_board.h"

#define LONGEST_PROGRAM 8
#define LEAST_PROGRAMS_PER_S 40

TestSuite(explore, .init = scratch_make, .fini = scratch_remove);

static struct results results;

static void explore(const char *flags, int code)
{
	results_free(&results);
	cr_assert_eq(explore_in_scratch(flags, &results), code, "%s: %s", flags, scratch_output());
}

static void expect_nothing_new(const char *flags)
{
	explore(flags, EXIT_PASSED);
	cr_expect_null(results_find(&results, UNCONFIRMED_NAME), "%s: %s", flags, scratch_output());
}

Test(explore, ten_minutes_find_the_defects_of_the_latest_kernel)
{
	static const char *const names[] = {
		"explore-sibling-of-other-pmu", "explore-exit-while-inactive",
		"explore-moved-group",		"explore-reset-after-exit",
		"explore-closed-leader",	"explore-shared-software-sample",
	};

	explore(show_text("--kernel latest --expect /dev/null --duration 10m --seed %s",
			  getenv("SEED") ?: "1")
			.text,
		EXIT_FAILED);
	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		const struct result *found = results_find(&results, names[i]);

		cr_assert(found && found->status == STATUS_FAIL, "%s: %s", names[i],
			  scratch_output());
		cr_expect_leq(result_term_value(found, "operations"), LONGEST_PROGRAM, "%s",
			      names[i]);
	}
}

Test(explore, the_reproducers_of_linux_6_12_fail_there)
{
	size_t failures = 0;

	explore("--kernel 6.12 --expect /dev/null --duration 3m", EXIT_FAILED);
	cr_assert_eq(run_reproducers("--kernel 6.12"), 0, "%s", scratch_output());
	for (const struct result *at = results.items; at < results.items + results.count; at++) {
		failures += at->status == STATUS_FAIL;
		cr_expect(at->status != STATUS_FAIL ||
				  reproducer_code(scratch_output(), at->name) == 1,
			  "%s: %s", at->name, scratch_output());
	}
	cr_expect_geq(failures, 5);
	cr_assert_eq(run_reproducers("--kernel 6.1"), 0, "%s", scratch_output());
	cr_expect_eq(reproducer_code(scratch_output(), "explore-sibling-of-other-pmu"), 0);
	cr_expect_eq(reproducer_code(scratch_output(), "explore-shared-software-sample"), 0);
}

Test(explore, debians_kernels_have_no_other_defect)
{
	expect_nothing_new("--kernel 5.10 --programs 5000");
	expect_nothing_new("--kernel 6.1 --programs 5000");
	expect_nothing_new("--kernel 6.12 --programs 5000");
	expect_nothing_new(
		"--programs 2000 --counter-hz 24000000 --quirk clock-slew=100000 --quirk count-constant-cycles --quirk counter-coarse --quirk etm-slow-start --quirk etm-wraps --quirk period-late --quirk period-skid --quirk spe-partial");
	expect_nothing_new("--kernel latest --programs 20000");
}

Test(explore, a_busy_host_raises_no_alarm)
{
	keep_host_busy();
	expect_nothing_new("--timing free --programs 5000");
}

Test(explore, every_fault_of_counts_is_found)
{
	static const char *const faults[] = {
		"count-scale",	       "count-twin-scale",
		"count-constant-rate", "period-lag",
		"period-drop",	       "period-drop=40",
		"count-jump",	       "count-final-read",
		"period-no-interrupt", "count-cut-32",
		"count-wrap-32",       "count-pmc-width",
		"count-no-reset",      "count-ignore-exclude --machine server",
	};

	for (size_t i = 0; i < ARRAY_SIZE(faults); i++)
		explore(show_text("--programs 3000 --fault %s", faults[i]).text, EXIT_FAILED);
}

Test(explore, a_guest_that_warns_or_hangs_costs_one_program)
{
	explore("--fault kernel-warn --programs 40 -j1", EXIT_FAILED);
	cr_expect(results_find(&results, "explore-kernel-warning-strike"), "%s", scratch_output());
	explore("--fault kernel-hang --programs 40 -j1", EXIT_BROKEN);
	cr_expect(results_find(&results, "explore-target-lost"), "%s", scratch_output());
	cr_expect_eq(result_term_value(results_find(&results, SEARCH_CASE), "programs"), 40);
}

Test(explore, a_board_is_explored_over_ssh)
{
	int port = port_find();
	pid_t board = board_boot(port, "--no-perf --fault count-no-reset");

	cr_assert(board_await(port), "%s", scratch_output());
	assert_exit(EXIT_FAILED,
		    PERFPROOF_SSH
		    " explore --target ssh:127.0.0.1:%d --intrusive --programs 100 -o $T/out",
		    port);
	assert_has(scratch_output(), " explore-reset\n");
	assert_exit(
		0,
		BOARD_SSH
		" '! [ -e /sys/fs/cgroup/perfproof ] && grep -x 0 /proc/sys/kernel/perf_user_access'",
		port);
	kill_and_wait(board);
}

Test(explore, each_core_runs_forty_programs_a_second)
{
	const struct result *all;
	int64_t rate;

	explore("--duration 1m", EXIT_PASSED);
	all = results_find(&results, SEARCH_CASE);
	rate = 1000 * result_term_value(all, "plain_programs") /
	       result_term_value(all, "plain_programs_ms");
	progress("%d programs a second in each guest", (int)rate);
	cr_expect_geq(rate, LEAST_PROGRAMS_PER_S);
}
