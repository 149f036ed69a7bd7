// SPDX-License-Identifier: GPL-2.0
#include <criterion/criterion.h>
#include <stdlib.h>

#include "reports/history.h"
#include "run/journal.h"
#include "tests/support/assert_text.h"
#include "tests/support/sample_runs.h"
#include "tests/support/scratch_jobs.h"

static struct history history;
static char *text;

static void end(void)
{
	free(text);
	history_free(&history);
	scratch_remove();
}

TestSuite(history, .init = scratch_make, .fini = end);

/* A letter for each night: pass, Fail, Error, skip, or a space for no run. */
static void save_nights(const char *board, const char *nights)
{
	for (int night = 0; nights[night]; night++) {
		static const char letters[] = "E.Fs";
		struct results results;

		if (nights[night] == ' ')
			continue;
		sample_run(&results, board, night);
		sample_result(&results, "clock-a", strchr(letters, nights[night]) - letters, -1000,
			      1000);
		sample_save(&results, getenv("T"), night);
	}
}

static void load(void)
{
	struct strlist dirs = { 0 };
	struct error error;

	cr_assert_eq(history_find(getenv("T"), &dirs, &error), 0, "%s", error.text);
	cr_assert_eq(history_load(&history, &dirs, &stored_runs, &error), 0, "%s", error.text);
	strlist_free(&dirs);
	text = written_history("table", &history);
}

Test(history, flaky_is_told_from_a_regression_and_from_a_dead_board)
{
	static const struct {
		const char *board, *nights;
		bool flaky;
		uint64_t failures, runs;
	} rows[] = {
		{ "a", "...FFF..", false, 3, 8 }, { "b", ".......F", false, 1, 8 },
		{ "c", "..E.Es..", false, 0, 5 }, { "d", "...F....", true, 1, 8 },
		{ "e", "FF..E.FF", true, 4, 7 },  { "f", "F.......", false, 1, 8 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(rows); i++)
		save_nights(rows[i].board, rows[i].nights);
	load();
	cr_assert_eq(history.board_count, ARRAY_SIZE(rows));
	for (size_t i = 0; i < ARRAY_SIZE(rows); i++) {
		const struct case_history *track = history.boards[i].tracks;

		cr_expect_eq(track->flaky, rows[i].flaky, "%s", rows[i].nights);
		cr_expect_eq(track->failures, rows[i].failures, "%s", rows[i].nights);
		cr_expect_eq(track->runs, rows[i].runs, "%s", rows[i].nights);
	}
	assert_has(text, "  clock-a  e      4 of 7  57.1%\n  clock-a  d      1 of 8  12.5%\n");
	assert_has(text, "  b  new-failure  clock-a: pass ");
	assert_has(text, "6 boards, 48 runs; latest runs: 4 passed, 2 failed, 0 with errors");
	cr_assert_eq(history_exit_code(&history), EXIT_FAILED);
}

Test(history, mixed_repeats_are_flaky_in_one_night)
{
	struct results results;
	struct result *result;

	sample_run(&results, "a", 0);
	result = sample_result(&results, "clock-a", STATUS_FAIL, 5, 6);
	result->runs = 20;
	result->failures = 3;
	sample_save(&results, getenv("T"), 0);
	load();
	assert_has(text, "3 of 20  15.0%");
}

Test(history, a_change_is_seen_across_a_dead_night)
{
	save_nights("a", "FE.");
	load();
	cr_assert_eq(history.boards->changes.tally[CHANGE_FIXED], 1);
	cr_assert_eq(history_exit_code(&history), EXIT_PASSED);
}

Test(history, a_board_that_did_not_run_is_not_green)
{
	save_nights("a", "...");
	save_nights("b", ".. ");
	load();
	cr_assert(history.boards[0].state == STATE_PASSED &&
		  history.boards[1].state == STATE_OVERDUE);
	assert_has(text, "OVERDUE");
	cr_assert_eq(history_exit_code(&history), EXIT_BROKEN);
}

Test(history, trends_have_a_direction_and_ignore_one_outlier)
{
	static const enum trend expected[] = { TREND_STEADY, TREND_RISING, TREND_FALLING,
					       TREND_WIDENING };

	for (int night = 0; night < 12; night++) {
		struct results results;

		sample_run(&results, "a", night);
		sample_result(&results, "a", STATUS_PASS, -100, night == 11 ? 9000 : 100);
		sample_result(&results, "b", STATUS_FAIL, night * 100, night * 100 + 50);
		sample_result(&results, "c", STATUS_FAIL, night * -100 - 50, night * -100);
		sample_result(&results, "d", STATUS_PASS, -100, 100 + night * 900);
		sample_save(&results, getenv("T"), night);
	}
	load();
	for (size_t i = 0; i < ARRAY_SIZE(expected); i++)
		cr_expect_eq(history.boards->tracks[i].trend, expected[i], "case %zu", i);
	assert_has(text,
		   "  d  a  ▁▂▂▃▄▄▅▅▆▇▇█  widening: [-0.10, +1.90] µs -> [-0.10, +9.10] µs\n");
}

Test(history, a_damaged_dir_costs_only_itself_and_links_count_once)
{
	save_nights("a", "..");
	scratch_write("night-1/b/results.json", "{\"format\": 1, \"resu");
	assert_exit(0, "ln -s night-1 $T/latest && ln -s .. $T/night-0/loop");
	load();
	cr_assert_eq(history.board_count, 1);
	cr_assert_eq(history.boards->night_count, 2);
	cr_assert_eq(history.warnings.count, 1);
	assert_has(text, "left out: ");
	cr_assert_eq(history_exit_code(&history), EXIT_BROKEN);
}

Test(history, many_boards_get_a_letter_each)
{
	for (int i = 1; i <= 12; i++) {
		char *name = xasprintf("board-%d", i);

		save_nights(name, i == 11 ? "F" : ".");
		free(name);
	}
	load();
	assert_has(text,
		   "                    111\n  board #  123456789012\n  clock-a  F...........\n");
}

Test(history, every_format_names_the_boards)
{
	save_nights("a<b", ".F");
	save_nights("c", "..");
	assert_exit(1, "build/perfproof report $T --format ktap");
	assert_has(scratch_output(), "\n1..2\n");
	assert_has(scratch_output(), "\nnot ok 1 a_b.clock-a\n");
	assert_has(scratch_output(), "\nok 2 c.clock-a\n");
	assert_exit(1, "build/perfproof report $T --format lava");
	assert_has(scratch_output(), "<LAVA_SIGNAL_TESTSET START a_b>");
	assert_exit(1, "build/perfproof report $T --format kcidb");
	assert_has(scratch_output(), "perfproof:c/2026-10-02T03:00:00Z/0/clock-a");
	assert_exit(1, "build/perfproof report $T/*/* --format json");
	assert_has(scratch_output(), "\"change\": \"new-failure\"");
	assert_exit(0,
		    "build/perfproof report $T --format junit | xmllint --xpath '//@hostname' -");
	assert_has(scratch_output(), "hostname=\"a&lt;b\"");
}
