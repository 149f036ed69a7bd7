// SPDX-License-Identifier: GPL-2.0
/* What goes wrong around a case: crashes, hangs, sysctls and the kernel's log. */
#include <criterion/criterion.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "base/files.h"
#include "base/process.h"
#include "live/kernel_log.h"
#include "run/attempt.h"
#include "run/sysctl.h"
#include "tests/support/scratch.h"

TestSuite(attempt, .init = scratch_make, .fini = scratch_remove);

static struct error error;

static int record_as_told(struct evidence *out, const struct plan *plan, struct error *why)
{
	const char *order = plan->variant;

	if (!strcmp(order, "crash"))
		raise(SIGKILL);
	if (!strcmp(order, "hang"))
		pause();
	if (!strcmp(order, "skip"))
		return record_skip(why, "not here");
	if (!strcmp(order, "fail"))
		return fail(why, "it broke\nand said so");
	if (!strcmp(order, "record"))
		fact_set(out, "answer", 42);
	return 0;
}

static void judge_answer(struct evidence *in, struct result *result)
{
	result_pass(result, "%d", (int)fact(in, "answer"));
}

static void expect_attempt(const char *order, enum status status, const char *reason)
{
	const struct case_type type = { .name = "clock-test",
					.record = record_as_told,
					.judge = judge_answer };
	const struct plan plan = { .variant = order };
	int64_t timeout_ns = strcmp(order, "hang") ? 60 * NS_PER_S : 100 * NS_PER_MS;
	struct result result;

	cr_assert(!dir_make(scratch_path(order), &error));
	cr_assert(!attempt_run(&(struct attempt){ &type, &plan, scratch_path(order), 1, timeout_ns,
						  -1, DEFAULT_COUNT_BOUND },
			       &result, &error));
	cr_expect_eq(result.status, status, "%s", order);
	cr_expect_str_eq(result.reason, reason);
	result_free(&result);
}

Test(attempt, whatever_a_case_does_is_one_result)
{
	expect_attempt("crash", STATUS_ERROR, "the case died of Killed before it gave a verdict");
	expect_attempt("hang", STATUS_ERROR, "timed out after 100 ms");
	expect_attempt("fail", STATUS_ERROR, "it broke");
	expect_attempt("skip", STATUS_SKIP, "not here");
	expect_attempt("forget", STATUS_ERROR, "the evidence lacks the fact answer");
	expect_attempt("record", STATUS_PASS, "42");
}

static const struct sysctl wanted[CASE_SYSCTLS] = { { "rate", "2000" } };

Test(attempt, a_sysctl_is_put_back)
{
	struct sysctl_guard guard;

	cr_assert(!scratch_shell("echo 100000 >\"$T/rate\""));
	cr_assert(!sysctls_apply(scratch_path("."), wanted, &guard, &error));
	cr_expect_eq(file_number(0, "%s", scratch_path("rate")), 2000);
	cr_assert(!sysctls_restore(&guard, &error));
	cr_expect_eq(file_number(0, "%s", scratch_path("rate")), 100000);
}

Test(attempt, a_sysctl_is_put_back_after_kill_9)
{
	struct sysctl_guard guard;
	int status;
	pid_t pid;

	cr_assert(!scratch_shell("echo 100000 >\"$T/rate\""));
	pid = process_fork(&error);
	if (!pid) {
		if (!sysctls_apply(scratch_path("."), wanted, &guard, &error))
			raise(SIGKILL);
		_exit(0);
	}
	cr_assert(!process_wait(pid, 0, &status, &error) && status == SIGKILL);
	for (int i = 0; i < 1000 && file_number(0, "%s", scratch_path("rate")) != 100000; i++)
		sleep_ns(10 * NS_PER_MS);
	cr_expect_eq(file_number(0, "%s", scratch_path("rate")), 100000);
}

Test(attempt, only_the_kernels_own_warning_is_a_complaint)
{
	struct kernel_news news = { 0 };

	kernel_news_add(&news, "6,1,5,-;perf: interrupt took too long\n");
	kernel_news_add(&news, "12,2,6,-;WARNING: said a program\n");
	cr_expect_null(news.complaint);
	kernel_news_add(&news, "4,3,1500000,-;WARNING: CPU: 0 PID: 1 at core.c:1\n SUBSYSTEM=x\n");
	cr_expect_str_eq(news.complaint, "WARNING: CPU: 0 PID: 1 at core.c:1");
	cr_expect(strstr(text_get(&news.log), "[    1.500000] WARNING: CPU"));
	kernel_news_free(&news);
}
