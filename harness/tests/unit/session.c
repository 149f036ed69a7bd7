// SPDX-License-Identifier: GPL-2.0
/* A session fed by streams that end well, badly or not at all; and its journal. */
#include <criterion/criterion.h>
#include <criterion/redirect.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/files.h"
#include "run/journal.h"
#include "run/stream.h"
#include "tests/support/scratch.h"

#define HELLO "motd\n" STREAM_GREETING "\n{\"target\":{\"kernel\":\"6.1\"}}\n"
#define BEGIN(name) "{\"begin\":\"" name "\",\"timeout_s\":1}\n"
#define RESULT(name, rest) "{\"result\":{\"name\":\"" name "\"," rest "}}\n"
#define PASS(name) BEGIN(name) RESULT(name, "\"status\":\"pass\"")
#define SKIP(name) BEGIN(name) RESULT(name, "\"status\":\"skip\",\"unmet\":\"spe\"")
#define WIDE(name)  \
	BEGIN(name) \
	RESULT(name, "\"status\":\"skip\",\"inconclusive\":true,\"reason\":\"too wide\"")

static struct options options = { .count_bound = DEFAULT_COUNT_BOUND };
static struct session session;
static struct error error;

static void set_up(void)
{
	scratch_make();
	cr_redirect_stderr();
	options.dir = xstrdup(scratch_path("run"));
	strlist_add_all(&options.globs, "clock-time-zero", "counter-skew", "spe-alignment", NULL);
	cr_assert(!session_open(&session, &options, &options.globs, &error), "%s", error.text);
}

static void tear_down(void)
{
	session_close(&session);
	scratch_remove();
}

TestSuite(session, .init = set_up, .fini = tear_down);

static enum stream_end feed(const char *stream)
{
	AUTO(receiver_close) struct receiver receiver;
	int ends[2];

	cr_assert(!pipe(ends) && !write_all(ends[1], stream, strlen(stream)));
	close(ends[1]);
	receiver_open(&receiver, &session,
		      &(struct stream_link){ ends[0], -1, .start_timeout_ns = NS_PER_S });
	error = receivers_run(&receiver, 1)->why;
	close(ends[0]);
	return receiver.end;
}

static void expect_stored(const char *statuses, enum exit_code code)
{
	struct text found = { 0 };
	struct results results;

	cr_assert(!run_load(&results, options.dir, &error), "%s", error.text);
	for (size_t i = 0; i < results.count; i++)
		text_add(&found, "%s%s", i ? " " : "", status_name(results.items[i].status));
	cr_expect_str_eq(text_get(&found), statuses);
	cr_expect_eq(results_exit_code(&results), code);
	text_free(&found);
	results_free(&results);
}

/* In a copy, since this process still holds the lock on the directory. */
static int resume(void)
{
	char *dir = xstrdup(scratch_path("copy"));

	session_close(&session);
	cr_assert(!scratch_shell("cp -r \"$T/run\" \"$T/copy\""));
	free((char *)options.dir);
	options.dir = dir;
	options.resume = true;
	return session_open(&session, &options, &options.globs, &error);
}

Test(session, evidence_and_results_arrive)
{
	cr_assert_eq(
		feed(HELLO BEGIN("clock-time-zero") "{\"file\":\"a.tsv\",\"size\":3}\n42\n" RESULT(
			"clock-time-zero", "\"status\":\"pass\"") PASS("counter-skew")
			     SKIP("spe-alignment") "{\"end\":true}\n"),
		STREAM_COMPLETE, "%s", error.text);
	cr_assert(!session_finish(&session, NULL, &error));
	cr_expect_eq(file_number(0, "%s/clock-time-zero/a.tsv", options.dir), 42);
	expect_stored("pass pass skip", EXIT_PASSED);
}

Test(session, lost_coverage_is_not_green)
{
	feed(HELLO SKIP("clock-time-zero"));
	strlist_add(&options.require, "counter-*");
	feed(HELLO SKIP("counter-skew"));
	session.offer.provided = NEED_SPE;
	feed(HELLO SKIP("spe-alignment"));
	expect_stored("skip fail fail", EXIT_FAILED);
}

Test(session, a_case_that_the_target_can_decide_may_not_skip_or_stay_inconclusive)
{
	strlist_add_all(&session.offer.decidable, "clock-time-zero", "counter-skew",
			"spe-alignment", NULL);
	feed(HELLO WIDE("clock-time-zero") BEGIN("counter-skew")
		     RESULT("counter-skew", "\"status\":\"skip\"") SKIP("spe-alignment"));
	expect_stored("fail fail skip", EXIT_FAILED);
	cr_expect(strstr(session.results.items->reason, "too wide"));
}

Test(session, a_bisection_does_not_blame_a_commit_that_gave_no_verdict)
{
	options.bisect = true;
	strlist_add(&session.offer.decidable, "clock-time-zero");
	feed(HELLO WIDE("clock-time-zero") WIDE("counter-skew") PASS("spe-alignment"));
	expect_stored("error skip pass", EXIT_BROKEN);
}

Test(session, an_anomaly_is_not_run_again_on_resumption)
{
	struct strlist pending = { 0 };

	feed(HELLO BEGIN("clock-time-zero") RESULT(
		"clock-time-zero",
		"\"status\":\"skip\",\"inconclusive\":true,\"anomaly\":true,\"attempts\":[{\"reason\":\"first\"}]"));
	cr_assert(!resume(), "%s", error.text);
	session_pending(&session, &pending);
	cr_expect(pending.count == 2 && session.results.items->anomaly);
	cr_expect_str_eq(session.results.items->attempts->reason, "first");
	strlist_free(&pending);
}

Test(session, nothing_but_skips_exits_4)
{
	feed(HELLO SKIP("clock-time-zero") SKIP("counter-skew") SKIP("spe-alignment"));
	expect_stored("skip skip skip", EXIT_NOTHING_CHECKED);
}

Test(session, a_killed_run_is_read_and_resumed)
{
	struct strlist pending = { 0 };

	cr_assert_eq(feed(HELLO PASS("clock-time-zero") BEGIN("counter-skew") "{\"resu"),
		     STREAM_LOST);
	cr_assert(!scratch_shell("printf '{\"result\":{\"na' >>\"$T/run/journal.jsonl\""));
	expect_stored("pass error error", EXIT_BROKEN);
	cr_assert(!resume(), "%s", error.text);
	session_pending(&session, &pending);
	cr_assert(pending.count == 1 && !strcmp(pending.items[0], "spe-alignment"));
	feed(HELLO PASS("spe-alignment"));
	expect_stored("pass error pass", EXIT_BROKEN);
	strlist_free(&pending);
}

Test(session, a_resumption_with_other_settings_is_refused)
{
	options.seed = 7;
	cr_assert(resume());
	cr_expect(strstr(error.text, "another 'seed'"), "%s", error.text);
}

Test(session, a_run_that_stored_no_count_bound_had_the_default)
{
	cr_assert(!scratch_shell("sed -i 's/\"count_bound\":[^,]*,//' \"$T/run/journal.jsonl\""));
	options.count_bound = 2 * DEFAULT_COUNT_BOUND;
	cr_assert(resume());
	cr_expect(strstr(error.text, "another 'count_bound'"), "%s", error.text);
}

Test(session, a_journal_cut_at_any_length_keeps_its_whole_results)
{
	size_t size, known = 0;
	char *whole;

	feed(HELLO PASS("clock-time-zero") PASS("counter-skew"));
	whole = file_read(scratch_path("run/journal.jsonl"), 1 << 20, &size, &error);
	for (size_t length = size + 1; length--;) {
		struct journal_state state;
		struct results results;

		cr_assert(!truncate(scratch_path("run/journal.jsonl"), (off_t)length));
		results_init(&results, &options.globs);
		cr_assert(!journal_read(options.dir, &results, &state, &error), "%s", error.text);
		known = 0;
		for (char *at = whole; (at = strstr(at + 1, "{\"result\""));)
			known += strchr(at, '\n') < whole + length;
		cr_assert_eq(results.count, known);
		strlist_free(&state.cases);
		strlist_free(&state.running);
		results_free(&results);
	}
	free(whole);
}

Test(session, a_stream_cannot_write_outside_its_case)
{
	cr_expect_eq(feed(HELLO BEGIN("../x")), STREAM_FAILED);
	cr_expect_eq(feed(HELLO BEGIN("spe-alignment") "{\"file\":\"../x\",\"size\":1}\n1"),
		     STREAM_FAILED);
	cr_expect(!file_exists(scratch_path("run/x")) && !file_exists(scratch_path("x")));
	cr_expect_eq(feed("sh: perfproof: not found\n"), STREAM_NO_START);
}
