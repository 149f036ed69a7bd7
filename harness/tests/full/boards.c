// SPDX-License-Identifier: GPL-2.0
/* --target local and doctor, inside guests that resemble boards. */
#include <criterion/criterion.h>
#include <string.h>

#include "api/results.h"
#include "tests/support/scratch.h"

TestSuite(boards, .init = scratch_make, .fini = scratch_remove);

#define BOTH "perfproof doctor; perfproof run -o run "
/* Of each family, for boards whose point is not the cases. */
#define SOME \
	"clock-time-* counter-skew spe-alignment spe-perf-script period-sum-c* period-user-read-64"

static struct results results;

static void on_board(const char *flags, const char *script, int code)
{
	struct error error;

	cr_assert_eq(scratch_shell("build/tools/guest --timeout 30m -o \"$T/out\" %s -c '%s'",
				   flags, script),
		     code, "%s", scratch_output());
	cr_assert(!results_load(&results, scratch_path("out/run"), &error), "%s", error.text);
	for (size_t i = 0; i < results.count; i++)
		cr_expect(!results.items[i].inconclusive, "%s: %s", results.items[i].name,
			  results.items[i].reason);
}

static void expect(const char *name, enum status status, const char *words)
{
	const struct result *result = results_find(&results, name);

	cr_expect(result->status == status && strstr(result->reason, words), "%s: %s", name,
		  result->reason);
}

static void expect_advice(const char *words)
{
	cr_expect(strstr(scratch_output(), words), "%s", scratch_output());
}

Test(boards, eight_cpus_with_one_offline)
{
	on_board("--smp 8", "echo 0 >/sys/devices/system/cpu/cpu3/online; " BOTH, 0);
	expect("spe-coverage", STATUS_PASS, "each of the 7 CPUs");
	expect("clock-time-zero", STATUS_PASS, "on every CPU");
}

Test(boards, an_affinity_mask_and_huge_pages)
{
	on_board("--smp 4",
		 "echo always >/sys/kernel/mm/transparent_hugepage/enabled; "
		 "taskset a perfproof run -o run spe-coverage " SOME,
		 0);
	expect("spe-coverage", STATUS_PASS, "each of the 2 CPUs");
}

Test(boards, a_cortex_a57_with_no_spe)
{
	on_board("--cpu cortex-a57 --no-models", BOTH, 0);
	expect("spe-alignment", STATUS_SKIP, "the Cortex-A57 has no SPE");
	expect("period-sum-cycles", STATUS_PASS, "");
	expect("period-throttle-cycles", STATUS_SKIP, "--intrusive");
	cr_expect_eq(json_array_size(json_object_get(results.target, "modelled")), 0);
}

Test(boards, a_kernel_at_el2)
{
	on_board("--machine virtualization=on",
		 "sysctl kernel | grep perf_ >before; " BOTH
		 "--intrusive && sysctl kernel | grep perf_ | diff before -",
		 0);
	expect("spe-physical-time", STATUS_PASS, "");
	expect("period-throttle-cycles", STATUS_PASS, "");
}

Test(boards, kpti)
{
	on_board("--append kpti=on", BOTH "spe-alignment", 4);
	expect_advice("boot with kpti=off");
}

Test(boards, no_perf)
{
	on_board("--no-perf", BOTH SOME, 0);
	expect("spe-alignment", STATUS_SKIP, "linux-perf");
	expect("clock-time-zero", STATUS_PASS, "");
}

#define AS_USER(paranoid)                                                                          \
	"echo " paranoid " >/proc/sys/kernel/perf_event_paranoid; chmod 777 .; su user -c \"" BOTH \
	"\""

Test(boards, an_unprivileged_user)
{
	on_board("", AS_USER("2"), 0);
	expect("spe-alignment", STATUS_PASS, "");
	expect("period-sum-cycles", STATUS_PASS, "");
	expect("spe-physical-time", STATUS_SKIP, "run as root");
	expect_advice("sysctl kernel.perf_event_paranoid=1");
}

Test(boards, a_user_who_may_open_no_event)
{
	on_board("", AS_USER("3"), 4);
	expect("clock-time-zero", STATUS_SKIP, "kernel.perf_event_paranoid=2");
}

Test(boards, a_nearly_full_disk)
{
	on_board("",
		 "mkdir /small; mount -t tmpfs -o size=400k none /small; cd /small; " BOTH SOME
		 "; code=$?; cp -r run /out; exit $code",
		 99);
	expect("spe-alignment", STATUS_ERROR, "the disk is full");
	expect("clock-time-zero", STATUS_PASS, "");
	expect("period-sum-cycles", STATUS_PASS, "");
}
