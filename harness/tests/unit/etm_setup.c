// SPDX-License-Identifier: GPL-2.0
/* Why a board's ETM cases are skipped, on a made-up sysfs. */
#include <criterion/criterion.h>
#include <string.h>

#include "live/etm_setup.h"
#include "tests/support/scratch.h"

TestSuite(etm_setup, .init = scratch_make, .fini = scratch_remove);

#define UNIT(idr0) "mkdir -p cpu0/trcidr; echo " idr0 " >cpu0/trcidr/trcidr0; "

static void expect_refusal(const char *script, const char *words)
{
	const struct cpus wanted = { { 1 } };
	struct etm_setup setup;
	struct error error;

	cr_assert_eq(scratch_shell("mkdir $T/pmu; cd $T/pmu; %s", script), 0);
	cr_assert_eq(etm_setup_find(scratch_path("pmu"), &wanted, &setup, &error), -1);
	cr_assert(strstr(error.text, words), "%s", error.text);
}

Test(etm_setup, without_a_unit_on_the_chosen_cpus)
{
	expect_refusal(UNIT("0x28000ea1") "mv cpu0 cpu1", "none of the chosen CPUs");
}

Test(etm_setup, with_an_older_protocol)
{
	expect_refusal("mkdir -p cpu0/mgmt; echo 0x410cf250 >cpu0/mgmt/etmidr", "ETMv3 or PTM");
}

Test(etm_setup, without_timestamps)
{
	expect_refusal(UNIT("0x20000ea1"), "TSSIZE");
}

static int cpus_with_an_id(bool has_trbe, const char *release)
{
	struct etm_setup setup = { .has_trbe = has_trbe };
	struct error error;

	cr_assert(!cpus_parse("0-127", &setup.cpus, &error));
	etm_setup_limit_ids(&setup, release);
	return cpus_count(&setup.cpus);
}

Test(etm_setup, a_shared_sink_has_trace_ids_for_only_so_many_cpus)
{
	cr_expect_eq(cpus_with_an_id(false, "6.2.16"), 48);
	cr_expect_eq(cpus_with_an_id(false, "6.12.1"), 111);
	cr_expect_eq(cpus_with_an_id(true, "6.2.16"), 128);
}

Test(etm_setup, without_a_sink)
{
	expect_refusal(UNIT("0x28000ea1"), "there is no trace sink");
}
