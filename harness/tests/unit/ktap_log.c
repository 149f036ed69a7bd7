// SPDX-License-Identifier: GPL-2.0
/* `perfproof report LOG`: KTAP on a console that the kernel shares. */
#include "reports/ktap_log.h"

#include <criterion/criterion.h>
#include <stdlib.h>

#include "api/case.h"
#include "base/units.h"
#include "tests/support/assert_text.h"
#include "tests/support/sample_runs.h"
#include "tests/support/scratch_jobs.h"

#define RESULTS 24

static struct results run, loaded;
static struct error error;
static char *ktap;

static void begin(void)
{
	scratch_make();
	sample_run(&run, "juno", 0);
	json_object_update_new(run.target, json_pack("{s[s] s[s]}", "modelled", "spe", "faults",
						     "spe-skew=50000"));
	for (size_t i = 0; i < RESULTS; i++)
		sample_result(&run, case_at(i)->name, (enum status)(i * 5 % 8 % STATUS_COUNT),
			      48200, 54100);
	ktap = written_run("ktap", &run);
}

static void end(void)
{
	results_free(&run);
	results_free(&loaded);
	free(ktap);
	scratch_remove();
}

TestSuite(ktap_log, .init = begin, .fini = end);

static int load(const char *text)
{
	AUTO_FREE char *path = xstrdup(scratch_path("juno.log"));
	FILE *out = fopen(path, "we");

	fputs(text, out);
	fclose(out);
	results_free(&loaded);
	return ktap_log_load(&loaded, path, &error);
}

/* Says whether all are there. One that is not must be covered by an error that names lines. */
static bool check_statuses(const char *log)
{
	size_t same = 0, named = 0;

	if (results_find(&loaded, "unreadable-totals"))
		return false;
	for (size_t i = 0; i < loaded.count; i++) {
		const struct result *result = &loaded.items[i];
		const struct result *truth = results_find(&run, result->name);
		bool is_unread = result->status == STATUS_ERROR && strstr(result->reason, "line") &&
				 strstr(result->reason, "juno.log");

		cr_assert(is_unread || (truth && truth->status == result->status),
			  "%s is %s in:\n%s", result->name, status_name(result->status), log);
		same += !is_unread;
		named += is_unread;
	}
	cr_assert(same == RESULTS || named, "%s", log);
	return !named;
}

/* With CRLF, and the message at about one byte in so many. */
static char *with_noise(const char *message, uint64_t one_in, uint64_t *seed)
{
	struct text log = { 0 };

	text_add(&log, "[    0.000000] Booting Linux\r\n/ # perfproof run --format ktap\r\n");
	for (const char *at = ktap; *at; at++) {
		while (!random_between(seed, 0, one_in))
			text_add(&log, "%s\r\n", message);
		text_add(&log, "%s%c", *at == '\n' ? "\r" : "", *at);
	}
	text_add(&log, "/ # ");
	return text_take(&log);
}

Test(ktap_log, a_clean_log_gives_what_a_report_needs)
{
	const struct result *failure;

	cr_assert(!load(ktap), "%s", error.text);
	cr_assert(check_statuses(ktap) && !loaded.warnings.count);
	failure = results_find(&loaded, case_at(2)->name);
	cr_assert_eq(failure->status, STATUS_FAIL);
	cr_expect_str_eq(failure->diagnosis, "offset");
	cr_expect_eq(failure->suspects, SUSPECT_HARDWARE | SUSPECT_KERNEL);
	cr_expect(failure->measurement.low == 48200 && failure->measurement.high == 54100);
	cr_expect_eq(failure->samples, 3962);
	assert_exit(1, "build/perfproof report $T/juno.log --format lava");
	assert_has(scratch_output(), "TESTSET START modelled-spe-injected-spe-skew_50000>");
	assert_has(scratch_output(), "aarch64, Linux 6.1.0-50-arm64, perf 6.1.176");
	assert_exit(99, "echo '* diagnosis=offset within=100us -- known' >$T/known; "
			"build/perfproof report $T/juno.log --expect $T/known --format kcidb");
	assert_has(scratch_output(), "perfproof:juno/");
}

Test(ktap_log, messages_with_timestamps_cost_nothing_wherever_they_fall)
{
	static const char *const messages[] = { "[   12.345678] usb 1-1: new device",
						"<6>[12345.678901][  T123] ok 3 not ours" };
	uint64_t seed = 1;

	for (int i = 0; i < 300; i++) {
		AUTO_FREE char *log = with_noise(messages[i % 2], i % 3 ? 200 : 5, &seed);

		cr_assert(!load(log), "%s", error.text);
		cr_assert(check_statuses(log) && !loaded.warnings.count, "%s\n%s",
			  loaded.warnings.count ? loaded.warnings.items[0] : "", log);
	}
}

Test(ktap_log, other_damage_never_changes_a_status_unnamed)
{
	static const char *const messages[] = { "usb 1-1: new device", "flood", "", "7", " x" };
	uint64_t seed = 2;
	int whole = 0, refused = 0;

	for (int i = 0; i < 600; i++) {
		AUTO_FREE char *log = with_noise(messages[i % 5], i % 2 ? 600 : 80, &seed);
		size_t at = random_between(&seed, 200, strlen(log) - 40);

		/* A log that is cut off. */
		if (i % 7 == 0)
			log[at] = '\0';
		if (load(log))
			refused++;
		else
			whole += check_statuses(log);
	}
	cr_expect_gt(whole, 30);
	cr_expect_lt(refused, 20);
}

Test(ktap_log, bytes_that_a_serial_line_dropped_never_change_a_status_unnamed)
{
	for (size_t at = 200; at + 40 < strlen(ktap); at += 3) {
		AUTO_FREE char *log = xasprintf("%.*s%s", (int)at, ktap, ktap + at + 1 + at % 37);

		cr_assert(!load(log), "%s", error.text);
		check_statuses(log);
	}
}

Test(ktap_log, a_message_after_not_is_named_by_its_line)
{
	cr_assert(!load("KTAP version 1\n1..2\nok 1 clock-time-zero\n# fine\n# so far\n# good\n"
			"not eth0: link up\nok 2 spe-alignment\n"
			"# Totals: pass:1 fail:1 xfail:0 xpass:0 skip:0 error:0\n"));
	cr_expect_eq(loaded.items[0].status, STATUS_PASS);
	assert_has(loaded.items[1].reason, "line 8 of ");
	cr_expect_eq(results_exit_code(&loaded), EXIT_BROKEN);
}

Test(ktap_log, it_reads_the_same_however_it_was_captured)
{
	static const char *const captures[] = {
		"sed 's/^/[2026-12-25 03:00:01.123] /'",
		"sed 's/^/[0.000123 0.000001] /; s/$/\\r\\r/'",
		"sed 's/^/\\x1b[0m/'",
		"iconv -t UTF-16",
		"{ printf 'KTAP version 1\\n1..1\\nok 1 kunit\\n'; cat; printf 'KTAP version 1\\n1..1\\nnot ok 1 x\\n'; }",
		"head -c -1",
	};

	scratch_write("clean", ktap);
	for (size_t i = 0; i < ARRAY_SIZE(captures); i++) {
		assert_exit(1, "cat $T/clean | %s >$T/log; build/perfproof report $T/log >$T/again",
			    captures[i]);
		assert_exit(
			0,
			"cd $T; grep -E '^(not )?ok' clean >a; grep -E '^(not )?ok' again | diff a -");
	}
	assert_exit(1, "cat $T/clean $T/clean | build/perfproof report /dev/stdin --label a");
	assert_has(scratch_output(), "holds 2 runs, and this is the last");
	assert_exit(99, "build/perfproof report README.md");
	assert_has(scratch_output(), "run with --format ktap");
}
