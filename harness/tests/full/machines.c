// SPDX-License-Identifier: GPL-2.0
/* The whole suite on each machine, and on this one. Their faults are in fixtures/matrix/slow. */
#include <criterion/criterion.h>

#include "api/results.h"
#include "tests/support/assert_text.h"

TestSuite(machines, .init = scratch_make, .fini = scratch_remove);

#define NO_TRACE "spe-* etm-* "

/* Exactly the cases that match the globs must skip, besides the one that needs CNT_CYCLES. */
static void expect_suite(const char *flags, const char *skips)
{
	AUTO_FREE char *words = xasprintf("%s period-sum-constant-cycles", skips);
	AUTO_STRLIST struct strlist globs = { 0 };
	struct results results;
	struct error error;

	for (char *rest = words; rest;)
		strlist_add(&globs, strsep(&rest, " "));
	assert_exit(0, "build/perfproof run -o $T/run --force %s", flags);
	cr_assert(!results_load(&results, scratch_path("run"), &error), "%s", error.text);
	for (const struct result *result = results.items; result < results.items + results.count;
	     result++)
		cr_expect_eq(result->status == STATUS_SKIP && !result->inconclusive,
			     strlist_matches(&globs, result->name), "%s: %s: %s", flags,
			     result->name, result->reason);
	results_free(&results);
}

static void expect_on_both_kernels(const char *machine, const char *skips)
{
	AUTO_FREE char *latest = xasprintf("%s --kernel latest --perf latest", machine);

	expect_suite(machine, skips);
	expect_suite(latest, skips);
}

#define MACHINE_TEST(id, name, skips)                             \
	Test(machines, id)                                        \
	{                                                         \
		expect_on_both_kernels("--machine " name, skips); \
	}

MACHINE_TEST(apple, "apple", NO_TRACE "stat-exclude-host")
MACHINE_TEST(armv8_0, "armv8.0", NO_TRACE "stat-exclude-*")
MACHINE_TEST(armv9, "armv9", "stat-exclude-*")
MACHINE_TEST(big_little, "big-little", "stat-exclude-*")
MACHINE_TEST(default_one, "default", "stat-exclude-*")
MACHINE_TEST(kvm_guest, "kvm-guest", NO_TRACE "period-twin-exact")
MACHINE_TEST(server, "server", "etm-* period-user-read-64")
MACHINE_TEST(shared_sink, "shared-sink", "spe-* stat-exclude-*")

Test(machines, cpus_beyond_the_fixed_trace_ids_are_left_out)
{
	assert_exit(0,
		    "build/perfproof run --machine shared-sink --smp 66 etm-timestamps -o $T/run");
	assert_has(scratch_output(), "on CPUs 0-47 advance");
}

Test(machines, a_shared_sink_is_touched_only_on_request)
{
	assert_exit(
		0,
		"build/perfproof shell --machine shared-sink -c '"
		"perfproof run \"*-alignment\" clock-time-zero -o a; perfproof run etm-timestamps -o b'");
	assert_has(scratch_output(), "ok 3 etm-alignment # SKIP CoreSight without TRBE is opt-in");
	assert_has(scratch_output(), "ok 1 etm-timestamps\n");
}

Test(machines, a_sample_rate_that_the_kernel_has_lowered_is_reported)
{
	assert_exit(0,
		    "build/perfproof shell -c 'echo 1 >/proc/sys/kernel/perf_cpu_time_max_percent; "
		    "perfproof run period-sum-cycles -o run'");
	assert_has(scratch_output(), "lowered its limit from 100000");
}

Test(machines, twenty_runs_on_this_machine_while_it_is_busy)
{
	assert_exit(
		0,
		"for _ in $(seq $((2 * $(nproc)))); do yes >/dev/null & loops=\"${loops-} $!\"; done\n"
		"trap 'kill $loops' EXIT\n"
		"for seed in $(seq 20); do build/perfproof run --target local --seed $seed -o $T/$seed; done");
}

/* An emulated arm64 host, which sees this checkout and its cache, runs the runner itself. */
Test(machines, accel_kvm_on_an_arm64_host)
{
	assert_exit(
		0,
		"build/perfproof run clock-time-zero -o $T/warm\n"
		"cache=$(realpath \"${PERFPROOF_CACHE:-.cache}\")\n"
		"share() { echo --qemu=-fsdev --qemu=local,id=$1,path=$2,security_model=none,readonly=on,multidevs=remap "
		"--qemu=-device --qemu=virtio-9p-device,fsdev=$1,mount_tag=$1; }\n"
		"build/perfproof shell --machine armv9 --no-models --qemu-machine virtualization=on --memory 3072 "
		"--package qemu-system-arm --module 9p --module 9pnet_virtio $(share tree $PWD) $(share cache $cache) -o $T/out -c \"\n"
		"ln -s /proc/self/fd /dev/fd; ln -s fd/2 /dev/stderr; mkdir -p $PWD $cache\n"
		"mount -t 9p -o trans=virtio,cache=loose tree $PWD; mount -t 9p -o trans=virtio,cache=loose cache $cache\n"
		"PERFPROOF_CACHE=$cache $PWD/build/arm64/perfproof run --accel kvm -j1 clock-time-zero period-sum-cycles period-twin spe-coverage -o run\"");
	assert_has(scratch_output(), "pass:4 ");
	assert_exit(0, "grep '\"emulated\": false' $T/out/run/results.json");
}
