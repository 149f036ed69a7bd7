#include "run/executor.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/files.h"
#include "base/process.h"
#include "live/describe.h"
#include "live/machine.h"
#include "run/results.h"
#include "run/sysctl.h"

/* What is kept of the evidence of a case that did not fail, and the room that takes. */
#define KEPT_BYTES (2 << 20)
#define ROOMY_BYTES (64 << 20)
/* A case with too few samples or too wide an interval is recorded again, this often in all. */
#define MOST_TRIES 3
/* Under a long --repeat, passes are listed up to this attempt, and no more than so many others. */
#define LISTED_ATTEMPTS 1000

int plan_from_options(struct plan *plan, const struct options *options, struct error *error)
{
	struct cpus wanted;
	int cpu;

	*plan = (struct plan){
		.duration_ns = options->duration_ns,
		.perf = options->perf ? options->perf : "perf",
		.spe_terms = options->spe_terms,
		.intrusive = options->intrusive,
	};
	if (cpus_allowed(&plan->cpus, error))
		return -1;
	if (!options->cpus)
		return 0;
	if (cpus_parse(options->cpus, &wanted, error))
		return fail(error, "--cpus: %s", error->text);
	for_each_cpu(cpu, &wanted) {
		if (!cpus_has(&plan->cpus, cpu)) {
			char *usable = cpus_format(&plan->cpus);

			error_format(
				error, 0,
				"--cpus: CPU %d is absent, offline or outside our cpuset; the usable ones are %s",
				cpu, usable);
			free(usable);
			return -1;
		}
	}
	plan->cpus = wanted;
	return 0;
}

static bool lacks(unsigned int needs, const struct plan *plan, struct result *result)
{
	for (unsigned int bit = 0; bit < NEED_COUNT; bit++) {
		const struct finding *finding =
			needs >> bit & 1 ? need_probe(1U << bit, plan) : NULL;

		if (finding && !finding->met) {
			result_skip(result, "%s%s%s", finding->why, finding->fix ? "; " : "",
				    finding->fix ? finding->fix : "");
			result->unmet = xstrdup(need_name(1U << bit));
			return true;
		}
	}
	return false;
}

bool case_cannot_run(const struct case_type *type, const struct plan *plan, struct result *result)
{
	const struct sysctl *absent = sysctl_absent(SYSCTL_ROOT, type->sysctls);
	const struct sysctl *differing = sysctl_differing(SYSCTL_ROOT, type->sysctls);

	if (lacks(type->needs | NEED_ARM64 | NEED_PERF_EVENTS, plan, result))
		return true;
	if (absent) {
		result_skip(result, "this kernel has no " SYSCTL_ROOT "/%s", absent->name);
		return true;
	}
	if (differing && lacks(NEED_ROOT | NEED_INTRUSIVE, plan, result)) {
		result_skip(result, "it must set " SYSCTL_ROOT "/%s to %s: %s", differing->name,
			    differing->value, result->reason);
		return true;
	}
	return false;
}

/* From the name, so that a case gets the same seed whichever others are selected. */
static uint64_t seed_for(const char *name, int64_t seed, int64_t round)
{
	uint64_t state = (uint64_t)seed;

	for (; *name; name++)
		state = random_next(&state) ^ (uint8_t)*name;
	state += (uint64_t)round;
	return random_next(&state);
}

/* Of several attempts, the first with the greatest weight is reported. */
static int weight(const struct result *result)
{
	static const int weights[STATUS_COUNT] = {
		[STATUS_PASS] = 1,
		[STATUS_ERROR] = 3,
		[STATUS_FAIL] = 4,
	};

	return result->anomaly ? 2 : weights[result->status];
}

static bool deserves_another_try(const struct result *result)
{
	return result->inconclusive && !result->anomaly;
}

static void list_attempt(struct result *list, const struct result *fresh, int64_t round)
{
	if (round >= LISTED_ATTEMPTS &&
	    (fresh->status == STATUS_PASS || list->attempt_count >= 2 * (size_t)LISTED_ATTEMPTS))
		return;
	result_add_attempt(list, &(struct attempt_outcome){ .number = (uint32_t)round + 1,
							    .status = fresh->status,
							    .inconclusive = fresh->inconclusive,
							    .anomaly = fresh->anomaly,
							    .reason = fresh->reason });
}

static int keep_attempt(struct result *kept, const char *folder, struct result *fresh,
			const char *scratch, struct error *error)
{
	result_free(kept);
	*kept = *fresh;
	*fresh = (struct result){ 0 };
	if (folder_remove(folder, error))
		return -1;
	if (rename(scratch, folder) && errno != ENOENT)
		return fail_errno(error, "cannot move the evidence to %s", folder);
	return 0;
}

static void note_rate(struct result *result, const uint32_t tally[STATUS_COUNT], int64_t runs)
{
	result->runs = (uint32_t)runs;
	result->failures = tally[STATUS_FAIL];
	result_note(result, "%u of %u runs failed (%.0f%%): %u passed, %u gave no verdict",
		    result->failures, result->runs, 100.0 * result->failures / result->runs,
		    tally[STATUS_PASS], tally[STATUS_SKIP] + tally[STATUS_ERROR]);
}

/* Soaks and --repeat take just the time that they were given. */
static int64_t most_rounds(const struct options *options)
{
	return options->repeat > 1 || options->duration_ns ? options->repeat : MOST_TRIES;
}

int repeat_case(struct attempt attempt, const struct options *options, const char *folder,
		struct result *kept, struct error *error)
{
	char *scratch = xasprintf("%s.part", folder);
	struct plan plan = *attempt.plan;
	uint32_t tally[STATUS_COUNT] = { 0 };
	struct result list = { 0 };
	int64_t round = 0;
	int status = 0;

	attempt.plan = &plan;
	attempt.folder = scratch;
	plan.variant = attempt.type->variant;
	for (; !status && (round < options->repeat ||
			   (deserves_another_try(kept) && round < most_rounds(options)));
	     round++) {
		struct result fresh = { 0 };

		plan.seed = seed_for(attempt.type->name, options->seed, round);
		if (folder_remove(scratch, error) || folder_make(scratch, error) ||
		    attempt_run(&attempt, &fresh, error))
			status = -1;
		tally[fresh.status]++;
		if (!status)
			list_attempt(&list, &fresh, round);
		if (!status && (!round || weight(&fresh) > weight(kept)))
			status = keep_attempt(kept, folder, &fresh, scratch, error);
		result_free(&fresh);
	}
	folder_remove(scratch, &(struct error){ "" });
	free(scratch);
	for (size_t i = 0; round > 1 && i < list.attempt_count; i++)
		result_add_attempt(kept, &list.attempts[i]);
	result_free(&list);
	if (options->repeat > 1)
		note_rate(kept, tally, options->repeat);
	else if (round > 1)
		result_term(kept, INCONCLUSIVE_TRIES, tally[STATUS_SKIP]);
	return status;
}

/* Nightly passes must not fill a disk, so only as many files stay as fit the allowance. */
static void trim_evidence(const char *folder, struct result *result)
{
	int64_t room = free_bytes(folder) < ROOMY_BYTES ? 0 : KEPT_BYTES;
	struct strlist names = { 0 }, dropped = { 0 };
	struct error ignored;

	folder_list(folder, &names, &ignored);
	for (size_t i = 0; i < names.count; i++) {
		char *path = xasprintf("%s/%s", folder, names.items[i]);
		struct stat about;

		if (!stat(path, &about) && about.st_size <= room)
			room -= about.st_size;
		else if (!folder_remove(path, &ignored))
			strlist_add(&dropped, names.items[i]);
		free(path);
	}
	if (dropped.count) {
		char *list = strlist_join(&dropped, ", ");

		result_note(result, EVIDENCE_NOT_KEPT "%s", list);
		free(list);
	}
	strlist_free(&names);
	strlist_free(&dropped);
}

static void settle_evidence(const char *parent, const char *folder, struct result *result)
{
	struct error error;

	if (result->status == STATUS_SKIP && !result->inconclusive) {
		folder_remove(folder, &error);
		return;
	}
	if (result->status == STATUS_PASS || (result->status == STATUS_SKIP && !result->anomaly))
		trim_evidence(folder, result);
	if (detail_save(parent, result, &error))
		result_note(result, "%s", error.text);
	if (file_exists(folder))
		result->evidence = xstrdup(result->name);
}

static int execute_case(const struct case_type *type, const struct plan *plan,
			const struct options *options, const struct sink *sink, struct error *error)
{
	const struct attempt attempt = {
		.type = type,
		.plan = plan,
		.bound_ns = options->bound_ns,
		.count_bound = options->count_bound,
		/* A case takes well under a second a CPU; the rest is for slow disks and emulators.
		 */
		.timeout_ns = (60 + 2 * cpus_count(&plan->cpus)) * NS_PER_S + 4 * plan->duration_ns,
		.watch_fd = sink->watch_fd,
	};
	char *folder = xasprintf("%s/%s", sink->folder, type->name);
	int64_t start_ns = monotonic_ns();
	struct result result;
	int status;

	result_init(&result, type->name, options->bound_ns);
	result.count_bound = options->count_bound;
	status = sink->begin(sink->context, type->name,
			     attempt.timeout_ns / NS_PER_S * most_rounds(options), error);
	if (!status && !case_cannot_run(type, plan, &result))
		status = repeat_case(attempt, options, folder, &result, error);
	if (!status) {
		settle_evidence(sink->folder, folder, &result);
		result.elapsed_ms = (monotonic_ns() - start_ns) / NS_PER_MS;
		status = sink->result(sink->context, &result, error);
	}
	result_free(&result);
	free(folder);
	return status;
}

int execute_cases(const struct options *options, const struct strlist *names,
		  const struct sink *sink, struct error *error)
{
	struct plan plan;
	json_t *target;
	int status;

	if (plan_from_options(&plan, options, error))
		return -1;
	target = describe_target(&plan);
	status = sink->target(sink->context, target, error);
	json_decref(target);
	for (size_t i = 0; !status && i < names->count; i++) {
		const struct case_type *type = case_find(names->items[i]);

		if (!type)
			return fail(error, "the target's perfproof has no case %s",
				    names->items[i]);
		if (interrupted())
			return fail(error, "interrupted");
		/* The cases left are then not journalled as errors, and --resume still runs them.
		 */
		if (free_bytes(sink->folder) < FULL_BYTES)
			return fail(error,
				    "the disk is full; free some space in %s, then add --resume",
				    sink->folder);
		status = execute_case(type, &plan, options, sink, error);
	}
	return status;
}
