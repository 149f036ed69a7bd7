// SPDX-License-Identifier: GPL-2.0
#include "bundle/replay_run.h"

#include <string.h>

#include "api/case.h"
#include "base/files.h"
#include "bundle/verdict.h"
#include "check/recordings.h"
#include "run/expect.h"
#include "run/journal.h"
#include "run/session.h"

struct replay {
	struct results stored;
	struct expectations *expectations;
	struct strlist required; /* globs */
};

/* Older runs stored only the entries that matched. Their files may since have changed or gone. */
static struct expectations *stored_expectations(const struct results *stored, struct error *error)
{
	const json_t *lines = json_object_get(stored->run, "expectations");
	AUTO_STRLIST struct strlist files = { 0 };
	bool had_built_in;

	results_flag_values(stored, "--expect", &files);
	had_built_in = !files.count || strlist_has(&files, "default");
	if (!lines && had_built_in)
		return expectations_load(&(struct strlist){ 0 }, error);
	return expectations_from_json(lines, error);
}

static void apply_expectations(const struct replay *replay, const struct result *stored,
			       struct result *again)
{
	expectations_apply(replay->expectations, replay->stored.target, again);
	if (again->expected || !stored->expected ||
	    (again->not_expected && json_object_get(replay->stored.run, "expectations")))
		return;
	if (again->status == STATUS_PASS)
		again->status = STATUS_XPASS;
	else if (again->status == STATUS_FAIL && !strcmp(again->diagnosis, stored->diagnosis))
		again->status = STATUS_XFAIL;
	else
		return;
	free(again->not_expected);
	again->not_expected = NULL;
	again->expected = xstrdup(stored->expected);
}

/* Without its evidence a failure is not forgotten, and a pass is not given again. */
static void keep_unjudged(struct result *stored, const char *why, struct results *results)
{
	struct result skipped;

	if (stored->status != STATUS_PASS && stored->status != STATUS_XPASS) {
		if (stored->status != STATUS_SKIP || stored->inconclusive)
			result_note(stored, "this is the run's own verdict: %s", why);
		results_add(results, stored);
		return;
	}
	result_init_like(&skipped, stored);
	result_skip(&skipped, "it passed in the run, but cannot be judged again: %s", why);
	skipped.detail = json_object();
	results_add(results, &skipped);
}

/* Why the evidence cannot decide the case again, or NULL. */
static const char *obstacle(const struct result *stored, const char *dir)
{
	AUTO_STRLIST struct strlist names = { 0 };
	struct error ignored;
	bool is_empty;

	if (stored->status == STATUS_ERROR)
		return "it ended in an error, so its evidence may not be whole";
	if (result_is(stored, DIAGNOSIS_KERNEL_WARNING))
		return "it rests on the kernel's log, and not on the case's evidence";
	if (stored->evidence_trimmed)
		return "to save space, some of its evidence was not kept";
	is_empty =
		!dir_list(dir, &names, &ignored) && names.count == strlist_has(&names, DETAIL_FILE);
	return is_empty || !file_exists(dir) ? "the directory holds no evidence of it" : NULL;
}

static bool same_verdict(const struct result *stored, const struct result *again)
{
	if (status_is_failure(stored->status))
		return verdict_stands(stored, again);
	return stored->status == again->status ||
	       (stored->status == STATUS_XPASS && again->status == STATUS_PASS);
}

/* A run keeps the evidence of one attempt, which cannot clear the others. */
static void carry_attempts(const struct result *stored, struct result *again)
{
	int64_t tries = result_term_value(stored, INCONCLUSIVE_TRIES);
	uint32_t doubtful = stored->failures;

	for (size_t i = 0; i < stored->attempt_count; i++) {
		result_add_attempt(again, &stored->attempts[i]);
		doubtful += stored->attempts[i].anomaly;
	}
	if (tries)
		result_term(again, INCONCLUSIVE_TRIES, tries);
	if (stored->runs <= 1)
		return;
	result_note(again, "of the %u runs, only the one whose evidence was kept is judged again",
		    stored->runs);
	if (again->status == STATUS_PASS && doubtful > 1)
		result_anomaly(
			again,
			"the evidence that was kept passes, but %u other runs failed or showed an anomaly",
			doubtful - 1);
	if (status_is_failure(stored->status) == (again->status == STATUS_FAIL)) {
		again->runs = stored->runs;
		again->failures = stored->failures;
		again->undecided = stored->undecided;
	}
}

static void judge_case_again(const struct replay *replay, const struct result *stored,
			     const char *dir, struct results *results)
{
	struct result again;

	verdict_again(stored, JUDGED_BY_CASE, dir, &again);
	carry_attempts(stored, &again);
	if (verdict_stands(stored, &again))
		again.experiments = json_incref(stored->experiments);
	if (again.status == STATUS_SKIP &&
	    (stored->required || strlist_matches(&replay->required, again.name)))
		result_require(&again, REQUIRED_BY_FLAG);
	if (!same_verdict(stored, &again))
		verdict_note_standing(&again, stored, "run");
	apply_expectations(replay, stored, &again);
	again.evidence = xstrdup(again.name);
	again.elapsed_ms = stored->elapsed_ms;
	/* The stored plots are of the old verdict. */
	if (!again.detail)
		again.detail = json_object();
	results_add(results, &again);
}

static int replay_cases(struct replay *replay, struct results *results, struct error *error)
{
	replay->expectations = stored_expectations(&replay->stored, error);
	if (!replay->expectations)
		return fail(error, "%s: %s", results->dir, error->text);
	results_flag_values(&replay->stored, "--require", &replay->required);
	strlist_extend(&results->warnings, &replay->stored.warnings, 0);
	for (size_t i = 0; i < replay->stored.count; i++) {
		struct result *stored = &replay->stored.items[i];
		AUTO_FREE char *dir = xasprintf("%s/%s", results->dir, stored->name);
		const char *why = obstacle(stored, dir);

		if (why)
			keep_unjudged(stored, why, results);
		else
			judge_case_again(replay, stored, dir, results);
	}
	return 0;
}

static const json_t *stored_summary(const struct results *stored, const char *path)
{
	const json_t *summary;
	size_t i;

	json_array_foreach(stored->recordings, i, summary)
		if (path && !strcmp(json_get_text(summary, "path", ""), path))
			return summary;
	return NULL;
}

/* perf writes each new recording to perf.data, so the name may now stand for another one. */
static void warn_if_replaced(const json_t *then, const char *path, struct results *results)
{
	static const char *const keys[] = { "samples", "kernel", "command" };
	const json_t *now =
		json_array_get(results->recordings, json_array_size(results->recordings) - 1);

	for (size_t i = 0; i < ARRAY_SIZE(keys); i++) {
		if (json_equal(json_object_get(then, keys[i]), json_object_get(now, keys[i])))
			continue;
		strlist_addf(&results->warnings,
			     "%s may not be the recording that was analyzed: its '%s' differs",
			     path, keys[i]);
		return;
	}
}

/* Analyzes it whole, so that checks which are newer than the stored results take part. */
static void replay_recording(const struct results *stored, struct result *first, size_t count,
			     struct results *results)
{
	AUTO_STRLIST struct strlist required = { 0 };
	const struct analyze_options options = {
		.required = &required,
		.bound_ns = first->bound_ns > 0 ? first->bound_ns : FILE_BOUND_NS,
		.count_bound = first->count_bound,
	};
	const json_t *summary = stored_summary(stored, first->evidence);
	AUTO_FREE char *path = recording_location(stored, first);
	size_t before = results->count;
	const char *why = NULL;
	struct error error;

	results_flag_values(stored, "--require", &required);
	if (!summary)
		why = "the recording could not be read";
	else if (!strcmp(first->evidence, "-"))
		why = "the recording came through a pipe, and was not kept";
	else if (!file_exists(path))
		why = "the recording is no longer where it was";
	if (why) {
		if (summary)
			json_array_append(results->recordings, (json_t *)summary);
		for (size_t i = 0; i < count; i++)
			keep_unjudged(&first[i], why, results);
	} else if (analyze_path(path, recording_number(first->name), &options, results, &error)) {
		for (size_t i = 0; i < count; i++) {
			struct result unread;

			result_init_like(&unread, &first[i]);
			result_error(&unread, "%s", error.text);
			results_add(results, &unread);
		}
	} else {
		warn_if_replaced(summary, path, results);
		for (struct result *again = results->items + before;
		     again < results->items + results->count; again++) {
			for (size_t i = 0; i < count; i++)
				if (!strcmp(first[i].name, again->name) &&
				    !same_verdict(&first[i], again))
					verdict_note_standing(again, &first[i], "analysis");
			if (!again->detail)
				again->detail = json_object();
		}
	}
}

static void replay_recordings(struct results *stored, struct results *results)
{
	for (size_t first = 0, end; first < stored->count; first = end) {
		size_t number = recording_number(stored->items[first].name);

		for (end = first; end < stored->count; end++)
			if (recording_number(stored->items[end].name) != number)
				break;
		replay_recording(stored, &stored->items[first], end - first, results);
	}
}

int replay_run(struct results *results, const char *dir, struct error *error)
{
	struct replay replay = { 0 };
	int status = 0;

	if (run_load(&replay.stored, dir, error))
		return -1;
	*results = (struct results){ .run = json_incref(replay.stored.run),
				     .target = json_incref(replay.stored.target),
				     .recordings = json_array(),
				     .dir = xstrdup(replay.stored.dir) };
	for (size_t end = strlen(results->dir); end > 1 && results->dir[end - 1] == '/';)
		results->dir[--end] = '\0';
	json_object_set_new(results->run, "replayed_by", json_string(PERFPROOF_VERSION));
	if (json_array_size(replay.stored.recordings))
		replay_recordings(&replay.stored, results);
	else
		status = replay_cases(&replay, results, error);
	if (status)
		results_free(results);
	expectations_free(replay.expectations);
	strlist_free(&replay.required);
	results_free(&replay.stored);
	return status;
}
