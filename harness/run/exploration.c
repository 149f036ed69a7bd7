// SPDX-License-Identifier: GPL-2.0
#include "run/exploration.h"

#include <string.h>

#include "api/case.h"
#include "base/files.h"
#include "base/progress.h"
#include "base/units.h"
#include "run/storage.h"

static int begin_result(struct session *session, const char *name, struct result *result,
			struct error *error)
{
	result_init(result, name, session->options->bound_ns);
	result->count_bound = session->options->count_bound;
	if (!strlist_has(&session->cases, name))
		strlist_add(&session->cases, name);
	return session_begin(session, name, error);
}

/* As for a case, an oops is a failure and any other loss of the target is an error. */
static void take_complaint(const struct finding_logs *finding, struct result *result)
{
	AUTO_FREE char *listing = NULL;
	struct program program;

	if (finding->is_oops)
		result_fail(result, DIAGNOSIS_KERNEL_WARNING, SUSPECT_KERNEL,
			    "the kernel complained: %s", finding->complaint);
	else
		result_error(result, "%s", finding->complaint);
	trial_program(finding->trials, &program);
	listing = program_describe(&program);
	result_note(result, "the program: %s", listing);
	result->kernel_log = finding->kernel_log ? text_clean(finding->kernel_log, false) : NULL;
	result->reproducer = xasprintf("%s/" REPRODUCER_FILE, result->name);
}

static int record_and_judge(const struct finding_logs *finding, const char *dir,
			    struct result *result, struct error *error)
{
	struct evidence *evidence = evidence_in_dir(dir);
	int status;

	finding_record(finding, evidence, trials_create(evidence));
	status = evidence_finish(evidence, error);
	if (finding->complaint)
		take_complaint(finding, result);
	else
		case_judge(case_find(finding->name), evidence, result);
	evidence_free(evidence);
	return status;
}

static int report_finding(void *context, const struct finding_logs *finding, struct error *error)
{
	struct session *session = context;
	AUTO_FREE char *dir = xasprintf("%s/%s", session->results.dir, finding->name);
	AUTO_RESULT struct result result = { 0 };

	if (begin_result(session, finding->name, &result, error) || dir_make(dir, error) ||
	    record_and_judge(finding, dir, &result, error))
		return -1;
	settle_evidence(session->results.dir, dir, &result);
	return session_result(session, &result, error);
}

void exploration_begin(struct session *session)
{
	const struct options *options = session->options;
	bool has_built_in = !options->expect.count || strlist_has(&options->expect, "default");

	session->search = search_new(&(struct search_options){
		.seed = (uint64_t)options->seed,
		.programs = options->programs,
		.duration_ns = options->duration_ns,
		.known = has_built_in ? KNOWN_REPORT : KNOWN_FIND,
		.may_sleep_long = !strcmp(options->target, "qemu") && !options->free_timing,
		.context = session,
		.report = report_finding,
	});
}

void exploration_next(struct session *session, const void *worker, struct program *next)
{
	const struct search_totals *totals = search_totals(session->search);
	const struct program *program = search_next(session->search, worker);

	*next = program ? *program : (struct program){ 0 };
	progress_bar(search_progress(session->search), false,
		     show_text("%s programs, %s findings", show_unsigned(totals->programs).text,
			       show_unsigned(totals->findings).text)
			     .text);
}

static void note_lacks(const struct offer *offer, struct result *result)
{
	AUTO_STRLIST struct strlist lacks = { 0 };
	AUTO_FREE char *list = NULL;

	for (int kind = 0; kind < KIND_COUNT; kind++)
		if (!(offer->kinds >> kind & 1))
			strlist_add(&lacks, kind_name(kind));
	for (int scope = 0; scope < SCOPE_COUNT; scope++)
		if (!(offer->scopes >> scope & 1))
			strlist_add(&lacks, scope_name(scope));
	for (int type = 0; type < OP_TYPE_COUNT; type++)
		if (!(offer->types >> type & 1))
			strlist_add(&lacks, op_type_name(type));
	for (int bit = 0; bit < FLAG_COUNT; bit++)
		if (!(offer->flags >> bit & 1))
			strlist_add(&lacks, flag_name(bit));
	if (offer->cpus[1] < 0)
		strlist_add(&lacks, "a second CPU");
	list = strlist_join(&lacks, ", ");
	if (lacks.count)
		result_note(result, "not explored, as the target lacks them: %s", list);
}

int exploration_end(struct session *session, struct error *error)
{
	const struct search_totals *totals = search_totals(session->search);
	AUTO_RESULT struct result result = { 0 };

	if (!totals->programs)
		return 0;
	if (search_finish(session->search, error) ||
	    begin_result(session, SEARCH_CASE, &result, error))
		return -1;
	judge_coverage(totals->sound_programs, &totals->coverage, &result);
	if (totals->sound_programs < totals->programs)
		result_note(&result,
			    "%s more broke a limit, and the other results account for them",
			    show_unsigned(totals->programs - totals->sound_programs).text);
	note_lacks(search_offer(session->search), &result);
	result_term(&result, "programs", (int64_t)totals->programs);
	result_term(&result, "runs", (int64_t)totals->runs);
	result_term(&result, "operations", (int64_t)totals->operations);
	result_term(&result, "refused_operations", (int64_t)totals->refused);
	result_term(&result, "findings", (int64_t)totals->findings);
	result_term(&result, "unconfirmed", (int64_t)totals->unconfirmed);
	result_term(&result, "plain_programs", (int64_t)totals->plain_programs);
	result_term(&result, "plain_programs_ms", totals->plain_ns / NS_PER_MS);
	return session_result(session, &result, error);
}
