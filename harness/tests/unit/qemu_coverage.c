// SPDX-License-Identifier: GPL-2.0
/* What each kind of guest must be able to decide. */
#include <criterion/criterion.h>
#include <string.h>

#include "api/case.h"
#include "runners/qemu/coverage.h"

static struct options options = { .bound_ns = LIVE_BOUND_NS, .count_bound = DEFAULT_COUNT_BOUND };
static char release[16] = "6.1.0-50-arm64";
static char config[32];
static const struct guest guest = { .options = &options,
				    .kernel = { .release = release, .config = config } };

static void end(void)
{
	strlist_free(&options.quirks);
}

TestSuite(qemu_coverage, .fini = end);

static bool must_decide(const char *name)
{
	struct strlist names = { 0 };
	bool must;

	cr_assert(case_find(name), "%s", name);
	guest_decidable_cases(&guest, &names);
	must = strlist_has(&names, name);
	strlist_free(&names);
	return must;
}

Test(qemu_coverage, only_exact_timing_and_a_bound_no_finer_than_the_default_require_a_verdict)
{
	cr_expect(must_decide("spe-alignment"));
	options.bound_ns = LIVE_BOUND_NS - 1;
	cr_expect(!must_decide("spe-alignment"));
	options.bound_ns = LIVE_BOUND_NS;
	options.count_bound = DEFAULT_COUNT_BOUND / 2;
	cr_expect(!must_decide("period-sum-cycles"));
	options.count_bound = DEFAULT_COUNT_BOUND * 2;
	cr_expect(must_decide("period-sum-cycles"));
	options.free_timing = true;
	cr_expect(!must_decide("spe-alignment"));
}

Test(qemu_coverage, the_kernel_and_the_quirks_decide_what_is_in_reach)
{
	cr_expect(must_decide("period-user-read-64") && must_decide("etm-alignment") &&
		  !must_decide("period-sum-constant-cycles"));
	strcpy(release, "5.10.0-9-arm64");
	strlist_add_all(&options.quirks, "count-constant-cycles", "etm-timebase", NULL);
	cr_expect(!must_decide("period-user-read-64") && !must_decide("etm-alignment") &&
		  must_decide("period-sum-constant-cycles"));
	strlist_add(&options.quirks, "etm-timebase=0");
	cr_expect(must_decide("etm-alignment"));
}

Test(qemu_coverage, a_kernel_that_checks_itself_may_be_too_slow_for_a_verdict)
{
	strcpy(config, "\nCONFIG_PREEMPT_RT=y\n");
	cr_expect(must_decide("spe-alignment") && !must_decide("period-sum-cpu-clock"));
	strcpy(config, "\nCONFIG_KASAN=y\n");
	cr_expect(!must_decide("spe-alignment"));
}

Test(qemu_coverage, an_old_perf_need_not_take_spe_snapshots)
{
	options.perf = "6.12";
	cr_expect(must_decide("spe-snapshot"));
	options.perf = "5.10";
	cr_expect(!must_decide("spe-snapshot") && must_decide("spe-alignment"));
}

Test(qemu_coverage, two_cpus_are_provided_only_if_two_are_selected)
{
	options.cpus = "1";
	cr_expect(!(guest_provides(&guest) & NEED_TWO_CPUS));
	options.cpus = "0-1";
	cr_expect(guest_provides(&guest) & NEED_TWO_CPUS);
}

Test(qemu_coverage, late_interrupts_may_cost_only_the_verdict_that_has_no_polls)
{
	cr_expect(must_decide("period-sum-perf-record"));
	strlist_add(&options.quirks, "period-late");
	cr_expect(!must_decide("period-sum-perf-record") && must_decide("period-sum-cycles"));
}
