// SPDX-License-Identifier: GPL-2.0
#include "run/programs.h"

#include "base/files.h"
#include "base/process.h"
#include "explore/execute.h"
#include "explore/probe.h"
#include "explore/search.h"
#include "live/describe.h"
#include "run/probe.h"
#include "run/sysctl.h"

static int serve_one(struct executor *executor, struct kernel_watch *watch,
		     const struct program_source *source, struct program *program,
		     struct error *error)
{
	static struct trial trial;
	struct kernel_news news;
	int status;

	status = execute_program(executor, program, &trial, error);
	kernel_watch_take(watch, &news);
	if (!status)
		status = source->trade(source->context, &trial, &news, program, error);
	kernel_news_free(&news);
	return status;
}

static int serve_all(const struct plan *plan, const struct program_source *source,
		     struct error *error)
{
	AUTO(machine_release) struct probed_machine machine;
	struct kernel_watch watch;
	struct program program;
	int status = machine_probe(&machine, plan, NULL, 0, error)
			     ?: source->join(source->context, &machine.offer, &program, error);

	kernel_watch_start(&watch);
	while (!status && program.count)
		status = interrupted()
				 ? fail(error, "interrupted")
				 : serve_one(&machine.executor, &watch, source, &program, error);
	fd_close(&watch.fd);
	return status;
}

int serve_programs(const struct options *options, const struct program_source *source,
		   struct error *error)
{
	static const struct sysctl user_access[CASE_SYSCTLS] = { { USER_ACCESS_SYSCTL, "1" } };
	AUTO_RESULT struct result unmet = { 0 };
	struct sysctl_guard guard = { 0 };
	AUTO_JSON json_t *target = NULL;
	struct plan plan;
	int status;

	if (plan_from_options(&plan, options, error))
		return -1;
	plan.seed = (uint64_t)options->seed;
	target = describe_target(&plan);
	if (source->target(source->context, target, error))
		return -1;
	if (case_cannot_run(case_find(SEARCH_CASE), &plan, &unmet))
		return fail(error, "cannot explore there: %s", unmet.reason);
	status = sysctl_absent(SYSCTL_ROOT, user_access)
			 ? 0
			 : sysctls_apply(SYSCTL_ROOT, user_access, &guard, error);
	if (!status)
		status = serve_all(&plan, source, error);
	return sysctls_restore(&guard, status ? &(struct error){ "" } : error) ?: status;
}
