// SPDX-License-Identifier: GPL-2.0
/* CoreSight in the guest, beyond the rows of fixtures/matrix/etm.txt. */
#include <criterion/criterion.h>
#include <string.h>

#include "api/results.h"
#include "tests/support/scratch.h"

TestSuite(etm, .init = scratch_make, .fini = scratch_remove);

Test(etm, repeat_finds_a_fault_of_one_recording_in_five_and_gives_its_rate)
{
	struct results results;
	struct error error;

	cr_assert_eq(scratch_shell("build/perfproof run etm-timestamps -o $T/out "
				   "--fault etm-intermittent-zero --repeat 5"),
		     EXIT_FAILED, "%s", scratch_output());
	cr_assert_eq(results_load(&results, scratch_path("out"), &error), 0, "%s", error.text);
	cr_expect(!strcmp(results_find(&results, "etm-timestamps")->diagnosis, "zero"));
	cr_expect_eq(results.items[0].runs, 5);
	cr_expect_eq(results.items[0].failures, 1);
	results_free(&results);
}

/* An AUX record of ls lasts 0.7 ms, and two CPUs could be off by that in opposite ways. */
#define FOR_TWO_CPUS " --bound 2ms"

static const char recordings[] =
	"work='for cpus in 1 2 1 2; do taskset $cpus ls /; done'\n"
	"set_to() { echo $2 >/sys/module/perfproof_ete/parameters/$1; }\n"
	"record() { f=$1; shift; perf record -q -B -N --no-bpf-event -o $f \"$@\" >/dev/null; }\n"
	"plain() { record $1 -e cs_etm/timestamp=1/ -- sh -c \"$work\"; }\n"
	"with() { set_to $1 $2; plain $1; set_to $1 0; }\n"
	"set -e\n"
	"plain healthy; with cpu_zero 1; with stuck 1; with skew_ns 200000\n"
	"record off -e cs_etm/timestamp=0/ -- sh -c \"$work\"\n"
	"record thread -e cs_etm/timestamp=1/ --per-thread -- ls /\n"
	"record all -a -e cs_etm/timestamp=1/ -- sleep 0.05\n"
	"set_to wraps 1\n"
	"record wraps -m,4 -e cs_etm/timestamp=1/ -- sh -c \"$work\"\n"
	"snap=\"$work; kill -USR2 \\$PPID\"\n"
	"record snapshots -S -m,4 -e cs_etm/timestamp=1/ -- sh -c \"$snap; $snap; $snap; $work\"\n";

static void record_on_6_12(const char *flags, const char *script)
{
	struct text word = { 0 };

	text_add_shell_word(&word, script);
	cr_assert_eq(
		scratch_shell("build/tools/guest --kernel 6.12 --perf 6.12 %s -o $T/files -c %s",
			      flags, word.data),
		0, "%s", scratch_output());
	text_free(&word);
}

/* The verdict is a status, or the diagnosis of a failure. The result lasts until the next call. */
static const struct result *expect(const char *file, const char *name, const char *verdict)
{
	static struct results results;
	const struct result *result;
	struct error error;
	int code = scratch_shell("build/perfproof analyze $T/files/%s -o $T/out --force", file);

	results_free(&results);
	cr_assert_eq(results_load(&results, scratch_path("out"), &error), 0, "%s", error.text);
	result = results_find(&results, name);
	cr_assert_str_eq(result->status == STATUS_FAIL ? result->diagnosis
						       : status_name(result->status),
			 verdict, "%s: %s", file, scratch_output());
	cr_assert_eq(code == EXIT_FAILED, result->status == STATUS_FAIL, "%s", scratch_output());
	return result;
}

Test(etm, analyze_judges_what_perf_6_12_records)
{
	const struct result *late;

	record_on_6_12("", recordings);
	cr_expect_str_eq(expect("cpu_zero", "etm-timestamps", "zero")->cpus, "1");
	expect("stuck", "etm-timestamps", "stuck");
	late = expect("skew_ns", "etm-alignment", "offset");
	cr_expect(late->error_ns[0] <= 200000 && 200000 <= late->error_ns[1], "%s", late->reason);
	expect("off", "etm-timestamps", "skip");
	expect("thread", "etm-timestamps", "pass");
	expect("healthy", "etm-alignment", "pass");
	expect("healthy" FOR_TWO_CPUS, "etm-cpu-order", "pass");
	/* Nothing brackets the inside of its one AUX record a CPU. */
	expect("all", "etm-alignment", "skip");
	expect("all --bound 100ms", "etm-alignment", "pass");
	expect("wraps", "etm-alignment", "pass");
	expect("snapshots", "etm-alignment", "pass");
}

Test(etm, analyze_allows_an_unrelated_timebase)
{
	record_on_6_12("--quirk etm-timebase",
		       "perf record -q -B -N -o own -e cs_etm/timestamp=1/ -- "
		       "sh -c 'for cpus in 1 2 1 2; do taskset $cpus ls /; done' >/dev/null");
	expect("own", "etm-timestamps", "pass");
	expect("own", "etm-alignment", "skip");
	expect("own" FOR_TWO_CPUS, "etm-cpu-order", "pass");
}
