// SPDX-License-Identifier: GPL-2.0
#include "run/repeat.h"

#include <errno.h>

#include "api/results.h"
#include "api/within.h"
#include "base/files.h"
#include "live/spe_setup.h"

/* A case with too few samples or too wide an interval is recorded again, this often in all. */
#define MOST_TRIES 3
/* Under a long --repeat, passes are listed up to this attempt, and no more than so many others. */
#define LISTED_ATTEMPTS 1000

/* From the name, so that a case gets the same seed whichever others are selected. */
static uint64_t seed_for(const char *name, int64_t seed, int64_t round)
{
	uint64_t state = (uint64_t)seed;

	for (; *name; name++)
		state = random_next(&state) ^ (uint8_t)*name;
	state += (uint64_t)round;
	return random_next(&state);
}

static int weight(const struct result *result)
{
	static const int weights[STATUS_COUNT] = {
		[STATUS_PASS] = 1,
		[STATUS_ERROR] = 3,
		[STATUS_FAIL] = 4,
	};

	if (result_is(result, DIAGNOSIS_KERNEL_WARNING))
		return weights[STATUS_FAIL] + 1;
	return result->anomaly ? 2 : weights[result->status];
}

/* A small failure, which may be a known one, must not stand for a large one. */
static bool is_worse(int (*weigh)(const struct result *), const struct result *fresh,
		     const struct result *kept)
{
	return weigh(fresh) > weigh(kept) ||
	       (weigh(fresh) == weigh(kept) && fresh->status == STATUS_FAIL &&
		result_is_larger(fresh, kept));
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

static int keep_attempt(struct result *kept, const char *dir, struct result *fresh,
			const char *scratch, struct error *error)
{
	result_free(kept);
	*kept = *fresh;
	*fresh = (struct result){ 0 };
	if (dir_remove(dir, error))
		return -1;
	if (rename(scratch, dir) && errno != ENOENT)
		return fail_errno(error, "cannot move the evidence to %s", dir);
	return 0;
}

static void note_rate(struct result *result, const uint32_t tally[STATUS_COUNT], int64_t runs)
{
	result->runs = (uint32_t)runs;
	result->failures = tally[STATUS_FAIL];
	result->undecided = tally[STATUS_SKIP] + tally[STATUS_ERROR];
	result_note(result, "%u of %u runs failed: %u passed, %u gave no verdict", result->failures,
		    result->runs, tally[STATUS_PASS], result->undecided);
}

/* Soaks and --repeat take just the time that they were given. */
static int64_t most_rounds(const struct options *options)
{
	return options->repeat > 1 || options->duration_ns ? options->repeat : MOST_TRIES;
}

static int repeat_rounds(struct attempt attempt, const struct options *options, const char *dir,
			 struct result *kept, struct error *error)
{
	AUTO_FREE char *scratch = xasprintf("%s.part", dir);
	struct plan plan = *attempt.plan;
	uint32_t tally[STATUS_COUNT] = { 0 };
	AUTO_RESULT struct result list = { 0 };
	int64_t round = 0;
	int status = 0;

	attempt.plan = &plan;
	attempt.dir = scratch;
	plan.variant = attempt.type->variant;
	for (; !status && (round < options->repeat ||
			   (deserves_another_try(kept) && round < most_rounds(options)));
	     round++) {
		AUTO_RESULT struct result fresh = { 0 };

		plan.seed = seed_for(attempt.type->name, options->seed, round);
		if (dir_remove(scratch, error) || dir_make(scratch, error) ||
		    attempt_run(&attempt, &fresh, error))
			status = -1;
		tally[fresh.status]++;
		if (!status)
			list_attempt(&list, &fresh, round);
		if (!status && (!round || is_worse(weight, &fresh, kept)))
			status = keep_attempt(kept, dir, &fresh, scratch, error);
	}
	dir_remove(scratch, &(struct error){ "" });
	for (size_t i = 0; round > 1 && i < list.attempt_count; i++)
		result_add_attempt(kept, &list.attempts[i]);
	if (options->repeat > 1)
		note_rate(kept, tally, options->repeat);
	else if (round > 1)
		result_term(kept, INCONCLUSIVE_TRIES, tally[STATUS_SKIP]);
	return status;
}

static size_t pmus_to_record(const struct attempt *attempt, struct pmu **pmus)
{
	return attempt->type->needs & NEED_SPE ? spe_pmus(attempt->plan, pmus) : 0;
}

int64_t most_attempts(const struct attempt *attempt, const struct options *options)
{
	AUTO_FREE struct pmu *pmus = NULL;
	int64_t count = (int64_t)pmus_to_record(attempt, &pmus);

	return MAX(count, 1) * most_rounds(options);
}

/* One PMU's pass says nothing of another, so here a skip outweighs it. */
static int pmu_weight(const struct result *result)
{
	return result->status == STATUS_PASS ? -1 : weight(result);
}

int repeat_case(struct attempt attempt, const struct options *options, const char *dir,
		struct result *kept, struct error *error)
{
	AUTO_FREE char *scratch = xasprintf("%s.pmu", dir);
	AUTO_STRLIST struct strlist outcomes = { 0 };
	AUTO_FREE struct pmu *pmus = NULL;
	size_t count = pmus_to_record(&attempt, &pmus);
	struct plan plan = *attempt.plan;
	int status = 0;

	if (count < 2)
		return repeat_rounds(attempt, options, dir, kept, error);
	attempt.plan = &plan;
	for (size_t i = 0; !status && i < count; i++) {
		AUTO_RESULT struct result fresh = { 0 };

		plan.cpus = pmus[i].cpus;
		status = repeat_rounds(attempt, options, scratch, &fresh, error);
		strlist_addf(&outcomes, "%s (%s), recorded alone: %s: %s", pmus[i].name,
			     show_cpus(&plan.cpus).text, status_name(fresh.status),
			     fresh.reason ?: "");
		if (!status && (!i || is_worse(pmu_weight, &fresh, kept)))
			status = keep_attempt(kept, dir, &fresh, scratch, error);
	}
	dir_remove(scratch, &(struct error){ "" });
	strlist_extend(&kept->notes, &outcomes, 0);
	return status;
}
