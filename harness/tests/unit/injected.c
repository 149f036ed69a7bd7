// SPDX-License-Identifier: GPL-2.0
/* No report lets a run with an injected fault pass for a real one. */
#include <criterion/criterion.h>
#include <stdlib.h>
#include <string.h>

#include "reports/history.h"
#include "run/journal.h"
#include "tests/support/assert_text.h"
#include "tests/support/sample_runs.h"

#define FAULT "spe-skew=50000"

TestSuite(injected, .init = scratch_make, .fini = scratch_remove);

static void make_run(struct results *results, int night, bool is_faulted)
{
	sample_run(results, "board", night);
	sample_result(results, "spe-alignment", STATUS_PASS, -5, 5);
	if (is_faulted)
		json_object_set_new(results->target, "faults", json_pack("[s]", FAULT));
}

static void expect_named(char *text, const char *format, bool is_faulted)
{
	cr_expect_eq(!!strstr(text, FAULT), is_faulted, "%s:\n%s", format, text);
	cr_expect(is_faulted || !strcasestr(text, "injected"), "%s:\n%s", format, text);
	free(text);
}

Test(injected, every_format_names_it_in_a_run_and_on_either_side_of_a_comparison)
{
	struct results runs[3];

	make_run(&runs[0], 0, false);
	make_run(&runs[1], 1, true);
	/* Its guest never booted. */
	make_run(&runs[2], 2, false);
	json_object_set_new(runs[2].run, "settings", json_pack("{s[s]}", "faults", FAULT));
	cr_assert_geq(formats.count, 7);
	for_each_registered(struct format, format, &formats) {
		const char *name = format->name;

		for (size_t run = 0; run < ARRAY_SIZE(runs); run++)
			expect_named(written_run(name, &runs[run]), name, run);
		for (size_t pair = 0; format->write_comparison && pair < 3; pair++) {
			struct comparison comparison;

			comparison_make(&comparison, &runs[pair & 1], &runs[pair >> 1]);
			expect_named(written_comparison(name, &comparison), name, pair);
			comparison_free(&comparison);
		}
	}
	for (size_t run = 0; run < ARRAY_SIZE(runs); run++)
		results_free(&runs[run]);
}

Test(injected, lava_has_it_in_a_signal_since_it_drops_the_comments)
{
	struct results results;
	char *text;

	make_run(&results, 0, true);
	text = written_run("lava", &results);
	assert_has(text, "injected-spe-skew_50000>\n");
	free(text);
	results_free(&results);
}

static void expect_in_history(int faulted_night)
{
	struct strlist dirs = { 0 };
	struct history history;
	struct error error;

	assert_exit(0, "rm -rf $T/lab");
	for (int night = 0; night < 3; night++) {
		struct results results;

		make_run(&results, night, night == faulted_night);
		sample_save(&results, scratch_path("lab"), night);
	}
	cr_assert(!history_find(scratch_path("lab"), &dirs, &error) &&
		  !history_load(&history, &dirs, &stored_runs, &error));
	for_each_registered(struct format, format, &formats) {
		/* The others give only the latest run. */
		bool shows_all = format->write_comparison && strcmp(format->name, "ktap");

		if (format->write_history)
			expect_named(written_history(format->name, &history), format->name,
				     faulted_night == 2 || (faulted_night >= 0 && shows_all));
	}
	history_free(&history);
	strlist_free(&dirs);
}

Test(injected, a_history_names_it_for_every_run_that_it_shows)
{
	expect_in_history(-1);
	expect_in_history(0);
	expect_in_history(2);
}

Test(injected, a_bundle_names_it_in_all_that_a_reader_opens)
{
	assert_exit(
		0,
		"build/perfproof bundle fixtures/recordings/format-1/run -o $T/b.tar --redact all; "
		"tar xf $T/b.tar -C $T; build/perfproof replay $T/b.tar >$T/b/replayed || true; cd $T/b; "
		"for file in README.txt report.html clock-time-offset/mail.txt replayed; do "
		"grep -qi injected $file; grep -q time-offset-epoch $file; done");
}
