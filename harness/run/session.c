// SPDX-License-Identifier: GPL-2.0
#include "run/session.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "api/case.h"
#include "base/files.h"
#include "base/progress.h"
#include "base/units.h"
#include "explore/search.h"
#include "run/expect.h"
#include "run/journal.h"
#include "run/output_dir.h"
#include "run/storage.h"

static int select_cases(struct session *session, struct error *error)
{
	const struct options *options = session->options;

	for (size_t i = 0; i < options->globs.count; i++)
		if (case_glob_check(options->globs.items[i], error))
			return -1;
	for_each_case(type)
		if (!options->globs.count || strlist_matches(&options->globs, type->name))
			strlist_add(&session->cases, type->name);
	for (size_t i = 0; i < options->require.count; i++)
		if (case_glob_check(options->require.items[i], error))
			return fail(error, "--require: %s", error->text);
	return 0;
}

/* With no globs it goes on as it began. The same globs may select more after an upgrade. */
static int check_same_cases(const struct session *session, const struct strlist *began,
			    struct error *error)
{
	const struct strlist *globs = &session->options->globs;
	AUTO_STRLIST struct strlist command = { 0 };
	const char *differing = NULL;
	bool has_new_glob = false;

	results_command_line(&session->results, &command);
	for (size_t i = 0; i < globs->count; i++)
		has_new_glob |= !strlist_has(&command, globs->items[i]);
	for (size_t i = 0; globs->count && i < began->count; i++)
		if (!strlist_matches(globs, began->items[i]))
			differing = began->items[i];
	for (size_t i = 0; has_new_glob && i < session->cases.count; i++)
		if (!strlist_has(began, session->cases.items[i]))
			differing = session->cases.items[i];
	if (!differing)
		return 0;
	return fail(
		error,
		"--resume: the run began with other cases, %s %s; repeat its command and add --resume",
		strlist_has(began, differing) ? "among them" : "and without", differing);
}

static int open_journal(struct session *session, struct error *error)
{
	struct results *results = &session->results;
	AUTO_JSON json_t *settings = settings_of(session->options);
	AUTO_FREE char *summary = xasprintf("%s/" RESULTS_FILE, results->dir);
	AUTO_FREE char *page = xasprintf("%s/" PAGE_FILE, results->dir);
	struct journal_state state;
	int status = journal_read(results->dir, results, &state, error);

	session->running = state.running;
	if (!status && state.whole_bytes) {
		status = check_same_settings(results->run, settings, error)
				 ?: check_same_cases(session, &state.cases, error);
		strlist_free(&session->cases);
		session->cases = state.cases;
		state.cases = (struct strlist){ 0 };
	}
	if (!status &&
	    (session->journal = journal_open(results->dir, state.whole_bytes, error)) < 0)
		status = -1;
	if (!status && !state.whole_bytes) {
		json_object_set_new(results->run, "seed", json_integer(session->options->seed));
		json_object_set(results->run, "settings", settings);
		json_object_set_new(
			results->run, "expectations",
			expectations_to_json(session->expectations,
					     session->options->explores ? NULL : &session->cases));
		if (session->options->label)
			json_object_set_new(results->run, "board",
					    json_text(session->options->label));
		status = journal_start(session->journal, results->run, &session->cases, error);
	}
	/* From here the journal is the truth, until the run ends and writes its summary again. */
	if (!status)
		status = dir_remove(summary, error) ?: dir_remove(page, error);
	strlist_free(&state.cases);
	return status;
}

static int abandon_all(struct session *session, const char *reason, struct error *error)
{
	int status = 0;

	while (session->running.count)
		status |= session_abandon(session, session->running.items[0], reason, NULL, error);
	return status;
}

int session_open(struct session *session, const struct options *options,
		 const struct strlist *command, struct error *error)
{
	*session = (struct session){ .options = options,
				     .journal = -1,
				     .target_extra = json_object() };
	results_init(&session->results, command);
	if (select_cases(session, error))
		return -1;
	session->expectations = expectations_load(&options->expect, error);
	if (!session->expectations)
		return -1;
	session->results.dir =
		output_dir_claim(options->dir, options->force, options->resume, error);
	if (!session->results.dir || open_journal(session, error))
		return -1;
	return abandon_all(session, DIED_REASON, error);
}

void session_pending(const struct session *session, struct strlist *names)
{
	for (size_t i = 0; i < session->cases.count; i++)
		if (!results_find(&session->results, session->cases.items[i]))
			strlist_add(names, session->cases.items[i]);
}

int session_target(struct session *session, json_t *target, struct error *error)
{
	const char *before = json_get_text(session->results.target, "kernel", "");
	const char *now = json_get_text(target, "kernel", "");

	if (*before && session->results.count && strcmp(before, now))
		return fail(error, "the target now runs kernel %s, but this run began on %s", now,
			    before);
	json_object_update(session->results.target, target);
	json_object_update(session->results.target, session->target_extra);
	return journal_append(session->journal,
			      json_pack("{sO}", "target", session->results.target), error);
}

int session_begin(struct session *session, const char *name, struct error *error)
{
	if (strlist_has(&session->running, name) || !strlist_has(&session->cases, name) ||
	    results_find(&session->results, name))
		return fail(error, "the target began '%.100s' out of turn", name);
	if (journal_append(session->journal, json_pack("{ss}", "begin", name), error))
		return -1;
	strlist_add(&session->running, name);
	progress_bar((double)session->results.count / (double)session->cases.count, true,
		     show_text("%zu/%zu %s", session->results.count + 1, session->cases.count, name)
			     .text);
	return 0;
}

int session_result(struct session *session, struct result *result, struct error *error)
{
	struct results *results = &session->results;

	if (!strlist_remove(&session->running, result->name)) {
		error_format(error, 0, "the target gave a result for %s out of turn", result->name);
		result_free(result);
		return -1;
	}
	enforce_coverage(&session->offer, session->options, result);
	expectations_apply(session->expectations, results->target, result);
	result = results_add(results, result);
	if (result->status == STATUS_FAIL || result->status == STATUS_ERROR)
		sync_evidence(results->dir, result->name);
	if (verbosity != VERBOSITY_QUIET && !progress_has_bar())
		progress("[%zu/%zu] %s: %s", results->count, session->cases.count, result->name,
			 status_name(result->status));
	if (journal_append(session->journal, json_pack("{so}", "result", result_to_json(result)),
			   error))
		return -1;
	if (session->announce)
		session->announce(session->announce_context, results);
	return 0;
}

int session_abandon(struct session *session, const char *name, const char *reason,
		    const char *kernel_log, struct error *error)
{
	struct result result;

	result_init(&result, name, session->options->bound_ns);
	result.count_bound = session->options->count_bound;
	result_error(&result, "%s", reason);
	result.kernel_log = kernel_log ? text_clean(kernel_log, false) : NULL;
	return session_result(session, &result, error);
}

int session_withdraw(struct session *session, const char *name, struct error *error)
{
	strlist_remove(&session->running, name);
	return journal_append(session->journal, json_pack("{ss}", "withdraw", name), error);
}

int session_warn(struct session *session, const char *warning, struct error *error)
{
	AUTO_FREE char *line = text_clean(warning, true);

	strlist_add(&session->results.warnings, line);
	return journal_append(session->journal, json_pack("{ss}", "warning", line), error);
}

/* Several targets at once give their results as they come. */
static void sort_results(struct session *session)
{
	struct result *next = session->results.items;

	for (size_t i = 0; i < session->cases.count; i++) {
		struct result *found = results_find(&session->results, session->cases.items[i]);

		if (found && found >= next) {
			struct result other = *next;

			*next++ = *found;
			*found = other;
		}
	}
}

int session_finish(struct session *session, const char *trouble, struct error *error)
{
	/* A board that is down gets a result that says so, and needs no warning too. */
	if (trouble && !starts_with(trouble, BOARD_DOWN_LEAD))
		strlist_add(&session->results.warnings, trouble);
	trouble = trouble ?: "the target gave no result";
	/* If the journal cannot take it, the summary may still fit, and else will say why. */
	abandon_all(session, trouble, error);
	sort_results(session);
	add_unrun(&session->results, &session->cases, &session->running, trouble);
	results_fold_down(&session->results);
	return results_save(&session->results, error);
}

void session_close(struct session *session)
{
	fd_close(&session->journal);
	for (size_t i = 0; i < NEED_COUNT; i++)
		free(session->offer.broken[i]);
	if (session->search)
		search_free(session->search);
	expectations_free(session->expectations);
	results_free(&session->results);
	strlist_free(&session->cases);
	strlist_free(&session->offer.decidable);
	json_decref(session->target_extra);
	strlist_free(&session->running);
}
