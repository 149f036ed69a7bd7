// SPDX-License-Identifier: GPL-2.0
#include "run/attempt.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "base/files.h"
#include "base/process.h"
#include "base/units.h"
#include "live/kernel_log.h"
#include "run/storage.h"
#include "run/sysctl.h"

#define QUOTED_LOG_BYTES 8192

static void record_and_judge(const struct attempt *attempt, struct result *result)
{
	struct evidence *evidence = evidence_in_dir(attempt->dir);
	struct error error = { "the recording failed and gave no reason" };
	int status;

	fact_set(evidence, "seed", (int64_t)attempt->plan->seed);
	status = attempt->type->record(evidence, attempt->plan, &error);
	if (status)
		evidence_finish(evidence, &(struct error){ "" });
	else
		status = evidence_finish(evidence, &error);

	if (status == RECORD_SKIPPED) {
		result_skip(result, "%s", error.text);
	} else if (free_bytes(attempt->dir) < FULL_BYTES) {
		result_error(
			result,
			"the disk is full, so the evidence is not whole; free some space in %s",
			attempt->dir);
		dir_remove(attempt->dir, &error);
	} else if (status) {
		result_error(result, "%s", error.text);
	} else {
		case_judge(attempt->type, evidence, result);
	}
	evidence_free(evidence);
}

static _Noreturn void be_the_case(const struct attempt *attempt, struct result *result, int fd)
{
	json_t *message;
	char *line;

	record_and_judge(attempt, result);
	message = json_pack("{so sO?}", "result", result_to_json(result), "detail", result->detail);
	line = json_encode(message, JSON_COMPACT);
	_exit(line && !write_all(fd, line, strlen(line)) ? 0 : EXIT_BROKEN);
}

enum child_end {
	CHILD_ENDED,
	CHILD_TIMED_OUT,
	CHILD_STOPPED
};

static enum child_end read_from_case(const struct attempt *attempt, int fd, struct text *said)
{
	int64_t deadline_ns = monotonic_ns() + attempt->timeout_ns;
	struct pollfd fds[] = { { fd, POLLIN, 0 }, { attempt->watch_fd, 0, 0 } };

	for (;;) {
		int64_t left_ms = (deadline_ns - monotonic_ns()) / NS_PER_MS;
		char block[1 << 14];
		ssize_t got;

		if (interrupted() || fds[1].revents)
			return CHILD_STOPPED;
		if (left_ms <= 0)
			return CHILD_TIMED_OUT;
		if (poll(fds, ARRAY_SIZE(fds), (int)MIN(left_ms, 1000)) <= 0 || !fds[0].revents)
			continue;
		got = TEMP_FAILURE_RETRY(read(fd, block, sizeof(block)));
		if (got <= 0)
			return CHILD_ENDED;
		text_add(said, "%.*s", (int)got, block);
	}
}

static void take_verdict(pid_t pid, const char *said, struct result *result)
{
	AUTO_JSON json_t *message = json_loads(said, 0, NULL);
	json_t *detail = json_object_get(message, "detail");
	struct result heard;
	struct error error;
	int status;

	if (process_wait(pid, 10 * NS_PER_S, &status, &error)) {
		result_error(result, "the case did not end: %s", error.text);
	} else if (status || result_from_json(json_object_get(message, "result"), &heard, &error)) {
		AUTO_FREE char *end = process_describe(status);

		result_error(result, "the case %s before it gave a verdict", end);
	} else {
		result_free(result);
		*result = heard;
		result->detail = json_is_object(detail) ? json_incref(detail) : NULL;
	}
}

static int run_child(const struct attempt *attempt, struct result *result, struct error *error)
{
	enum child_end ending = CHILD_ENDED;
	AUTO_TEXT struct text said = { 0 };
	int ends[2];
	pid_t pid;

	if (pipe2(ends, O_CLOEXEC))
		return fail_errno(error, "cannot start a case");
	pid = process_fork(error);
	if (!pid)
		be_the_case(attempt, result, ends[1]);
	close(ends[1]);
	if (pid > 0) {
		ending = read_from_case(attempt, ends[0], &said);
		if (ending == CHILD_ENDED)
			take_verdict(pid, text_get(&said), result);
		else
			process_stop(pid);
	}
	close(ends[0]);
	result->timed_out = ending == CHILD_TIMED_OUT;
	if (result->timed_out)
		result_error(result, "timed out after %s", show_ns(attempt->timeout_ns).text);
	if (ending == CHILD_STOPPED)
		return fail(error, interrupted() ? "interrupted" : "the link to the host was lost");
	return pid < 0 ? -1 : 0;
}

/* It takes the place of any other diagnosis, so that no expectation can hide it. */
static void blame_kernel(const struct attempt *attempt, const struct kernel_news *news,
			 struct result *result)
{
	const char *quote = news->complaint ? strstr(text_get(&news->log), news->complaint) : NULL;
	AUTO_FREE char *path = xasprintf("%s/kernel.log", attempt->dir);
	struct error error;

	if (news->log.length && file_replace(path, news->log.data, news->log.length, &error))
		result_note(result, "%s", error.text);
	if (!news->complaint)
		return;
	while (quote && quote > news->log.data && quote[-1] != '\n')
		quote--;
	if (quote)
		result->kernel_log = xasprintf("%.*s", QUOTED_LOG_BYTES, quote);
	result_note(result, "the case's own verdict was %s: %s", status_name(result->status),
		    result->reason);
	result_fail(result, DIAGNOSIS_KERNEL_WARNING, SUSPECT_KERNEL, "the kernel complained: %s",
		    news->complaint);
}

int attempt_run(const struct attempt *attempt, struct result *result, struct error *error)
{
	struct sysctl_guard guard;
	struct kernel_watch watch;
	struct kernel_news news;
	int status = 0;

	result_init(result, attempt->type->name, attempt->bound_ns);
	result->count_bound = attempt->count_bound;
	kernel_watch_start(&watch);
	if (sysctls_apply(SYSCTL_ROOT, attempt->type->sysctls, &guard, error))
		result_error(result, "%s", error->text);
	else
		status = run_child(attempt, result, error);
	if (sysctls_restore(&guard, error))
		status = -1;
	kernel_watch_end(&watch, &news);
	blame_kernel(attempt, &news, result);
	kernel_news_free(&news);
	return status;
}
