// SPDX-License-Identifier: GPL-2.0
#include <criterion/criterion.h>
#include <stdlib.h>

#include "api/case.h"
#include "api/detail.h"
#include "base/units.h"
#include "bundle/bundle.h"
#include "bundle/wrap.h"
#include "tests/support/assert_text.h"
#include "tests/support/sample_runs.h"
#include "tests/support/scratch.h"

static struct result *start(struct bundle *bundle, const char *name, const char *diagnosis)
{
	struct result *result;

	*bundle = (struct bundle){ .file = "b.tar" };
	sample_run(&bundle->results, "board", 0);
	bundle->results.dir = xstrdup("nowhere");
	result = sample_result(&bundle->results, name, STATUS_FAIL, 48200, 54100);
	result_fail(result, diagnosis_find(diagnosis), SUSPECT_HARDWARE | SUSPECT_KERNEL,
		    "it is 48 µs late");
	return result;
}

/* Frees the bundle. */
static char *mail_of(struct bundle *bundle)
{
	struct text mail = { 0 };
	FILE *out = text_open(&mail);
	size_t column = 0;

	bundle_mail(bundle, &(struct bundled){ 0 }, out);
	fclose(out);
	results_free(&bundle->results);
	for (const char *at = mail.data; *at; at++) {
		cr_assert(*at == '\n' || *at == '\t' || (*at >= ' ' && *at < 0x7f), "%s",
			  mail.data);
		cr_assert(*at != ' ' || at[1] != '\n', "a trailing space at: %s", at);
		column = *at == '\n' ? 0 : *at == '\t' ? column / 8 * 8 + 8 : column + 1;
		cr_assert(column <= mail_page.width, "too wide at: %s", at);
	}
	return text_take(&mail);
}

Test(mail, it_fits_and_outside_text_cannot_start_a_line)
{
	struct bundle bundle;
	struct result *result = start(&bundle, "spe-snapshot", "offset");
	char *mail;

	result_note(result, "x\nBcc: a@b\r\x1b[2J %0200d", 0);
	json_object_set_new(bundle.results.target, "board", json_text("y\nBcc: c@d"));
	json_object_set_new(bundle.results.target, "modelled", json_pack("[s]", "spe"));
	json_object_set_new(bundle.results.target, "faults", json_pack("[s]", "spe-skew"));
	detail_violation(result, &(struct violation){ 127, UINT64_MAX, 314938859071370, 0,
						      314938859021370 });
	detail_violation(result,
			 &(struct violation){ 1, 5, 18000000000000000000U, 18000000009000000000U,
					      18000000019000000000U });
	sample_result(&bundle.results, "clock-time-zero", STATUS_PASS, -1, 1);
	mail = mail_of(&bundle);
	cr_assert(starts_with(mail, "Subject: [TEST] perf: spe-snapshot: 48.2 to 54.1 us late\n"));
	assert_lacks(mail, "\nBcc");
	assert_has(mail, "on purpose (spe-skew)");
	assert_has(mail, "software model");
	assert_has(mail, "18446744073709551615");
	assert_has(mail, "50 us late");
	assert_has(mail, "9 s early");
	assert_has(mail, "agrees (clock-time-zero)");
	assert_has(mail, "WRONG (spe-snapshot)");
	assert_has(mail, "Ruled out:    firmware, perf");
	free(mail);
}

Test(mail, an_erratum_or_a_fix_is_named_only_where_it_can_apply)
{
	static const struct {
		const char *name, *diagnosis, *midr, *kernel, *text;
		bool named;
	} cases[] = {
		{ "counter-x", "spike", "0x00000000410fd092", "6.1", "858921", true },
		{ "counter-x", "spike", "0x00000000414fd0c1", "6.1", "858921", false },
		{ "counter-x", "offset", "0x00000000410fd092", "6.1", "858921", false },
		{ "clock-time-offset", "offset", "0", "5.4.0-9", "Before Linux 5.9", true },
		{ "clock-time-offset", "offset", "0", "5.4.0-9", "should have", false },
		{ "clock-time-offset", "offset", "0", "5.10.0-9", "should have", true },
		{ "clock-time-zero", "offset", "0", "5.10.0-9", "Before Linux 5.9", false },
		{ "etm-x", "zero", "0", "6.1", "SC7180", true },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct bundle bundle;
		char *mail;

		start(&bundle, cases[i].name, cases[i].diagnosis);
		json_object_update_new(bundle.results.target,
				       json_pack("{ss s[{si ss}]}", "kernel", cases[i].kernel,
						 "cpus", "cpu", 0, "midr", cases[i].midr));
		mail = mail_of(&bundle);
		cr_assert(!!strstr(mail, cases[i].text) == cases[i].named, "%s", mail);
		free(mail);
	}
}

Test(mail, a_known_defect_is_told_only_when_its_signature_is_there)
{
	size_t told = 0;

	for (size_t i = 0; i < 2 * defects()->count; i++) {
		const struct defect *defect = defects()->items[i / 2];
		AUTO_FREE char *mail = NULL;
		struct bundle bundle;
		struct result *result;

		if (!defect->subject || !defect->is_named_by_judge)
			continue;
		result = start(&bundle, defect->matches->glob, defect->matches->diagnoses.items[0]);
		/* Only the id counts, whatever the notes say. */
		if (i % 2)
			result_defect(result, defect->id);
		else
			result_note(result, "%s", defect->cause);
		mail = mail_of(&bundle);
		cr_assert(!!strstr(mail, defect->subject) == i % 2, "%s", mail);
		cr_assert(!!strstr(mail, "\nint main(void)\n") == i % 2);
		assert_lacks(mail, "#include \"");
		told += i % 2;
	}
	cr_assert_geq(told, 5);
}

Test(mail, every_defect_is_complete_and_about_a_case)
{
	struct error error;

	cr_assert_gt(defects()->count, 0);
	for_each_registered(struct defect, defect, defects()) {
		cr_expect(defect->summary && defect->cause, "%s", defect->id);
		cr_expect(defect->match_count || defect->is_named_by_judge, "%s", defect->id);
		for (size_t i = 0; i < defect->match_count; i++) {
			const struct match *match = &defect->matches[i];

			cr_expect(!result_glob_check(match->glob, &error), "%s", error.text);
			for (size_t d = 0; d < match->diagnoses.count; d++)
				cr_expect_lt(diagnosis_find(match->diagnoses.items[d]),
					     DIAGNOSIS_COUNT, "%s", defect->id);
		}
		cr_expect_eq(!!defect->subject,
			     defect_file(defect, "reproducer.c") ||
				     case_find(show_text("stat-%s", defect->id).text),
			     "%s", defect->id);
		cr_expect(!defect->subject ||
				  (defect->recipients && defect_file(defect, "symptom.txt")),
			  "%s", defect->id);
		cr_expect(!defect_file(defect, "reproducer.c") ||
				  (defect->commands.count && defect->output && defect->seen_on),
			  "%s", defect->id);
		cr_expect_eq(!!defect->fix, !!defect_file(defect, FIX_FILE), "%s", defect->id);
	}
}

Test(mail, a_wrapped_command_means_what_it_did, .init = scratch_make, .fini = scratch_remove)
{
	static const char command[] =
		"printf '[%s]' one two\\ three 'four five six seven eight nine ten eleven twelve' "
		"\"it's thirteen fourteen fifteen sixteen\" seventeen eighteen # it's a remark";
	struct text wrapped = { 0 };
	FILE *out = text_open(&wrapped);
	char *plain;

	wrap_commands(out, command);
	fclose(out);
	assert_has(wrapped.data, " \\\n");
	assert_exit(0, "%s", command);
	plain = xstrdup(scratch_output());
	assert_has(plain, "[eighteen]");
	assert_exit(0, "%s", wrapped.data);
	cr_assert_str_eq(scratch_output(), plain);
	free(plain);
	text_free(&wrapped);
}
