// SPDX-License-Identifier: GPL-2.0
#include "run/executor.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/files.h"
#include "base/process.h"
#include "live/describe.h"
#include "run/experiments.h"
#include "run/probe.h"
#include "run/repeat.h"
#include "run/storage.h"
#include "run/sysctl.h"

#define SAMPLE_RATE SYSCTL_ROOT "/kernel/perf_event_max_sample_rate"

static int execute_case(const struct case_type *type, const struct plan *plan,
			const struct options *options, const struct sink *sink, struct error *error)
{
	const struct attempt attempt = {
		.type = type,
		.plan = plan,
		.bound_ns = options->bound_ns,
		.count_bound = options->count_bound,
		/* A case takes under a second a CPU; the rest is for slow disks and emulators. */
		.timeout_ns =
			(60 + 2 * cpus_count(&plan->cpus)) * NS_PER_S * MAX(options->slowdown, 1) +
			4 * plan->duration_ns,
		.watch_fd = sink->watch_fd,
	};
	AUTO_FREE char *dir = xasprintf("%s/%s", sink->dir, type->name);
	AUTO_FREE char *scratch = xasprintf("%s.experiment", dir);
	int64_t attempts =
		most_attempts(&attempt, options) + (type->experiments ? EXPERIMENT_ATTEMPTS : 0);
	int64_t start_ns = monotonic_ns();
	AUTO_RESULT struct result result = { 0 };
	int status;

	result_init(&result, type->name, options->bound_ns);
	result.count_bound = options->count_bound;
	status = sink->begin(sink->context, type->name, attempt.timeout_ns / NS_PER_S * attempts,
			     error);
	if (!status && !case_cannot_run(type, plan, &result))
		status = repeat_case(attempt, options, dir, &result, error)
				 ?: run_experiments(attempt, scratch, &result, error);
	if (!status) {
		settle_evidence(sink->dir, dir, &result);
		result.elapsed_ms = (monotonic_ns() - start_ns) / NS_PER_MS;
		status = sink->result(sink->context, &result, error);
	}
	return status;
}

/* perf_sample_event_took() does that when interrupts are slow, and never undoes it. */
static int report_lowered_rate(int64_t before_hz, const struct sink *sink, struct error *error)
{
	int64_t now_hz = file_number(before_hz, SAMPLE_RATE);
	AUTO_FREE char *warning = xasprintf(
		"the kernel found perf's interrupts slow during this run, and lowered its limit from %" PRId64
		" to %" PRId64
		" samples a second until the next boot; `sysctl kernel.perf_event_max_sample_rate=%" PRId64
		"` restores it",
		before_hz, now_hz, before_hz);

	return now_hz < before_hz ? sink->warn(sink->context, warning, error) : 0;
}

int execute_cases(const struct options *options, const struct strlist *first,
		  const struct sink *sink, struct error *error)
{
	int64_t rate_hz = file_number(0, SAMPLE_RATE);
	AUTO_STRLIST struct strlist names = { 0 };
	struct plan plan;
	AUTO_JSON json_t *target = NULL;
	int status;

	if (plan_from_options(&plan, options, error))
		return -1;
	target = describe_target(&plan);
	status = sink->target(sink->context, target, error);
	strlist_extend(&names, first, 0);
	for (size_t i = 0; !status && i < names.count; i++) {
		const struct case_type *type = case_find(names.items[i]);

		if (!type)
			return fail(error, "the target's perfproof has no case %s", names.items[i]);
		if (interrupted())
			return fail(error, "interrupted");
		/* The cases left are then not journalled as errors, so --resume runs them. */
		if (free_bytes(sink->dir) < FULL_BYTES)
			return fail(error,
				    "the disk is full; free some space in %s, then add --resume",
				    sink->dir);
		status = execute_case(type, &plan, options, sink, error);
		if (!status && sink->more && i + 1 == names.count)
			status = sink->more(sink->context, &names, error);
	}
	return status ?: report_lowered_rate(rate_hz, sink, error);
}
