// SPDX-License-Identifier: GPL-2.0
/* --target local: the cases run on this machine. */
#include "run/executor.h"
#include "run/exploration.h"
#include "run/probe.h"
#include "run/programs.h"
#include "run/runner.h"

static int on_target(void *session, json_t *target, struct error *error)
{
	return session_target(session, target, error);
}

static int on_begin(void *session, const char *name, int64_t timeout_s, struct error *error)
{
	(void)timeout_s;
	return session_begin(session, name, error);
}

static int on_result(void *session, struct result *result, struct error *error)
{
	return session_result(session, result, error);
}

static int on_warning(void *session, const char *warning, struct error *error)
{
	return session_warn(session, warning, error);
}

static int on_join(void *context, const struct offer *offer, struct program *next,
		   struct error *error)
{
	struct session *session = context;

	if (search_join(session->search, session, offer, error))
		return -1;
	exploration_next(session, session, next);
	return 0;
}

static int on_trade(void *context, const struct trial *trial, const struct kernel_news *news,
		    struct program *next, struct error *error)
{
	struct session *session = context;

	if (search_take(session->search, session, trial, news->complaint, news->log.data, error))
		return -1;
	exploration_next(session, session, next);
	return 0;
}

static int check(const struct options *options, struct error *error)
{
	struct plan plan;

	return plan_from_options(&plan, options, error);
}

static int run(struct session *session, struct error *error)
{
	const struct sink sink = { session,   session->results.dir, -1,	 on_target, on_begin,
				   on_result, on_warning,	    NULL };
	AUTO_STRLIST struct strlist pending = { 0 };

	json_object_update_new(session->target_extra, json_load_file(GUEST_DESCRIPTION, 0, NULL));
	if (session->search)
		return serve_programs(
			session->options,
			&(struct program_source){ session, on_target, on_join, on_trade }, error);
	session_pending(session, &pending);
	return execute_cases(session->options, &pending, &sink, error);
}

RUNNER(local) = { .name = "local", .check = check, .run = run };
