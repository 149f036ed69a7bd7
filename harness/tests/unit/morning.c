// SPDX-License-Identifier: GPL-2.0
/* What a lab reads in the morning: states, steps, news, links and files. */
#include <criterion/criterion.h>
#include <stdlib.h>

#include "api/needs.h"
#include "base/units.h"
#include "tests/support/assert_text.h"
#include "tests/support/sample_runs.h"
#include "tests/support/scratch_jobs.h"

#define REPORT "build/perfproof report $T/out "

static struct history history;

static void end(void)
{
	history_free(&history);
	scratch_remove();
}

TestSuite(morning, .init = scratch_make, .fini = end);

static void add_second_case(struct results *results, char letter)
{
	int64_t error_ns = letter == 'F' ? 50000 : letter == 'G' ? 2 * NS_PER_S : 0;
	struct result *result = sample_result(results, "spe-alignment",
					      error_ns		      ? STATUS_FAIL
					      : strchr("spi", letter) ? STATUS_SKIP
								      : STATUS_PASS,
					      error_ns - 1000, error_ns + 1000);

	result->inconclusive = letter == 'i';
	if (letter == 'p')
		result->unmet = xstrdup(PERF_TOOL_NEED);
	if (error_ns)
		json_object_update_new(results->target,
				       json_pack("{ss s{ss sb}}", "kernel", "6.12.0", "firmware",
						 "version", "2.0", "efi", true));
}

/*
 * A letter for each night: a pass, a Failure of 50 µs, a Greater one, skip, no perf, inconclusive,
 * a case dropped, Down, Retired, or a space for no run.
 */
static void save_nights(const char *board, const char *nights)
{
	for (int night = 0; nights[night]; night++) {
		struct results results;

		if (nights[night] == ' ')
			continue;
		sample_run(&results, board, night);
		json_object_set_new(results.target, "firmware",
				    json_pack("{ss sb}", "version", "1.0", "efi", true));
		if (nights[night] == 'R')
			json_object_set_new(results.run, "retired", json_true());
		else
			sample_result(&results, "clock-time-zero", STATUS_PASS, -1000, 1000);
		if (!strchr("R-", nights[night]))
			add_second_case(&results, nights[night]);
		for (size_t i = 0; nights[night] == 'D' && i < results.count; i++)
			result_error(&results.items[i], NOT_RUN_LEAD BOARD_DOWN_LEAD "no route");
		results_fold_down(&results);
		sample_save(&results, scratch_path("out"), night);
	}
}

static void load(void)
{
	AUTO_STRLIST struct strlist dirs = { 0 };
	struct error error;

	history_free(&history);
	cr_assert(!history_find(scratch_path("out"), &dirs, &error) &&
			  !history_load(&history, &dirs, &stored_runs, &error),
		  "%s", error.text);
}

Test(morning, each_board_has_its_state_and_only_a_change_is_news)
{
	static const struct {
		const char *nights;
		enum state state;
		bool is_news;
	} rows[] = {
		{ ".....", STATE_PASSED, false },	{ "....F", STATE_FAILED, true },
		{ "...FF", STATE_FAILED, false },	{ "FFFFG", STATE_FAILED, true },
		{ "..FF.", STATE_PASSED, true },	{ "....D", STATE_DOWN, true },
		{ "...DD", STATE_DOWN, false },		{ "...D.", STATE_PASSED, true },
		{ "....s", STATE_LOST_COVERAGE, true }, { ".ssss", STATE_LOST_COVERAGE, false },
		{ "sssss", STATE_PASSED, false },	{ "ppppp", STATE_LOST_COVERAGE, false },
		{ "....i", STATE_LOST_COVERAGE, true }, { ".i..i", STATE_PASSED, false },
		{ ".i.ii", STATE_LOST_COVERAGE, true }, { "....-", STATE_LOST_COVERAGE, true },
		{ "..---", STATE_PASSED, false },	{ ".... ", STATE_OVERDUE, true },
		{ "...  ", STATE_OVERDUE, false },	{ "...FR", STATE_RETIRED, true },
		{ ".FRRR", STATE_RETIRED, false },	{ "FR   ", STATE_RETIRED, false },
		{ "RRRRR", STATE_RETIRED, false },	{ ".RR..", STATE_PASSED, false },
	};

	for (size_t i = 0; i < ARRAY_SIZE(rows); i++)
		save_nights(show_text("%zu", i).text, rows[i].nights);
	load();
	for (size_t i = 0; i < ARRAY_SIZE(rows); i++) {
		const struct board *board = history.ranked[i];
		size_t row = strtoul(board->name, NULL, 10);

		cr_expect_eq(board->state, rows[row].state, "%s", rows[row].nights);
		cr_expect_eq(board->has_news, rows[row].is_news, "%s", rows[row].nights);
		cr_expect(!i || history.ranked[i - 1]->state <= board->state);
	}
}

Test(morning, a_step_has_its_night_and_what_changed)
{
	save_nights("a", "..D.FFDF");
	save_nights("b", "...F....");
	assert_exit(1, REPORT "--format html");
	assert_has(
		scratch_output(),
		"step: [-1.00, +1.00] µs -&#62; [+49.0, +51.0] µs on 2026-10-05, when kernel changed from 6.1.0-50-arm64 to 6.12.0; firmware changed from version=1.0 to version=2.0");
	load();
	cr_expect_eq(board_track(&history, &history.boards[1], "spe-alignment")->trend,
		     TREND_STEADY);
}

Test(morning, a_year_of_noise_has_no_step_and_one_jump_in_it_is_found)
{
	enum {
		NIGHTS = 365
	};
	static struct outcome outcomes[NIGHTS], *pointers[NIGHTS];
	static const struct night nights[NIGHTS];
	uint64_t seed = 1;

	for (int trial = 0; trial < 200; trial++) {
		size_t jump = trial % 2 ? random_between(&seed, 1, NIGHTS - 1) : 0;
		struct case_history track = { .outcomes = pointers };

		for (size_t i = 0; i < NIGHTS; i++) {
			double value = jump && i >= jump ? 5000 : 0;

			for (int term = 0; term < 6; term++)
				value += (double)random_between(&seed, 0, 100);
			outcomes[i] = (struct outcome){
				{ "events", value, value, 0 }, 1, 1, STATUS_XFAIL, .present = true
			};
			pointers[i] = &outcomes[i];
		}
		track_judge(&track, nights, NIGHTS);
		cr_assert_eq(track.step.after, jump);
	}
}

Test(morning, every_link_leads_somewhere_wherever_the_page_is_written)
{
	save_nights("a #1%", "..FF");
	save_nights("b", ".sDp");
	save_nights("c", "F.RR");
	assert_exit(1, "for run in $T/out/*/a*; do mkdir \"$run/spe-alignment\"; done\n" REPORT
		       "--report html=$T/www/deep/lab.html --format html >$T/top.html");
	assert_exit(
		0,
		"for page in $T/www/deep/lab.html $T/top.html; do cd $(dirname $page)\n"
		"  grep -o 'href=\"[^\"]*' $page | cut -c 7- | while read -r url; do\n"
		"    case $url in '#'*) grep -q \"id=\\\"${url#?}\\\"\" $page ;;\n"
		"    *) test -e \"$(echo $url | sed 's/%%20/ /; s/%%23/#/; s/%%25/%%/')\" ;; esac || echo $url\n"
		"  done; grep -o 'class=\"mark [a-z]*\" href' $page | wc -l; done");
	cr_assert_str_eq(scratch_output(), "14\n14\n");
	assert_exit(0, "cat $T/www/deep/lab.html");
	assert_has(scratch_output(), "href=\"../../out/night-3/a%20%231%25/spe-alignment\"");
}

Test(morning, a_board_that_is_down_is_one_result_in_every_format)
{
	save_nights("a", ".D");
	for_each_registered(struct format, format, &formats) {
		assert_exit(99, "build/perfproof report $T/out/night-1/a --format %s",
			    format->name);
		assert_has(scratch_output(), "board down: no route");
		assert_lacks(scratch_output(), "not run: board");
		assert_exit(99, REPORT "--format %s", format->name);
		assert_has(scratch_output(), "board down: no route");
		assert_lacks(scratch_output(), "stopped");
	}
}

Test(morning, nothing_is_printed_without_news_but_the_files_are_written)
{
	save_nights("a", ".FF");
	assert_exit(1, REPORT "--if-changed --report junit=$T/a.xml --report JSON=$T/a.json");
	cr_assert_str_empty(scratch_output());
	assert_exit(0, "xmllint --noout $T/a.xml; grep -q '\"state\": \"failed\"' $T/a.json");
	save_nights("a", ".FF.");
	assert_exit(0, REPORT "--if-changed --format table");
	assert_has(scratch_output(), "fixed");
}

Test(morning, a_report_file_that_cannot_be_written_is_refused_first)
{
	static const char *const rows[][2] = {
		{ "lab.html", "is not FORMAT=FILE" },
		{ "htlm=$T/a", "did you mean 'html'" },
		{ "html=$T", "is not a plain file" },
		{ "html=/dev/null", "is not a plain file" },
		{ "html=Makefile/a", "is not a directory" },
		{ "html=$T/a --report json=$T/a", "named twice" },
		{ "html=$T/results.json", "must have the format json" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(rows); i++) {
		assert_exit(99, "build/perfproof run -o $T/run --report %s", rows[i][0]);
		assert_has(scratch_output(), rows[i][1]);
	}
	assert_exit(0, "test ! -e $T/run");
}

Test(morning, stored_runs_are_judged_again_by_each_board_s_own_known_failures)
{
	save_nights("a", "FF");
	save_nights("b", "FG");
	save_nights("c", "F ");
	scratch_write("known.txt", "spe-alignment diagnosis=offset within=100us -- ticket 12\n");
	scratch_write("boards.txt", "a expect=known.txt,Default\nb expect=known.txt\nc retired\n");
	assert_exit(0, "build/perfproof report $T/out/night-1/a --expect $T/known.txt");
	assert_has(scratch_output(), "spe-alignment # XFAIL");
	assert_exit(1, REPORT "--boards $T/boards.txt --format html");
	assert_has(scratch_output(), "1 failed, 1 passed, 1 retired");
	assert_has(scratch_output(), "Known failures (1)</summary><ul><li>ticket 12");
	assert_has(scratch_output(), "is limited to within=100us");
	/* The line that a failure prints is all that it takes. */
	assert_exit(
		0,
		"build/perfproof report $T/out/night-1/b --format table | grep within= >$T/pasted\n"
		"build/perfproof report $T/out/night-1/b --expect $T/pasted");
}
