#include "run/session.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/files.h"
#include "run/case.h"
#include "run/expect.h"
#include "run/folder.h"
#include "run/journal.h"

#define DIED_REASON "the run was cut off during this case"
#define NO_VERDICT "this target should give a verdict, but gave none"

/* What must not differ between a run and its resumption, or the results would not belong together.
 */
static json_t *settings_of(const struct options *options)
{
	const struct {
		const char *key, *value;
	} texts[] = {
		{ "target", options->target },	     { "kernel", options->kernel },
		{ "perf", options->perf },	     { "cpus", options->cpus },
		{ "spe_terms", options->spe_terms },
	};
	json_t *settings = json_pack(
		"{so so ss sI sI sf sI sI sI}", "faults", strlist_to_json(&options->faults),
		"quirks", strlist_to_json(&options->quirks), "timing",
		options->free_timing ? "free" : "exact", "counter_hz",
		(json_int_t)options->counter_hz, "bound_ns", (json_int_t)options->bound_ns,
		"count_bound", options->count_bound, "duration_ns",
		(json_int_t)options->duration_ns, "repeat", (json_int_t)options->repeat, "seed",
		(json_int_t)options->seed);

	for (size_t i = 0; i < ARRAY_SIZE(texts); i++)
		json_object_set_new(settings, texts[i].key,
				    texts[i].value ? json_text(texts[i].value) : json_null());
	return settings;
}

static int check_same_settings(json_t *run, json_t *settings, struct error *error)
{
	json_t *stored = json_object_get(run, "settings");
	const char *key;
	json_t *value;

	/* A run from before the flag had the default. */
	if (stored && !json_object_get(stored, "count_bound"))
		json_object_set_new(stored, "count_bound", json_real(DEFAULT_COUNT_BOUND));
	json_object_foreach(settings, key, value) {
		const json_t *then = json_object_get(stored, key);

		if (then && !json_equal(then, value))
			return fail(
				error,
				"--resume: the run had another '%s'; repeat its command and add --resume",
				key);
	}
	return 0;
}

static int select_cases(struct session *session, struct error *error)
{
	const struct options *options = session->options;

	for (size_t i = 0; i < options->globs.count; i++)
		if (case_glob_check(options->globs.items[i], error))
			return -1;
	for (size_t i = 0; i < case_count(); i++)
		if (!options->globs.count || strlist_matches(&options->globs, case_at(i)->name))
			strlist_add(&session->cases, case_at(i)->name);
	for (size_t i = 0; i < options->require.count; i++)
		if (case_glob_check(options->require.items[i], error))
			return fail(error, "--require: %s", error->text);
	return 0;
}

static int open_journal(struct session *session, struct error *error)
{
	struct results *results = &session->results;
	json_t *settings = settings_of(session->options);
	char *summary = xasprintf("%s/" RESULTS_FILE, results->folder);
	struct journal_state state;
	int status = journal_read(results->folder, results, &state, error);

	session->running = state.running;
	if (!status && state.whole_bytes) {
		status = check_same_settings(results->run, settings, error);
		strlist_free(&session->cases);
		session->cases = state.cases;
		state.cases = (struct strlist){ 0 };
	}
	if (!status &&
	    (session->journal = journal_open(results->folder, state.whole_bytes, error)) < 0)
		status = -1;
	if (!status && !state.whole_bytes) {
		json_object_set_new(results->run, "seed", json_integer(session->options->seed));
		json_object_set(results->run, "settings", settings);
		json_object_set_new(results->run, "expectations",
				    expectations_to_json(session->expectations, &session->cases));
		if (session->options->label)
			json_object_set_new(results->run, "board",
					    json_text(session->options->label));
		status = journal_start(session->journal, results->run, &session->cases, error);
	}
	/* From here the journal is the truth, until the run ends and writes its summary again. */
	if (!status)
		status = folder_remove(summary, error);
	strlist_free(&state.cases);
	json_decref(settings);
	free(summary);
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
	session->results.folder =
		folder_claim(options->folder, options->force, options->resume, error);
	if (!session->results.folder || open_journal(session, error))
		return -1;
	return session_abandon(session, DIED_REASON, NULL, error);
}

void session_pending(const struct session *session, struct strlist *names)
{
	for (size_t i = 0; i < session->cases.count; i++)
		if (!results_find(&session->results, session->cases.items[i]))
			strlist_add(names, session->cases.items[i]);
}

void session_agent_arguments(const struct session *session, struct strlist *argv)
{
	const struct options *options = session->options;

	strlist_add(argv, "agent");
	strlist_addf(argv, "--seed=%" PRId64, options->seed);
	strlist_addf(argv, "--repeat=%" PRId64, options->repeat);
	strlist_addf(argv, "--bound=%" PRId64 "ns", options->bound_ns);
	strlist_addf(argv, "--count-bound=%.9g%%", 100 * options->count_bound);
	if (options->duration_ns)
		strlist_addf(argv, "--duration=%" PRId64 "ns", options->duration_ns);
	if (options->cpus)
		strlist_addf(argv, "--cpus=%s", options->cpus);
	if (options->spe_terms)
		strlist_addf(argv, "--spe-terms=%s", options->spe_terms);
	session_pending(session, argv);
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
	if (session->running || !strlist_has(&session->cases, name) ||
	    results_find(&session->results, name))
		return fail(error, "the target began '%.100s' out of turn", name);
	if (journal_append(session->journal, json_pack("{ss}", "begin", name), error))
		return -1;
	session->running = xstrdup(name);
	return 0;
}

/* A bisection must not blame a commit that gave no verdict, so there it is only an error. */
static void require_verdict(const struct session *session, struct result *result)
{
	if (session->options->bisect)
		result_error(result, NO_VERDICT ": %s", result->reason);
	else
		result_require(result, NO_VERDICT);
}

/* Lost coverage must not look green. */
static void enforce_coverage(const struct session *session, struct result *result)
{
	unsigned int unmet = result->unmet ? need_from_name(result->unmet) : 0;
	const char *broken = unmet ? session->broken[__builtin_ctz(unmet)] : NULL;

	if (result->status != STATUS_SKIP)
		return;
	if (broken)
		result_error(result, "%s", broken);
	else if (unmet & session->provided)
		result_fail(result, "missing",
			    unmet == NEED_PERF_TOOL ? SUSPECT_PERF : SUSPECT_KERNEL,
			    "the target should offer this, but %s", result->reason);
	else if (strlist_matches(&session->options->require, result->name))
		result_require(result, REQUIRED_BY_FLAG);
	else if (!result->unmet && strlist_has(&session->decidable, result->name))
		require_verdict(session, result);
}

/* The journal must not speak of evidence that a power cut could still take away. */
static void sync_evidence(const char *parent, const char *name)
{
	char *folder = xasprintf("%s/%s", parent, name);
	struct strlist names = { 0 };
	struct error ignored;

	folder_list(folder, &names, &ignored);
	strlist_add_all(&names, ".", "..", NULL);
	for (size_t i = 0; i < names.count; i++) {
		char *path = xasprintf("%s/%s", folder, names.items[i]);
		int fd = open(path, O_RDONLY | O_CLOEXEC);

		if (fd >= 0) {
			fsync(fd);
			close(fd);
		}
		free(path);
	}
	strlist_free(&names);
	free(folder);
}

int session_result(struct session *session, struct result *result, struct error *error)
{
	struct results *results = &session->results;

	if (!session->running || strcmp(session->running, result->name)) {
		error_format(error, 0, "the target gave a result for %s out of turn", result->name);
		result_free(result);
		return -1;
	}
	free(session->running);
	session->running = NULL;
	enforce_coverage(session, result);
	expectations_apply(session->expectations, results->target, result);
	result = results_add(results, result);
	if (result->status == STATUS_FAIL || result->status == STATUS_ERROR)
		sync_evidence(results->folder, result->name);
	progress("[%zu/%zu] %s: %s", results->count, session->cases.count, result->name,
		 status_name(result->status));
	if (journal_append(session->journal, json_pack("{so}", "result", result_to_json(result)),
			   error))
		return -1;
	if (session->announce)
		session->announce(session->announce_context, results);
	return 0;
}

int session_abandon(struct session *session, const char *reason, const char *kernel_log,
		    struct error *error)
{
	struct result result;

	if (!session->running)
		return 0;
	result_init(&result, session->running, session->options->bound_ns);
	result.count_bound = session->options->count_bound;
	result_error(&result, "%s", reason);
	result.kernel_log = kernel_log ? text_clean(kernel_log, false) : NULL;
	return session_result(session, &result, error);
}

/* These are not journalled, so --resume still runs them. */
static void add_unrun(struct results *results, const struct strlist *cases, const char *running,
		      const char *trouble)
{
	for (size_t i = 0; i < cases->count; i++) {
		struct result result;

		if (results_find(results, cases->items[i]))
			continue;
		result_init(&result, cases->items[i], 0);
		if (running && !strcmp(running, result.name))
			result_error(&result, DIED_REASON);
		else
			result_error(&result, "not run: %.*s", (int)strcspn(trouble, "\n"),
				     trouble);
		results_add(results, &result);
	}
}

int session_finish(struct session *session, const char *trouble, struct error *error)
{
	if (trouble)
		strlist_add(&session->results.warnings, trouble);
	else
		trouble = "the target gave no result";
	/* If the journal cannot take it, the summary may still fit, and else will say why. */
	session_abandon(session, trouble, NULL, error);
	add_unrun(&session->results, &session->cases, NULL, trouble);
	return results_save(&session->results, error);
}

void session_close(struct session *session)
{
	if (session->journal >= 0)
		close(session->journal);
	for (size_t i = 0; i < NEED_COUNT; i++)
		free(session->broken[i]);
	expectations_free(session->expectations);
	results_free(&session->results);
	strlist_free(&session->cases);
	strlist_free(&session->decidable);
	json_decref(session->target_extra);
	free(session->running);
}

int session_load_results(struct results *results, const char *path, struct error *error)
{
	char *summary = xasprintf("%s/" RESULTS_FILE, path);
	char *journal = xasprintf("%s/" JOURNAL_FILE, path);
	bool unfinished = !file_exists(summary) && file_exists(journal);
	struct journal_state state;
	int status;

	free(summary);
	free(journal);
	if (!unfinished)
		return results_load(results, path, error);
	results_init(results, &(struct strlist){ 0 });
	results->folder = xstrdup(path);
	status = journal_read(path, results, &state, error);
	strlist_add(&results->warnings, "the run has not finished; --resume goes on with it");
	add_unrun(results, &state.cases, state.running, "the run has not finished");
	strlist_free(&state.cases);
	free(state.running);
	if (status)
		results_free(results);
	return status;
}
