/* What the matrix cannot show of the period family: ordinary recordings, and the guest's insides.
 */
#include <criterion/criterion.h>

#include "analyze/analyze.h"
#include "run/results.h"
#include "tests/support/scratch.h"

TestSuite(period, .init = scratch_make, .fini = scratch_remove);

#define IN_GUEST(script)                                                                           \
	cr_assert_eq(                                                                              \
		scratch_shell(                                                                     \
			"build/tools/guest --model count -o $T/out -c '%s'",                       \
			"set -e; cd /out; count=/sys/module/perfproof_count/parameters\n" script), \
		0, "%s", scratch_output())

static void expect_analysis(const char *file, const char *check, const char *diagnosis, double size)
{
	FILE *stream = fopen(scratch_path(file), "re");
	struct result result;

	cr_assert(stream, "%s", file);
	result_init(&result, check, NS_PER_MS);
	analyze_into(stream, check, &result);
	cr_expect_eq(result.status, *diagnosis ? STATUS_FAIL : STATUS_PASS, "%s: %s", file,
		     result.reason);
	cr_expect_str_eq(result.diagnosis, diagnosis, "%s: %s", file, result.reason);
	cr_expect(!*diagnosis ||
			  (result.measurement.low <= size && size <= result.measurement.high),
		  "%s: %s", file, result.reason);
	result_free(&result);
	fclose(stream);
}

Test(period, analyze_names_faults_in_ordinary_recordings)
{
	IN_GUEST("busy=\"perfproof workload busy 0-1 0\"\n"
		 "record() { out=$1; shift; perf record -qNB --no-bpf-event -o $out \"$@\"; }\n"
		 "both() {\n"
		 "  record $1-samples -e cycles:S --no-inherit -- $busy\n"
		 "  record $1-totals -s -e cycles -c 200000 -- sh -c \"$busy & $busy; wait\"\n"
		 "}\n"
		 "both healthy\n"
		 "echo 4 >$count/scale; both scaled; echo 0 >$count/scale\n"
		 "echo 1 >$count/lag; record lagged -e cycles:S --no-inherit -- $busy\n");
	expect_analysis("out/healthy-samples", "period-samples", "", 0);
	expect_analysis("out/healthy-totals", "period-totals", "", 0);
	expect_analysis("out/scaled-samples", "period-samples", "scaled", 4);
	expect_analysis("out/scaled-totals", "period-totals", "scaled", 4);
	expect_analysis("out/lagged", "period-samples", "lagged", 1);
}

/* So the emulator raised every overflow, and the driver threw them away. */
Test(period, each_vanished_overflow_is_a_flag_that_the_driver_cleared)
{
	struct results results;
	struct error error;
	char *said;

	IN_GUEST(
		"perfproof run period-switch -o run >/dev/null; cat $count/flags_cleared >cleared\n");
	cr_assert_eq(results_load(&results, scratch_path("out/run"), &error), 0, "%s", error.text);
	cr_assert_eq(results.items[0].status, STATUS_XFAIL);
	said = xstrdup(results.items[0].reason);
	*strchr(said, ' ') = '\0';
	cr_expect_eq(scratch_shell("test $(cat $T/out/cleared) = %s", said), 0, "%s",
		     results.items[0].reason);
	free(said);
	results_free(&results);
}
