// SPDX-License-Identifier: GPL-2.0
/* Debian's other kernels and perf tools, with nothing injected. */
#include <criterion/criterion.h>

#include "api/results.h"
#include "tests/support/scratch.h"

TestSuite(kernels, .init = scratch_make, .fini = scratch_remove);

static struct results results;

static void run(const char *flags, int code)
{
	struct error error;

	cr_assert_eq(scratch_shell("build/perfproof run -o \"$T/run\" %s", flags), code, "%s",
		     scratch_output());
	cr_assert(!results_load(&results, scratch_path("run"), &error), "%s", error.text);
	cr_expect_eq(results_find(&results, "spe-alignment")->status, STATUS_PASS);
}

Test(kernels, linux_5_10)
{
	run("--kernel 5.10", 0);
}

Test(kernels, linux_6_12_with_its_perf_at_1_ghz)
{
	run("--kernel 6.12 --perf 6.12 --counter-hz 1000000000", 0);
	cr_expect_str_eq(results_find(&results, "spe-truncation")->diagnosis, "stopped");
}

Test(kernels, a_24_mhz_counter)
{
	run("--counter-hz 24000000", 0);
	cr_expect_eq(results_find(&results, "counter-rate")->status, STATUS_XFAIL);
}

Test(kernels, perf_5_10_prints_wrong_spe_times)
{
	const struct result *script;

	run("--perf 5.10 spe-alignment spe-perf-script", 1);
	script = results_find(&results, "spe-perf-script");
	cr_expect(script->status == STATUS_FAIL && script->suspects == SUSPECT_PERF, "%s",
		  script->reason);
}
