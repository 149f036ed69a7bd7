// SPDX-License-Identifier: GPL-2.0
#include <criterion/criterion.h>
#include <stdlib.h>
#include <string.h>

#include "api/detail.h"
#include "reports/history.h"
#include "reports/html/plot.h"
#include "run/journal.h"
#include "tests/support/sample_runs.h"
#include "tests/support/scratch.h"

#define MARKUP "<i onload='x'>&\"\x1b\xff"
#define MARKUP_AS_TEXT "&#60;i onload=&#39;x&#39;&#62;&#38;&#34;\\x1b\\xff"

static const struct axes time_axes = { "time", "ns", "error", "ns" };

static size_t occurrences(const char *page, const char *part)
{
	size_t count = 0;

	while ((page = strstr(page, part)) && page++)
		count++;
	return count;
}

static struct result *failed_run(struct results *results)
{
	sample_run(results, "board", 0);
	return sample_result(results, "spe-x", STATUS_FAIL, 48000, 54000);
}

static char *page_of(struct results *results)
{
	char *page = written_run("html", results);

	results_free(results);
	return page;
}

Test(html, the_verdict_comes_first_and_nothing_is_fetched)
{
	struct results results;
	char *page;

	sample_mixed_run(&results);
	page = page_of(&results);
	cr_assert(strstr(page, " failed</h1>"));
	cr_assert(strstr(page, "class=\"finding") < strstr(page, "<h2>Target"));
	cr_assert(strstr(page, "Modelled hardware: spe."));
	cr_assert(!strstr(page, "<script") && !strstr(page, "src=") && !strstr(page, "url("));
	cr_assert_eq(occurrences(page, "href="), occurrences(page, "href=\"#"));
	free(page);
}

Test(html, skips_alone_do_not_look_like_a_pass)
{
	struct results results;
	char *page;

	sample_run(&results, "board", 0);
	sample_result(&results, "spe-x", STATUS_SKIP, 0, 0);
	page = page_of(&results);
	cr_assert(strstr(page, "Nothing could be checked</h1>") && !strstr(page, "✓"));
	free(page);
}

Test(html, markup_stays_text_in_every_field)
{
	static const char *const kinds[] = { "bands", "lines", "timeline" };
	struct results results, old;
	struct result *result = failed_run(&results);
	struct comparison comparison;
	char *pages[2];

	result_fail(result, DIAGNOSIS_OFFSET, SUSPECT_KERNEL, MARKUP);
	snprintf(result->diagnosis, sizeof(result->diagnosis), "<i>");
	result_note(result, MARKUP);
	result_term(result, MARKUP, 1);
	result_measure(result, "<i>", 1, 2, 0);
	result->kernel_log = xstrdup(MARKUP);
	strlist_add(&results.warnings, MARKUP);
	json_object_set_new(results.target, "kernel", json_text(MARKUP));
	json_object_set_new(results.target, "<i>", json_text(MARKUP));
	json_object_set_new(results.target, "modelled", json_pack("[s]", "<i>"));
	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++) {
		json_t *series =
			plot_series(detail_plot(result, kinds[i], MARKUP,
						(struct axes){ "<i>", "<i>", "<i>", "<i>" }, 1),
				    MARKUP);

		series_point(series, 1, 2);
		series_interval(series, 1, 2, 3);
	}
	sample_run(&old, "board", 0);
	comparison_make(&comparison, &old, &results);
	pages[0] = written_comparison("html", &comparison);
	comparison_free(&comparison);
	results_free(&old);
	pages[1] = page_of(&results);
	for (size_t i = 0; i < ARRAY_SIZE(pages); i++) {
		cr_assert(!strstr(pages[i], "<i") && !strpbrk(pages[i], "\x1b\xff"));
		cr_assert(strstr(pages[i], MARKUP_AS_TEXT));
		cr_assert_eq(occurrences(pages[i], "<svg"), ARRAY_SIZE(kinds));
		free(pages[i]);
	}
}

Test(html, thinning_keeps_every_extreme_and_the_order)
{
	for (uint64_t seed = 1; seed <= 50; seed++) {
		uint64_t state = seed;
		size_t count = random_between(&state, 1, 5000),
		       limit = random_between(&state, 8, 300);
		struct plot_series series = { "", xcalloc(count, sizeof(struct point)), count };
		struct axis_range before[2] = { EMPTY_AXIS_RANGE, EMPTY_AXIS_RANGE };
		struct axis_range after[2] = { EMPTY_AXIS_RANGE, EMPTY_AXIS_RANGE };

		for (size_t i = 0; i < count; i++) {
			series.points[i] = (struct point){ (double)i, (double)random_next(&state),
							   (double)random_next(&state) };
			range_hold(&before[0], series.points[i].low);
			range_hold(&before[1], series.points[i].high);
		}
		series_thin(&series, limit);
		cr_assert(series.count <= limit);
		for (size_t i = 0; i < series.count; i++) {
			cr_assert(!i || series.points[i].x > series.points[i - 1].x);
			range_hold(&after[0], series.points[i].low);
			range_hold(&after[1], series.points[i].high);
		}
		for (size_t i = 0; i < 2; i++)
			cr_assert(before[i].low == after[i].low && before[i].high == after[i].high);
		cr_assert(series.points[series.count - 1].x == (double)(count - 1));
		free(series.points);
	}
}

Test(html, one_spike_on_one_of_many_cpus_keeps_its_own_panel)
{
	struct results results;
	json_t *plot = detail_plot(failed_run(&results), "bands", "SPE time", time_axes, 1e4);
	char *page;

	for (int cpu = 0; cpu < 192; cpu++) {
		json_t *series = plot_series(plot, "CPU %d", cpu);

		for (int i = 0; i < 500; i++) {
			double error = cpu == 131 && i == 377 ? 9e5 : 0;

			series_interval(series, i * 1e6, error - 2000, error + 3000);
		}
	}
	page = page_of(&results);
	cr_assert(strstr(page, ">CPU 131<") && strstr(page, "1 of 500 miss zero"));
	cr_assert(strstr(page, "191 others, overlaid"));
	cr_assert(strstr(page, ">800<"), "the axis reaches the spike");
	cr_assert(strlen(page) < 40000);
	free(page);
}

Test(html, the_timeline_zooms_to_the_first_violation)
{
	struct results results;
	json_t *series = plot_series(
		detail_plot(failed_run(&results), "timeline", "Around", time_axes, 0), "CPU 0");
	char *page;

	for (int i = 0; i < 100; i++)
		series_interval(series,
				i * 1000 + (i == 60   ? 1250
					    : i == 90 ? -7
						      : 500),
				i * 1000, i * 1000 + 1000);
	page = page_of(&results);
	cr_assert(strstr(page, "250 ns late") && !strstr(page, "7 ns early"));
	cr_assert_eq(occurrences(page, ">inside<"), 9);
	free(page);
}

Test(html, any_numbers_make_a_sound_plot)
{
	static const double values[] = { 0,	 1,	  -1,	    1e-300, 1e18,    -1e18,
					 9.3e18, 1.7e308, -1.7e308, 1e15,   1e15 + 1 };
	static const char *const kinds[] = { "bands", "lines", "timeline", "pie" };
	uint64_t state = 1;

#define ANY() values[random_between(&state, 0, ARRAY_SIZE(values) - 1)]
	for (int round = 0; round < 400; round++) {
		struct results results;
		json_t *plot =
			detail_plot(failed_run(&results), kinds[round % 4], "", time_axes, ANY());
		char *page;

		for (uint64_t count = random_between(&state, 0, 11); count--;) {
			json_t *series = plot_series(plot, "s");

			for (uint64_t i = random_between(&state, 0, 3); i--;) {
				series_interval(series, ANY(), ANY(), ANY());
				series_point(series, ANY(), ANY());
			}
		}
		page = page_of(&results);
		cr_assert(!strstr(page, "nan") && !strstr(page, "inf"), "round %d", round);
		free(page);
	}
}

Test(html, a_lab_s_page_marks_each_night_and_keeps_a_board_s_name_as_text, .init = scratch_make,
     .fini = scratch_remove)
{
	struct strlist dirs = { 0 };
	struct history history;
	struct error error;
	char *page;

	for (int night = 0; night < 3; night++) {
		struct results results;

		sample_run(&results, "<i>", night);
		sample_result(&results, "spe-x", night == 2 ? STATUS_FAIL : STATUS_PASS, -1, 1);
		sample_save(&results, scratch_path("lab"), night);
	}
	cr_assert(!history_find(scratch_path("lab"), &dirs, &error) &&
		  !history_load(&history, &dirs, &stored_runs, &error));
	page = written_history("html", &history);
	cr_assert(strstr(page, "0 of 1 board passed") && strstr(page, "New failures (1)"));
	cr_assert(strstr(page, "1 fail\">✗1<") && occurrences(page, "1 pass\">✓<") == 2);
	cr_assert(strstr(page, "&#60;i&#62;") && !strstr(page, "<i"));
	free(page);
	history_free(&history);
	strlist_free(&dirs);
}
