// SPDX-License-Identifier: GPL-2.0
/* Text, numbers, CPU lists, typed files and child processes. */
#include <criterion/criterion.h>
#include <stdlib.h>
#include <string.h>

#include "base/cpus.h"
#include "base/escape.h"
#include "base/lines.h"
#include "base/pool.h"
#include "base/process.h"
#include "base/units.h"

static struct error error;

static void expect_taken(char *got, const char *wanted)
{
	cr_expect_str_eq(got, wanted);
	free(got);
}

Test(base, outside_text_is_made_safe)
{
	expect_taken(text_clean("µs \"a\"\t\n", false), "µs \"a\"\t\n");
	expect_taken(text_clean("a\nb\033[2J", true), "a\\nb\\x1b[2J");
	expect_taken(text_clean("\xff\xc0\x80\xed\xa0\x80\xc2\x9b\xe2\x82", false),
		     "\\xff\\xc0\\x80\\xed\\xa0\\x80\\xc2\\x9b\\xe2\\x82");
}

Test(base, any_word_survives_a_shell)
{
	static const char word[] = "it's $(a) `b` \"c\" \\ *\n;";
	struct strlist argv = { 0 };
	struct text script = { 0 }, printed = { 0 };

	text_add(&script, "printf %%s ");
	text_add_shell_word(&script, word);
	strlist_add_all(&argv, "sh", "-c", script.data, NULL);
	cr_assert_eq(process_capture(&argv, 0, &printed, NULL, &error), 0);
	expect_taken(text_take(&printed), word);
	text_free(&script);
	strlist_free(&argv);
}

Test(base, intervals_are_rounded_outwards)
{
	cr_expect_str_eq(show_interval_ns(-1801, 4101).text, "[-1.81, +4.11] µs");
	cr_expect_str_eq(show_range_ns(48249, 54101).text, "48.2 to 54.2 µs");
	cr_expect_str_eq(show_range_ns(213982965020, 213982969020).text,
			 "213.9829650 to 213.9829691 s");
	cr_expect_str_eq(show_ns(10000).text, "10 µs");
	cr_expect_str_eq(show_count(-1234567).text, "-1,234,567");
	cr_expect_str_eq(show_timestamp(314938059071370).text, "314938.059071370");
}

Test(base, times_need_a_unit_and_a_sane_size)
{
	static const char *const bad[] = { "",	 "50",	   "-1us",  "0s", "1e9h",
					   "us", "1.2.3s", "9000h", "nan" };
	int64_t value;

	cr_expect(!parse_time("1.5ms", &value, &error) && value == 1500000);
	cr_expect(!parse_time("50 µs", &value, &error) && value == 50000);
	for (size_t i = 0; i < ARRAY_SIZE(bad); i++)
		cr_expect(parse_time(bad[i], &value, &error), "%s", bad[i]);
	cr_expect(!parse_integer("010", 0, 99, &value, &error) && value == 10);
	cr_expect(parse_integer("99999999999999999999", 0, INT64_MAX, &value, &error));
}

Test(base, cpu_lists_round_trip)
{
	static const char *const bad[] = { "", "1-", "3-1", "a", "1,,2", "4096", "0-99999999999" };
	struct cpus set, again;

	for (uint64_t seed = 0; seed < 50; seed++) {
		uint64_t state = seed;
		char *list;

		set = (struct cpus){ 0 };
		for (uint64_t i = 0; i <= seed * 40; i++)
			cpus_add(&set, (int64_t)random_between(&state, 0, MAX_CPUS - 1));
		list = cpus_format(&set);
		cr_assert(!cpus_parse(list, &again, &error) && !memcmp(&set, &again, sizeof(set)));
		free(list);
	}
	for (size_t i = 0; i < ARRAY_SIZE(bad); i++)
		cr_expect(cpus_parse(bad[i], &set, &error), "%s", bad[i]);
}

static int describe_line(const struct line *line, void *seen, struct error *unused)
{
	char *words = strlist_join(&line->words, "|");

	(void)unused;
	text_add(seen, "%zu:%s:%s;", line->number, words, line->remark ? line->remark : "-");
	free(words);
	return 0;
}

Test(base, typed_files_mean_the_same_from_any_editor)
{
	struct text seen = { 0 };

	cr_assert(!lines_parse("f",
			       "\xef\xbb\xbf"
			       "a\tb = c  \r\n\r\n # no\r\"d e\"\xc2\xa0"
			       "f # no\ng -- why #1",
			       describe_line, &seen, &error));
	expect_taken(text_take(&seen), "1:a|b=c:-;4:d e|f:-;5:g:why #1;");
	cr_assert(lines_parse("f", "\n\"open", describe_line, &seen, &error));
	cr_expect_str_eq(error.text, "f:2: a double quote is not closed");
}

Test(base, a_child_that_hangs_or_is_missing_is_an_error)
{
	struct strlist sleeper = { 0 }, absent = { 0 };

	strlist_add_all(&sleeper, "sleep", "100", NULL);
	cr_expect_eq(process_capture(&sleeper, 50 * NS_PER_MS, NULL, NULL, &error), -1);
	cr_expect_str_eq(error.text, "sleep: timed out after 50 ms");
	strlist_add(&absent, "no-such-program");
	cr_expect_eq(process_capture(&absent, 0, NULL, NULL, &error), -1);
	cr_expect_str_eq(error.text, "cannot run no-such-program: No such file or directory");
	strlist_free(&sleeper);
	strlist_free(&absent);
}

static void note_line(struct job *job, const char *line)
{
	text_add(job->context, "[%s]", line);
}

static void note_end(struct job *job)
{
	text_add(job->context, "%d ", job->code);
}

Test(base, a_pool_hands_on_each_line_and_each_ending)
{
	const struct pool pool = { .at_once = 1, .line = note_line, .ended = note_end };
	AUTO_TEXT struct text seen = { 0 };
	struct job jobs[3] = { { .context = &seen }, { .context = &seen }, { .context = &seen } };

	strlist_add_all(&jobs[0].argv, "sh", "-c", "echo out; printf 'a\\nb' >&2; exit 3", NULL);
	strlist_add(&jobs[1].argv, "/nonexistent");
	strlist_add_all(&jobs[2].argv, "sh", "-c", "echo c >&2; kill -9 $$", NULL);
	pool_run(&pool, jobs, ARRAY_SIZE(jobs));
	cr_expect_str_eq(text_get(&seen), "[a][b]3 -1 [c]-1 ");
	cr_expect(strstr(jobs[1].ending.text, "cannot run /nonexistent"), "%s",
		  jobs[1].ending.text);
}
