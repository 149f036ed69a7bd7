// SPDX-License-Identifier: GPL-2.0
#include "explore/search.h"

#include <ctype.h>
#include <math.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

#include "base/process.h"
#include "explore/generate.h"
#include "explore/shrink.h"

/* A program that broke a limit has this many more runs to do so again. */
#define CONFIRM_TRIES 8
/* Shrinking takes about a hundred. */
#define MOST_SHRINK_RUNS 1000
/* A defect that shows only now and then gets this many runs to do so twice more. */
#define MOST_VERIFY_RUNS 40
/* An error that is this share of the reading or its limit needs no more work to show. */
#define CLEAR_SHARE 0.9
#define KEPT_UNCONFIRMED 20
#define MOST_NAME_LENGTH 120

enum phase {
	PHASE_IDLE,
	PHASE_KNOWN,   /* a known defect's own program */
	PHASE_NEW,     /* one from the generator */
	PHASE_CONFIRM, /* the same again, up to the reading that was wrong */
	PHASE_SHRINK,
	PHASE_RELATE,  /* is it one edit away from an earlier finding with the same symptom? */
	PHASE_AMPLIFY, /* more work, so that the error stands clear of another machine's noise */
	PHASE_VERIFY,  /* the shrunk program, for the evidence */
};

struct worker {
	const void *address;
	struct offer offer;
	enum phase phase;
	bool is_awaited;
	int64_t handed_ns;
	struct program running;
	int64_t number; /* of the program; or the index of a known defect */

	struct trial first; /* the log that began it */
	struct program best;
	struct breach breach; /* of the best */
	size_t edit, shrink_runs;
	bool has_shrunk; /* in this pass through the edits */
	size_t runs, breaches;
	struct trial trials[MOST_VERIFY_RUNS];
};

struct search {
	struct search_options options;
	struct search_totals totals;
	struct worker **workers;
	size_t worker_count;
	int64_t start_ns;
	size_t known_tried;
	uint64_t known_present; /* those whose own program has broken a limit here */
	struct steering steering;
	struct strlist names;
	struct trial unconfirmed[KEPT_UNCONFIRMED];
};

struct search *search_new(const struct search_options *options)
{
	struct search *search = xcalloc(1, sizeof(*search));

	search->options = *options;
	if (options->known == KNOWN_AVOID) {
		search->steering.known = UINT64_MAX;
		search->known_tried = known_defects.count;
	}
	return search;
}

void search_free(struct search *search)
{
	for (size_t i = 0; i < search->worker_count; i++)
		free(search->workers[i]);
	free(search->workers);
	free(search->steering.feature_sets);
	strlist_free(&search->names);
	free(search);
}

const struct search_totals *search_totals(const struct search *search)
{
	return &search->totals;
}

const struct offer *search_offer(const struct search *search)
{
	return search->worker_count ? &search->workers[0]->offer : NULL;
}

double search_progress(const struct search *search)
{
	const struct search_options *options = &search->options;
	double by_count =
		options->programs ? (double)search->totals.programs / (double)options->programs : 0;
	double by_time =
		options->duration_ns && search->start_ns
			? (double)(monotonic_ns() - search->start_ns) / (double)options->duration_ns
			: 0;

	return MIN(MAX(by_count, by_time), 1);
}

bool search_has_work(const struct search *search)
{
	return search_progress(search) < 1 &&
	       !(search->options.ends_at_finding && search->totals.findings);
}

static struct worker *worker_at(const struct search *search, const void *address)
{
	for (size_t i = 0; i < search->worker_count; i++)
		if (search->workers[i]->address == address)
			return search->workers[i];
	return NULL;
}

int search_join(struct search *search, const void *address, const struct offer *offer,
		struct error *error)
{
	struct worker *worker = worker_at(search, address);

	if (!trial_is_well_formed(&(struct trial){ .limits = offer->limits }) ||
	    offer->kinds >> KIND_COUNT)
		return fail(error, "the target's description of its PMU makes no sense");
	if (!worker) {
		worker = xcalloc(1, sizeof(*worker));
		*APPEND(search->workers, search->worker_count) = worker;
	}
	worker->address = address;
	worker->offer = *offer;
	worker->phase = PHASE_IDLE;
	worker->is_awaited = false;
	search->start_ns = search->start_ns ?: monotonic_ns();
	return 0;
}

static void enter(struct worker *worker, enum phase phase)
{
	worker->phase = phase;
	worker->runs = worker->breaches = 0;
}

static void begin_program(struct search *search, struct worker *worker)
{
	const struct generator generator = { &worker->offer, &search->steering,
					     search->options.may_sleep_long };
	uint64_t seed = search->options.seed;

	while (search->known_tried < known_defects.count) {
		const struct known_defect *defect = known_defects.items[search->known_tried];

		worker->number = (int64_t)search->known_tried++;
		worker->running = defect->program;
		if (!offer_first_lack(&worker->offer, &worker->running)) {
			enter(worker, PHASE_KNOWN);
			return;
		}
	}
	if (!search_has_work(search))
		return;
	worker->number = (int64_t)++search->totals.programs;
	seed = random_next(&seed) + (uint64_t)worker->number;
	generate_program(&generator, random_next(&seed), &worker->running);
	enter(worker, PHASE_NEW);
}

static bool triggers_known(const struct search *search, const struct worker *worker,
			   const struct program *program)
{
	return program_triggers(program, worker->offer.limits.counters) & search->steering.known;
}

static bool is_like_a_finding(const struct search *search, const struct program *program)
{
	return steering_has_features(&search->steering, program_features(program));
}

static double error_of(const struct breach *breach)
{
	return fabs(breach->seen - breach->expected);
}

/* No edit may lead to a known defect, which would then take the blame and hide this one. */
static bool find_edit(const struct search *search, struct worker *worker)
{
	if (worker->phase == PHASE_AMPLIFY &&
	    error_of(&worker->breach) >=
		    CLEAR_SHARE * fmax(fabs(worker->breach.seen), fabs(worker->breach.expected)))
		return false;
	for (; (worker->phase == PHASE_AMPLIFY ? lengthen_next : shrink_next)(
		     &worker->best, &worker->edit, &worker->running);
	     worker->edit++)
		if (!offer_first_lack(&worker->offer, &worker->running) &&
		    !triggers_known(search, worker, &worker->running) &&
		    is_like_a_finding(search, &worker->running) == (worker->phase == PHASE_RELATE))
			return true;
	return false;
}

/* Shrinking goes through its edits until none helps. The next two phases go through theirs once. */
static void choose_edit(const struct search *search, struct worker *worker)
{
	enter(worker, MAX(worker->phase, PHASE_SHRINK));
	while (worker->phase < PHASE_VERIFY &&
	       (worker->shrink_runs >= MOST_SHRINK_RUNS || !find_edit(search, worker))) {
		worker->phase += worker->phase != PHASE_SHRINK || !worker->has_shrunk;
		worker->has_shrunk = false;
		worker->edit = 0;
	}
	if (worker->phase < PHASE_VERIFY)
		return;
	program_renumber(&worker->best);
	worker->running = worker->best;
}

const struct program *search_next(struct search *search, const void *address)
{
	struct worker *worker = worker_at(search, address);

	if (!worker)
		return NULL;
	/* Another worker has found the same meanwhile. */
	if (worker->phase > PHASE_NEW && (triggers_known(search, worker, &worker->best) ||
					  is_like_a_finding(search, &worker->best)))
		enter(worker, PHASE_IDLE);
	worker->handed_ns = monotonic_ns();
	if (worker->phase == PHASE_IDLE)
		begin_program(search, worker);
	worker->running.needs_new_process = worker->phase != PHASE_NEW;
	worker->is_awaited = worker->phase != PHASE_IDLE;
	return worker->is_awaited ? &worker->running : NULL;
}

bool search_awaits(const struct search *search, const void *address)
{
	const struct worker *worker = worker_at(search, address);

	return worker && worker->is_awaited;
}

static int report(struct search *search, struct worker *worker, const char *what,
		  struct finding_logs finding, struct error *error)
{
	AUTO_FREE char *name = xasprintf("explore-%.*s", MOST_NAME_LENGTH, what);

	enter(worker, PHASE_IDLE);
	if (strlist_has(&search->names, name))
		return 0;
	strlist_add(&search->names, name);
	search->totals.findings++;
	finding.name = name;
	finding.offer = &worker->offer;
	return search->options.report(search->options.context, &finding, error);
}

static int keep_unconfirmed(struct search *search, struct worker *worker)
{
	struct program program;

	enter(worker, PHASE_IDLE);
	/* Some known defects show only if the scheduler takes a certain turn. */
	trial_program(&worker->first, &program);
	if (program_triggers(&program, worker->offer.limits.counters) & search->known_present)
		return 0;
	if (search->totals.unconfirmed < KEPT_UNCONFIRMED)
		search->unconfirmed[search->totals.unconfirmed] = worker->first;
	search->totals.unconfirmed++;
	return 0;
}

int search_finish(struct search *search, struct error *error)
{
	const struct finding_logs logs = {
		UNCONFIRMED_NAME, search_offer(search), search->unconfirmed,
		.count = MIN(search->totals.unconfirmed, KEPT_UNCONFIRMED)
	};

	return logs.count ? search->options.report(search->options.context, &logs, error) : 0;
}

static int report_known(struct search *search, struct worker *worker, size_t index,
			struct error *error)
{
	const struct known_defect *defect = known_defects.items[index];

	search->steering.known |= UINT64_C(1) << index;
	return report(search, worker, defect->id,
		      (struct finding_logs){ .trials = worker->trials, .count = worker->runs },
		      error);
}

static int end_known(struct search *search, struct worker *worker, struct error *error)
{
	search->known_present |= (uint64_t)(worker->breaches > 0) << worker->number;
	if (worker->breaches >= CONFIRMING_RUNS && search->options.known == KNOWN_REPORT)
		return report_known(search, worker, worker->number, error);
	enter(worker, PHASE_IDLE);
	return 0;
}

/* A known defect takes the blame only if it is there, and the shrunk program still triggers it. */
static int end_verify(struct search *search, struct worker *worker, struct error *error)
{
	uint64_t known = program_triggers(&worker->best, worker->offer.limits.counters) &
			 search->known_present;
	uint64_t features = program_features(&worker->best);
	AUTO_FREE char *name = features_name(features);

	if (worker->breaches < CONFIRMING_RUNS)
		return keep_unconfirmed(search, worker);
	if (known)
		return report_known(search, worker, __builtin_ctzll(known), error);
	steering_add_features(&search->steering, features);
	return report(search, worker, name,
		      (struct finding_logs){ .trials = worker->trials, .count = worker->runs },
		      error);
}

/* What follows the wrong reading cannot have caused it. */
static void keep_as_best(struct worker *worker, const struct trial *trial,
			 const struct breach *breach)
{
	struct trial *cut = &worker->trials[0];

	memcpy(cut, trial, trial_size(trial));
	cut->count = breach->step + 1;
	trial_program(cut, &worker->best);
	worker->breach = *breach;
}

static void take_new(struct search *search, struct worker *worker, const struct trial *trial)
{
	struct model_coverage coverage = search->totals.coverage;
	struct search_totals *totals = &search->totals;
	struct breach breach;

	totals->operations += trial->count;
	for (size_t i = 0; i < trial->count; i++)
		totals->refused += !!trial->steps[i].error;
	if (model_check(trial, &breach, &coverage)) {
		memcpy(&worker->first, trial, trial_size(trial));
		keep_as_best(worker, trial, &breach);
		worker->running = worker->best;
		enter(worker, PHASE_CONFIRM);
		return;
	}
	totals->coverage = coverage;
	totals->sound_programs++;
	if (search->options.passed)
		search->options.passed(search->options.context, trial);
	if (program_is_plain(&worker->running)) {
		totals->plain_programs++;
		totals->plain_ns += monotonic_ns() - worker->handed_ns;
	}
	enter(worker, PHASE_IDLE);
}

static bool is_as_wanted(const struct worker *worker, const struct breach *breach)
{
	const struct breach *best = &worker->breach;

	return breach->quantity == best->quantity && breach->is_high == best->is_high &&
	       (worker->phase == PHASE_RELATE || error_of(breach) > 2 * error_of(best));
}

static int take_repeat(struct search *search, struct worker *worker, const struct trial *trial,
		       struct error *error)
{
	struct breach breach;
	bool is_breach = model_check(trial, &breach, NULL);

	if (is_breach && (worker->phase == PHASE_RELATE || worker->phase == PHASE_AMPLIFY))
		is_breach = is_as_wanted(worker, &breach);
	worker->breaches += is_breach;
	if (worker->phase == PHASE_KNOWN || worker->phase == PHASE_VERIFY) {
		memcpy(&worker->trials[worker->runs], trial, trial_size(trial));
		if (++worker->runs <
		    (worker->phase == PHASE_VERIFY && worker->breaches < CONFIRMING_RUNS
			     ? MOST_VERIFY_RUNS
			     : FINDING_RUNS))
			return 0;
		return (worker->phase == PHASE_KNOWN ? end_known : end_verify)(search, worker,
									       error);
	}
	if (worker->phase == PHASE_CONFIRM && !is_breach)
		return ++worker->runs < CONFIRM_TRIES ? 0 : keep_unconfirmed(search, worker);
	if (worker->phase == PHASE_CONFIRM) {
		worker->edit = 0;
		worker->has_shrunk = false;
		/* Each run of a program that hangs takes its whole timeout. */
		worker->shrink_runs = trial->signal == SIGALRM ? MOST_SHRINK_RUNS : 0;
	} else if (!is_breach) {
		worker->edit++;
	} else if (worker->breaches < CONFIRMING_RUNS) {
		return 0;
	} else if (worker->phase == PHASE_RELATE) {
		steering_add_features(&search->steering, program_features(&worker->best));
		enter(worker, PHASE_IDLE);
		return 0;
	} else {
		keep_as_best(worker, trial, &breach);
		worker->has_shrunk = true;
	}
	worker->shrink_runs++;
	choose_edit(search, worker);
	return 0;
}

/* After the function that it names, as in "WARNING: ... at core.c:12 event_sched_out+0x1c/0x90". */
static char *complaint_name(const char *complaint)
{
	const char *end = strstr(complaint, "+0x"), *start = end;
	char *name;

	while (start && start > complaint &&
	       (isalnum((unsigned char)start[-1]) || start[-1] == '_'))
		start--;
	while (start != end && *start == '_')
		start++;
	name = xasprintf("kernel-warning%s%.*s", start != end ? "-" : "", (int)(end - start),
			 start ?: "");
	for (char *at = name; *at; at++)
		*at = *at == '_' ? '-' : (char)tolower((unsigned char)*at);
	return name;
}

/* Most warnings come once in a boot, so there is nothing to confirm or to shrink. */
static int report_complaint(struct search *search, struct worker *worker,
			    struct finding_logs finding, struct error *error)
{
	AUTO_FREE char *name =
		finding.is_oops ? complaint_name(finding.complaint) : xstrdup("target-lost");

	finding.count = 1;
	return report(search, worker, name, finding, error);
}

int search_take(struct search *search, const void *address, const struct trial *trial,
		const char *complaint, const char *kernel_log, struct error *error)
{
	struct worker *worker = worker_at(search, address);
	AUTO_FREE struct trial *numbered = xcalloc(1, sizeof(*numbered));

	if (!worker || !worker->is_awaited || !trial_is_well_formed(trial))
		return fail(error, "the target sent a log that is damaged, or out of turn");
	memcpy(numbered, trial, trial_size(trial));
	/* The shrunk program is another than the one that the generator made. */
	numbered->program = worker->phase == PHASE_NEW ? worker->number : -worker->number;
	worker->is_awaited = false;
	search->totals.runs++;
	if (complaint)
		return report_complaint(search, worker,
					(struct finding_logs){ .trials = numbered,
							       .complaint = complaint,
							       .kernel_log = kernel_log,
							       .is_oops = true },
					error);
	if (worker->phase != PHASE_NEW)
		return take_repeat(search, worker, numbered, error);
	take_new(search, worker, numbered);
	return 0;
}

int search_lose(struct search *search, const void *address, const char *why, bool is_oops,
		const char *kernel_log, struct error *error)
{
	struct worker *worker = worker_at(search, address);
	struct trial *planned = &worker->first;

	worker->is_awaited = false;
	*planned = (struct trial){ worker->number, worker->offer.limits,
				   .count = worker->running.count };
	for (size_t i = 0; i < planned->count; i++)
		planned->steps[i].op = worker->running.ops[i];
	return report_complaint(search, worker,
				(struct finding_logs){ .trials = planned,
						       .complaint = why,
						       .kernel_log = kernel_log,
						       .is_oops = is_oops },
				error);
}
