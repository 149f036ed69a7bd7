// SPDX-License-Identifier: GPL-2.0
#include <criterion/criterion.h>
#include <math.h>
#include <stdlib.h>

#include "base/files.h"
#include "base/progress.h"
#include "reports/numbers.h"
#include "reports/target.h"
#include "tests/support/assert_text.h"
#include "tests/support/sample_runs.h"
#include "tests/support/scratch_jobs.h"

#define KCIDB_SCHEMA "../shared/schemas/kcidb-5.3.json"
#define HOSTILE "a\"b'<i>&amp;]]>\nok 9 x\r\033[2J\xff\xc3(\xef\xbf\xbe<LAVA_SIGNAL_ENDRUN 0>"

static struct results results;
static char *text;

static void begin(void)
{
	scratch_make();
	sample_mixed_run(&results);
}

static void end(void)
{
	free(text);
	results_free(&results);
	scratch_remove();
}

TestSuite(formats, .init = begin, .fini = end);

static void render(const char *format)
{
	free(text);
	text = written_run(format, &results);
}

static void replace(char **place, const char *value)
{
	free(*place);
	*place = xstrdup(value);
}

static void make_hostile(void)
{
	static const char *const keys[] = { "arch", "kernel", "perf", "hostname", "board" };

	for (size_t i = 0; i < ARRAY_SIZE(keys); i++)
		json_object_set_new(results.target, keys[i], json_text(HOSTILE));
	json_object_set_new(results.run, "board", json_text(HOSTILE));
	json_object_set_new(results.run, "started", json_text(HOSTILE));
	json_array_append_new(json_object_get(results.target, "modelled"), json_text(HOSTILE));
	strlist_add(&results.warnings, HOSTILE);
	replace(&results.dir, HOSTILE);
	for (size_t i = 0; i < results.count; i++) {
		struct result *result = &results.items[i];

		replace(&result->reason, HOSTILE);
		replace(&result->evidence, HOSTILE);
		replace(&result->kernel_log, HOSTILE);
		strlist_add(&result->notes, HOSTILE);
		result_measure(result, "a <b>\"", -INFINITY, (double)i, 1);
	}
	results.items[0].measurement.low = -1;
}

static size_t occurrences(const char *part)
{
	size_t count = 0;

	for (const char *at = text; (at = strstr(at, part)); at++)
		count++;
	return count;
}

Test(formats, measurements_round_outwards)
{
	static const struct {
		struct measurement measurement;
		const char *shown, *bound;
	} rows[] = {
		{ { "ns", -1849, 4101, 10000 }, "[-1.85, +4.11] µs", "±10 µs" },
		{ { "ratio", 0.29, 0.29, 0.01 }, "0.29 ratio", "±0.01" },
		{ { "ratio", 0.999951, 1.000041, 0 }, "[0.99995, 1.00005] ratio", "0" },
		{ { "ppm", -12.34, 15.61, 500 }, "[-12.4, 15.7] ppm", "±500" },
		{ { "events", -1234567, 3, 50000 }, "[-1,234,567, 3] events", "±50,000" },
		{ { "events", 0, 0, 0 }, "0 events", "0" },
		{ { "samples", 1, 1, 0 }, "1 sample", "0" },
		{ { "ns", -INFINITY, 5, 1 }, "[-inf, 5] ns", "±1 ns" },
		{ { "", 1, 2, 3 }, "", "" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(rows); i++) {
		struct shown shown = show_measurement(&rows[i].measurement);
		struct shown bound = show_bound(&rows[i].measurement);

		cr_expect_str_eq(shown.text, rows[i].shown);
		cr_expect_str_eq(bound.text, rows[i].bound);
	}
}

Test(formats, all_label_what_was_modelled)
{
	static const char *const names[] = { "table", "ktap", "junit", "lava", "kcidb" };

	render("table");
	assert_has(text, "spe (" MODELLED_MEANS ")");
	verbosity = VERBOSITY_FULL;
	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		render(names[i]);
		assert_has(text, "spe (" MODELLED_MEANS ")");
		assert_has(text, "read 1,000,012; periods 1,000,000");
		assert_has(text, "suspects: hardware, kernel");
		assert_has(text, "evidence: out/night/spe-alignment");
	}
}

Test(formats, table_has_a_row_for_each_and_fits)
{
	size_t width = 0;

	for (int i = 0; i < 20; i++)
		result_term(&results.items[0], (char[]){ 't', (char)('a' + i), 0 }, 123456789);
	verbosity = VERBOSITY_FULL;
	render("table");
	assert_has(text,
		   "\nspe-alignment      FAIL    [+48.2, +54.1] µs            3,962  offset\n");
	assert_has(text, "\nFAIL spe-alignment (offset)\n    time is 48.2 to 54.1 µs late\n");
	assert_has(text, "tt 123,456,789\n");
	assert_has(text, "\n1 pass, 1 fail, 1 error, 1 xfail, 1 xpass, 1 skip\n");
	for (const char *at = text; *at; at++) {
		width = *at == '\n' ? 0 : width + ((*at & 0xc0) != 0x80);
		cr_assert_leq(width, 100, "%s", text);
	}
}

Test(formats, table_tells_a_shared_cause_once)
{
	sample_result(&results, "spe-rate", STATUS_SKIP, 0, 0);
	results.items[2].evidence = xstrdup("only-of-the-first");
	render("table");
	assert_has(text, "(also spe-rate)\n");
	cr_assert_eq(occurrences("no SPE here"), 1);
	verbosity = VERBOSITY_FULL;
	render("table");
	assert_has(text, "\nskip spe-snapshot, spe-rate\n    no SPE here\n");
	cr_assert_eq(occurrences("no SPE here"), 1);
	assert_lacks(text, "only-of-the-first");
}

Test(formats, table_gives_shared_advice_and_later_backtraces_only_with_v)
{
	result_note(&results.items[1], "shared advice");
	replace(&results.items[1].kernel_log,
		"first\n---[ end trace 0 ]---\nsecond\n---[ end trace 0 ]---\n");
	sample_result(&results, "spe-rate", STATUS_FAIL, 1, 2);
	result_note(&results.items[results.count - 1], "shared advice");
	render("table");
	cr_assert_eq(occurrences("shared advice"), 1, "%s", text);
	assert_has(text, "kernel: first\n");
	assert_lacks(text, "kernel: second");
	verbosity = VERBOSITY_FULL;
	render("table");
	cr_assert_eq(occurrences("shared advice"), 2, "%s", text);
	assert_has(text, "kernel: second\n");
}

Test(formats, table_counts_inconclusive_results_and_tells_of_a_fault_that_was_not_caught)
{
	json_object_set_new(results.target, "faults", json_pack("[s]", "spe-skew"));
	render("table");
	assert_lacks(text, "caused no new failure");
	for (size_t i = 0; i < results.count; i++)
		if (results.items[i].status == STATUS_FAIL ||
		    results.items[i].status == STATUS_ERROR)
			result_inconclusive(&results.items[i], "too few");
	render("table");
	assert_has(text, "caused no new failure");
	assert_has(text, " 3 skip (2 inconclusive)\n");
}

Test(formats, table_is_brief_about_all_but_failures_which_come_last)
{
	render("table");
	assert_lacks(text, results.items[0].name);
	assert_lacks(text, "±10 µs");
	cr_assert_eq(occurrences("48.2"), 1, "%s", text);
	cr_assert(strstr(text, "\nxfail ") &&
			  strstr(text, "\nxfail ") < strstr(text, "\nFAIL spe-alignment"),
		  "%s", text);
	verbosity = VERBOSITY_QUIET;
	render("table");
	cr_assert_str_eq(text, "1 pass, 1 fail, 1 error, 1 xfail, 1 xpass, 1 skip\n");
}

Test(formats, table_gives_a_recording_s_failure_once_and_before_its_skips)
{
	const char *output;

	assert_exit(1, "build/perfproof analyze fixtures/recordings/spe-late.data --format table");
	output = scratch_output();
	cr_assert(strstr(output, "\nFAIL spe-alignment") &&
			  strstr(output, "\nFAIL spe-alignment") < strstr(output, "\nskip "),
		  "%s", output);
	cr_assert_null(strstr(strstr(output, "spe-alignment") + 1, "spe-alignment"), "%s", output);
}

Test(formats, a_timeout_is_known_by_its_flag_or_by_the_first_release_s_sentence)
{
	static const struct {
		const char *members;
		bool timed_out;
	} rows[] = {
		{ "\"reason\": \"timed out after 2 s\"", true },
		{ "\"reason\": \"perf said: timed out\", \"timed_out\": false", false },
		{ "\"reason\": \"too slow\", \"timed_out\": true", true },
	};

	for (size_t i = 0; i < ARRAY_SIZE(rows); i++) {
		AUTO_FREE char *json =
			xasprintf("{\"name\": \"a\", \"status\": \"error\", %s}", rows[i].members);
		AUTO_JSON json_t *stored = json_loads(json, 0, NULL);
		AUTO_RESULT struct result result = { 0 };
		struct error error;

		cr_assert(!result_from_json(stored, &result, &error), "%s", error.text);
		cr_expect_eq(result.timed_out, rows[i].timed_out, "%s", json);
	}
}

Test(formats, ktap_has_the_directives)
{
	render("ktap");
	cr_assert(starts_with(text, "KTAP version 1\n1..6\n"));
	assert_has(text, "\nok 1 clock-time-zero\n");
	assert_has(text, "\n# measured: [-0.72, +2.88] us, bound +/-10 us, 3,962 samples\n");
	assert_has(text, "\nnot ok 2 spe-alignment\n# time is 48.2 to 54.1 us late\n");
	assert_has(text, "\nok 3 spe-snapshot # SKIP no SPE here\n");
	assert_has(text, "\nnot ok 4 etm-alignment # TIMEOUT timed out after 2 s\n");
	assert_has(text, "\nok 5 period-throttle # XFAIL ");
	assert_has(text, "\nok 6 period-sum-cycles\n");
}

Test(formats, lava_uses_only_the_results_that_it_knows)
{
	render("lava");
	assert_has(text, "\n<LAVA_SIGNAL_TESTSET START modelled-spe>\n");
	assert_has(text, "ID=spe-alignment RESULT=fail UNITS=ns MEASUREMENT=51150.0>\n");
	assert_has(text, "ID=etm-alignment RESULT=fail>\n");
	assert_has(text, "ID=spe-snapshot RESULT=skip>\n");
	assert_has(text, "ID=period-throttle RESULT=skip ");
	assert_has(text, "ID=period-sum-cycles RESULT=pass UNITS=events MEASUREMENT=4.500000>\n");
}

Test(formats, junit_counts_and_has_unique_names)
{
	sample_result(&results, "clock-time-zero", STATUS_PASS, 0, 1);
	render("junit");
	assert_has(text, "tests=\"7\" failures=\"1\" errors=\"1\" skipped=\"2\"");
	assert_has(text, "classname=\"perfproof.clock\" name=\"clock-time-zero.2\"");
	assert_has(text, "<skipped type=\"skip\" message=\"no SPE here\">");
	assert_has(text, "<failure type=\"offset\" message=\"time is 48.2 to 54.1 µs late\">");
}

Test(formats, kcidb_refers_to_the_labs_build)
{
	struct error error;

	render("kcidb");
	assert_has(text, "\"id\": \"perfproof:6.1.0-50-arm64/aarch64\"");
	assert_has(text, "\"value\": 51150.0");
	setenv("PERFPROOF_KCIDB_ORIGIN", "my_lab", 1);
	setenv("PERFPROOF_KCIDB_BUILD_ID", "maestro:123", 1);
	render("kcidb");
	assert_has(text, "\"id\": \"my_lab:juno/2026-10-01T03:00:00Z/0/spe-alignment\"");
	assert_has(text, "\"builds\": []");
	cr_assert_eq(occurrences("\"build_id\": \"maestro:123\""), 6);
	setenv("PERFPROOF_KCIDB_ORIGIN", "My Lab", 1);
	cr_assert_null(format_find("kcidb", &error));
	assert_has(error.text, "PERFPROOF_KCIDB_ORIGIN");
}

Test(formats, hostile_text_forges_no_line_or_signal)
{
	make_hostile();
	render("ktap");
	cr_assert_eq(occurrences("\nok ") + occurrences("\nnot ok "), results.count, "%s", text);
	assert_lacks(text, "<LAVA");
	for (const char *at = text; *at; at++)
		cr_assert(*at == '\n' || (*at >= ' ' && *at <= '~'));
	render("lava");
	cr_assert_eq(occurrences("<LAVA"), results.count + 2, "%s", text);
	assert_has(text, "RESULT=pass UNITS=a__b__ MEASUREMENT=-0.500000>\n");
	render("table");
	cr_assert_null(strpbrk(text, "\033\r\xff"));
}

Test(formats, hostile_text_leaves_junit_and_json_well_formed)
{
	static const char *const names[] = { "json", "kcidb" };

	make_hostile();
	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		json_t *document;

		render(names[i]);
		document = json_loads(text, JSON_REJECT_DUPLICATES, NULL);
		cr_assert_eq(json_array_size(json_object_get(document, i ? "tests" : "results")),
			     results.count, "%s", text);
		json_decref(document);
	}
	render("junit");
	scratch_write("junit.xml", text);
	assert_exit(0, "xmllint --xpath 'string(//failure/@message)' $T/junit.xml");
	assert_has(scratch_output(), "a\"b'<i>&amp;]]>\\nok 9 x\\x0d\\x1b[2J\\xff");
}

Test(formats, kcidb_fits_its_schema)
{
	if (!file_exists(KCIDB_SCHEMA) || !file_exists("/usr/bin/jsonschema"))
		cr_skip_test("needs " KCIDB_SCHEMA " and python3-jsonschema");
	render("kcidb");
	scratch_write("plain.json", text);
	make_hostile();
	for (int i = 0; i < 3000; i++)
		result_note(&results.items[0], "µµµµµµµµ");
	render("kcidb");
	scratch_write("hostile.json", text);
	assert_exit(
		0,
		"/usr/bin/jsonschema -V Draft7Validator -i $T/plain.json -i $T/hostile.json " KCIDB_SCHEMA);
}

Test(formats, report_exits_as_the_run_did)
{
	sample_save(&results, getenv("T"), 0);
	assert_exit(1, "build/perfproof report $T/night-0/juno");
	assert_has(scratch_output(), "\nnot ok 2 spe-alignment\n");
	assert_exit(99, "build/perfproof report $T/night-0/juno --format junt");
	assert_has(scratch_output(), "did you mean 'junit'?");
	assert_exit(99, "build/perfproof report $T/night-0/juno >/dev/full");
	assert_exit(99, "mkdir $T/empty && build/perfproof report $T/empty");
	assert_has(scratch_output(), "there is no results.json in ");
}
