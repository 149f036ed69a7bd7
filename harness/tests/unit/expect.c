// SPDX-License-Identifier: GPL-2.0
/* Expectations: which failures they excuse, and how a wrong file is refused. */
#include <criterion/criterion.h>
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
		{ ENTRY, "needs a reason" },
		{ "spe-alignment -- why", "needs diagnosis=NAME" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(mistakes); i++) {
		cr_assert_null(expectations_parse("known", mistakes[i][0], &error));
		cr_expect(strstr(error.text, mistakes[i][1]), "%s", error.text);
	}
}
