// SPDX-License-Identifier: GPL-2.0
/* Expectations: which failures they excuse, and how a wrong file is refused. */
#include <criterion/criterion.h>
#include <math.h>
#include <string.h>

#include "api/defect.h"
#include "run/expect.h"

#define ENTRY "clock-time-* diagnosis=offset,step "

static struct error error;

static enum status under(const char *text, bool emulated, const char *diagnosis)
{
	json_t *target = json_pack("{ss sb s[{ss}{ss}]}", "kernel", "6.1.0-50-arm64", "emulated",
				   emulated, "cpus", "midr", "0x410fd034", "midr", "0x414fd0c1");
	struct expectations *set = expectations_parse("known", text, &error);
	struct result result;
	enum status status;

	cr_assert(set, "%s", error.text);
	result_init(&result, "clock-time-zero", 0);
	if (diagnosis)
		result_fail(&result, diagnosis_find(diagnosis), 0, "wrong");
	else
		result_pass(&result, "right");
	expectations_apply(set, target, &result);
	status = result.status;
	result_free(&result);
	expectations_free(set);
	json_decref(target);
	return status;
}

Test(expect, only_the_same_failure_is_excused)
{
	cr_expect_eq(under(ENTRY "-- why", false, "step"), STATUS_XFAIL);
	cr_expect_eq(under(ENTRY "-- why", false, "drift"), STATUS_FAIL);
	cr_expect_eq(under(ENTRY "-- why", false, NULL), STATUS_XPASS);
	cr_expect_eq(under(ENTRY "occurs=sometimes -- why", false, NULL), STATUS_PASS);
	cr_expect_eq(under(ENTRY "occurs=sometimes -- why", false, "step"), STATUS_XFAIL);
	cr_expect_eq(under("spe-* diagnosis=step -- why", false, "step"), STATUS_FAIL);
	cr_expect_eq(
		under("\xef\xbb\xbf# known\r\n\r\nCLOCK-time-zero\tDiagnosis = STEP On=Real --\twhy  \r\n",
		      false, "step"),
		STATUS_XFAIL);
}

Test(expect, a_known_defect_excuses_only_its_own_signature)
{
	struct expectations *set = expectations_load(&(struct strlist){ 0 }, &error);
	json_t *target = json_pack("{ss}", "kernel", "6.1.0");

	cr_assert(set, "%s", error.text);
	for (int is_named = 0; is_named < 2; is_named++) {
		AUTO_RESULT struct result result = { 0 };

		result_init(&result, "stat-frequency-page-faults", 0);
		result_fail(&result, DIAGNOSIS_SCALED, SUSPECT_KERNEL, "too slow");
		if (is_named)
			result_defect(&result, "period-never-falls");
		expectations_apply(set, target, &result);
		cr_expect_eq(result.status, is_named ? STATUS_XFAIL : STATUS_FAIL);
	}
	cr_expect_not(expectations_parse("known", ENTRY "defect=no-such-thing -- why", &error));
	cr_expect(strstr(error.text, "no-such-thing"), "%s", error.text);
	expectations_free(set);
	json_decref(target);
}

Test(expect, every_condition_must_hold)
{
	static const struct {
		const char *text;
		bool on_board, in_qemu;
	} entries[] = {
		{ ENTRY "kernel=6.1 -- why", true, true },
		{ ENTRY "kernel=5.10..6.1 -- why", true, true },
		{ ENTRY "kernel=6.1.. -- why", true, true },
		{ ENTRY "kernel=..6.0 -- why", false, false },
		{ ENTRY "kernel=6.12 -- why", false, false },
		{ ENTRY "midr=0x410fd0c0 -- why", true, true },
		{ ENTRY "midr=0x410fd0c0/0xffffffff -- why", false, false },
		{ ENTRY "on=real -- why", true, false },
		{ ENTRY "on=emulated -- why", false, true },
		{ ENTRY "cause=unproven -- why", false, true },
		{ ENTRY "counter-hz=24000000 -- why", false, false },
	};

	for (size_t i = 0; i < ARRAY_SIZE(entries); i++) {
		cr_expect_eq(under(entries[i].text, false, "step") == STATUS_XFAIL,
			     entries[i].on_board, "%s", entries[i].text);
		cr_expect_eq(under(entries[i].text, true, "step") == STATUS_XFAIL,
			     entries[i].in_qemu, "%s", entries[i].text);
	}
}

Test(expect, a_mistake_gives_the_line_and_a_suggestion)
{
	static const char *const mistakes[][2] = {
		{ "\nspe-alignmnet diagnosis=zero -- why",
		  "known:2: unknown case 'spe-alignmnet'; did you mean 'spe-alignment'?" },
		{ ENTRY "kernal=6.1 -- why",
		  "known:1: unknown keyword 'kernal'; did you mean 'kernel'?" },
		{ ENTRY "kernel=6.12..6.1 -- why", "is not a kernel range" },
		{ ENTRY "kernel=5.10-6.1 -- why", "is not a kernel range" },
		{ ENTRY "on=board -- why", "neither emulated nor real" },
		{ ENTRY "within=100uss -- why", "within=100uss is not a size" },
		{ ENTRY "within=-5us -- why", "is not a size" },
		{ ENTRY "within=0.5x -- why", "is not a size" },
		{ ENTRY, "needs a reason" },
		{ "spe-alignment -- why", "needs diagnosis=NAME" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(mistakes); i++) {
		cr_assert_null(expectations_parse("known", mistakes[i][0], &error));
		cr_expect(strstr(error.text, mistakes[i][1]), "%s", error.text);
	}
}

static enum status sized(const char *within, const char *unit, double low, double high,
			 struct shown *why)
{
	AUTO_FREE char *text = xasprintf(ENTRY "within=%s -- ticket 7", within);
	struct expectations *set = expectations_parse("known", text, &error);
	AUTO_RESULT struct result result = { 0 };

	cr_assert(set, "%s", error.text);
	result_init(&result, "clock-time-zero", 0);
	result_fail(&result, DIAGNOSIS_OFFSET, 0, "wrong");
	result_measure(&result, unit, low, high, 0);
	expectations_apply(set, NULL, &result);
	*why = show_text("%s", result.not_expected ?: "");
	expectations_free(set);
	return result.status;
}

Test(expect, a_failure_beyond_its_size_is_not_excused)
{
	static const struct {
		const char *within, *unit;
		double low, high;
		bool is_known;
	} rows[] = {
		{ "100us", "ns", 48e3, 52e3, true },
		{ "100us", "ns", 2e9, 2.1e9, false },
		{ "100us", "ns", -52e3, -48e3, true },
		{ "100us", "ns", -2.1e9, -2e9, false },
		{ "100us", "ns", 48e3, 101e3, false },
		{ "100us", "ns", 48e3, 9e18, false },
		{ "100 µs", "ns", 48e3, 100e3, true },
		{ "±0.1MS", "ns", 48e3, 52e3, true },
		{ "100us", "events", 1, 2, false },
		{ "100us", "", 0, 0, false },
		{ "100000", "ns", 1, 2, false },
		{ "30", "events", -24, -24, true },
		{ "20 events", "events", -24, -24, false },
		{ "600ppm", "ppm", 490, 510, true },
		{ "0.04%", "ppm", 490, 510, false },
		{ "5%", "ratio", 0.96, 0.97, true },
		{ "5%", "ratio", 0.01, 0.02, false },
		{ "10x", "ratio", 0.2, 0.3, true },
		{ "10x", "ratio", 0, 0.3, false },
		{ "4x", "ratio", 3, 5, false },
	};
	struct shown why;

	for (size_t i = 0; i < ARRAY_SIZE(rows); i++) {
		cr_expect_eq(sized(rows[i].within, rows[i].unit, rows[i].low, rows[i].high, &why),
			     rows[i].is_known ? STATUS_XFAIL : STATUS_FAIL, "row %zu", i);
		cr_expect_eq(!strstr(why.text, "'ticket 7' is limited to"), rows[i].is_known);
	}
}

Test(expect, a_suggested_size_holds_the_failure_and_not_one_ten_times_as_large)
{
	static const char *const units[] = { "ns", "ppm", "ratio", "events" };
	uint64_t seed = 1;
	struct shown why;

	for (int i = 0; i < 2000; i++) {
		const char *unit = units[i % ARRAY_SIZE(units)];
		bool is_ratio = !strcmp(unit, "ratio"), is_negative = random_next(&seed) & 1;
		double size = pow(10, (double)random_between(&seed, 0, 1200) / 100);
		double value = is_negative ? -size : size, larger = 10 * value;
		AUTO_RESULT struct result result = { 0 };

		if (is_ratio) {
			value = pow(1 + size / 100, is_negative ? -1 : 1);
			larger = pow(1 + size / 5, is_negative ? -1 : 1);
		}
		result_measure(&result, unit, value, value, 0);
		cr_assert_eq(sized(within_suggest(&result).text, unit, value, value, &why),
			     STATUS_XFAIL, "%g %s", value, unit);
		cr_assert_eq(sized(within_suggest(&result).text, unit, larger, larger, &why),
			     STATUS_FAIL, "%g %s: %s", value, unit, within_suggest(&result).text);
	}
}

Test(expect, a_failure_that_the_built_in_set_would_excuse_says_so)
{
	struct expectations *set = expectations_parse("known", ENTRY "-- why", &error);
	AUTO_JSON json_t *target = json_pack("{ss}", "kernel", "6.1.0");
	AUTO_RESULT struct result result = { 0 };

	result_init(&result, "period-switch", 0);
	result_fail(&result, DIAGNOSIS_DROPPED, SUSPECT_KERNEL, "too few");
	result.status = STATUS_XFAIL;
	expectations_apply(set, target, &result);
	cr_expect_eq(result.status, STATUS_FAIL);
	cr_expect(strstr(result.not_expected, "--expect default"), "%s", result.not_expected);
	expectations_free(set);
}

Test(expect, an_entry_with_no_size_does_not_excuse_what_an_earlier_one_found_too_large)
{
	cr_expect_eq(under(ENTRY "within=1us -- small\n" ENTRY "-- any", false, "step"),
		     STATUS_FAIL);
	cr_expect_eq(under(ENTRY "-- any\n" ENTRY "within=1us -- small", false, "step"),
		     STATUS_XFAIL);
}

Test(expect, a_built_in_entry_stops_before_the_version_that_fixed_it)
{
	size_t fixed = 0;

	for_each_registered(struct defect, defect, defects()) {
		const char *version = strstr(defect->summary, "fixed upstream");
		bool is_perf = version && strstr(version, " perf ");
		AUTO_JSON json_t *target = NULL;

		if (!defect->is_expected || (!version && !defect->fixed_by))
			continue;
		cr_assert(version, "the summary of %s does not say what fixed it", defect->id);
		version = strrchr(version, ' ') + 1;
		cr_assert(strchr(version, '.'), "%s names no version", defect->id);
		target = json_pack("{ss ss ss}", "kernel", is_perf ? "6.1" : version, "perf",
				   is_perf ? version : "6.1", "machine",
				   defect->matches->machine ?: "");
		for (const struct match *at = defect->matches;
		     at < defect->matches + defect->match_count; at++)
			cr_expect((is_perf ? at->perf : at->kernel).to &&
					  !match_applies(at, target, at->glob),
				  "%s", at->words);
		fixed++;
	}
	cr_assert_geq(fixed, 10);
}
