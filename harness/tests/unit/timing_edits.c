// SPDX-License-Identifier: GPL-2.0
/* The time judge's promises, on made-up brackets with errors of any size, place and share. */
#include <criterion/criterion.h>
#include <inttypes.h>

#include "check/time/timing.h"
#include "check/time/timing_state.h"
#include "tests/support/trace_edits.h"

#define BOUND_NS (10 * NS_PER_US)
#define MOST_CPUS 3

struct trial {
	uint64_t seed, random;
	int cpus;
	uint64_t timestamps;	   /* on each CPU */
	uint64_t gap_ns, width_ns; /* each side of a bracket is the first, plus up to the second */
	uint64_t per_run;	   /* timestamps that share a bracket */
	int cpu;		   /* that is edited; -1 for all */
	uint64_t first, count, stride; /* of the edited timestamps */
	int64_t error_ns;
	bool grows; /* from nothing to that error, along the edited timestamps */
};

static struct trial any_trial(uint64_t seed)
{
	struct trial trial = { .seed = seed, .random = seed };
	uint64_t *random = &trial.random;

	trial.cpus = (int)random_between(random, 1, MOST_CPUS);
	trial.timestamps = any_magnitude(random, 32, 5);
	trial.gap_ns = any_magnitude(random, 20, 6);
	trial.width_ns = any_magnitude(random, 100, 9);
	trial.per_run = random_between(random, 0, 2) ? 1 : any_magnitude(random, 2, 2);
	trial.cpu = (int)random_between(random, 0, trial.cpus) - 1;
	trial.count = any_magnitude(random, 1, 11);
	trial.count = MIN(trial.count, trial.timestamps);
	trial.first = random_between(random, 0, trial.timestamps - trial.count);
	trial.stride = random_between(random, 0, 2) ? 1 : any_magnitude(random, 2, 6);
	trial.error_ns =
		(int64_t)any_magnitude(random, 100, 12) * (random_next(random) & 1 ? 1 : -1);
	return trial;
}

static int64_t error_at(const struct trial *trial, int cpu, uint64_t index)
{
	uint64_t into = index - trial->first;

	if ((trial->cpu >= 0 && cpu != trial->cpu) || into >= trial->count || into % trial->stride)
		return 0;
	return trial->grows ? trial->error_ns * (int64_t)(into + 1) / (int64_t)trial->count
			    : trial->error_ns;
}

/* One time in fifty it is stretched, as by a preemption. */
static uint64_t any_side_ns(struct trial *trial)
{
	uint64_t run = random_between(&trial->random, 0, 49) ? 1 : 100;

	return trial->gap_ns + random_between(&trial->random, 0, run * trial->width_ns);
}

static void add_run(struct trial *trial, struct timing *timing, int cpu, uint64_t first,
		    uint64_t *now_ns)
{
	uint64_t count = MIN(trial->per_run, trial->timestamps - first);
	struct observation least = { cpu, 1, UINT64_MAX, *now_ns, 0, 0 }, greatest = least;

	greatest.time_ns = 0;
	for (uint64_t i = first; i < first + count; i++) {
		*now_ns += any_side_ns(trial);
		least.time_ns = MIN(least.time_ns, *now_ns + error_at(trial, cpu, i));
		greatest.time_ns = MAX(greatest.time_ns, *now_ns + error_at(trial, cpu, i));
	}
	*now_ns += any_side_ns(trial);
	least.before_ns = greatest.before_ns = *now_ns;
	timing_add_run(timing, &least, &greatest, count);
}

static void judge(struct trial *trial, struct result *result)
{
	struct timing *timing = timing_new();
	uint64_t now_ns = 100 * NS_PER_S;
	struct cpus cpus = { 0 };

	for (uint64_t first = 0; first < trial->timestamps; first += trial->per_run)
		for (int cpu = 0; cpu < trial->cpus; cpu++) {
			cpus_add(&cpus, cpu);
			add_run(trial, timing, cpu, first, &now_ns);
		}
	result_init(result, "spe-test", BOUND_NS);
	timing_judge(timing,
		     &(struct timing_claim){ .subject = "time", .cpus = &cpus, .min_samples = 16 },
		     result);
	timing_free(timing);
}

static int64_t term_of(const struct result *result, const char *name)
{
	for (size_t i = 0; i < result->term_count; i++)
		if (!strcmp(result->terms[i].name, name))
			return result->terms[i].value;
	cr_assert_fail("%s is missing: %s", name, result->reason);
	return 0;
}

#define CHECK_TRIAL(condition)                                                            \
	cr_assert(condition, "seed %" PRIu64 ", error %" PRId64 " ns: %s %s", trial.seed, \
		  trial.error_ns, result.diagnosis, result.reason)

Test(timing_edits, a_pass_hides_no_more_than_it_says_and_a_failure_holds_the_error)
{
	size_t passes = 0, failures = 0;

	for (uint64_t i = 0; i < edit_count(1500); i++) {
		struct trial trial = any_trial(edit_seed() << 32 | i);
		int64_t size_ns = MAX(trial.error_ns, -trial.error_ns);
		bool lasts = trial.stride == 1 && trial.count * 8 >= trial.timestamps;
		struct result result;

		/* A run shows only its ends, so what happens inside one is for the order check. */
		if (trial.per_run > 1) {
			trial.stride = 1;
			trial.count = MIN(roundup(trial.count, trial.per_run), trial.timestamps);
			trial.first = MIN(trial.first, trial.timestamps - trial.count) /
				      trial.per_run * trial.per_run;
			trial.count = roundup(trial.count, trial.per_run);
		}
		judge(&trial, &result);
		if (result.status == STATUS_PASS) {
			CHECK_TRIAL(term_of(&result, "hidden_step_ns") <= BOUND_NS);
			CHECK_TRIAL(size_ns <= term_of(&result, "hidden_spike_ns"));
			CHECK_TRIAL(!lasts || size_ns <= term_of(&result, "hidden_step_ns"));
			passes++;
		} else if (result.status == STATUS_FAIL) {
			CHECK_TRIAL(result.error_ns[0] <= trial.error_ns &&
				    trial.error_ns <= result.error_ns[1]);
			failures++;
		}
		result_free(&result);
	}
	cr_assert(passes > edit_count(1500) / 20 && failures > edit_count(1500) / 4,
		  "%zu passes and %zu failures", passes, failures);
}

/* Its second half is at least half as large, and so is what must not hide. */
Test(timing_edits, an_error_that_grows_is_limited_too)
{
	for (uint64_t i = 0; i < edit_count(300); i++) {
		struct trial trial = any_trial(edit_seed() << 32 | i);
		struct result result;

		trial.grows = true;
		trial.stride = trial.per_run = 1;
		trial.count = MAX(trial.count, howmany(trial.timestamps, 4) + 1);
		trial.first = MIN(trial.first, trial.timestamps - trial.count);
		judge(&trial, &result);
		if (result.status == STATUS_PASS)
			CHECK_TRIAL(MAX(trial.error_ns, -trial.error_ns) / 2 <=
				    term_of(&result, "hidden_step_ns"));
		else if (!strcmp(result.diagnosis, "drift") || !strcmp(result.diagnosis, "jitter"))
			CHECK_TRIAL(result.error_ns[0] <= trial.error_ns &&
				    trial.error_ns <= result.error_ns[1]);
		result_free(&result);
	}
}

Test(timing_edits, right_timestamps_never_fail_whatever_their_brackets)
{
	for (uint64_t i = 0; i < edit_count(300); i++) {
		struct trial trial = any_trial(edit_seed() << 32 | i);
		struct result result;

		trial.error_ns = 0;
		judge(&trial, &result);
		CHECK_TRIAL(result.status == STATUS_PASS || result.inconclusive);
		CHECK_TRIAL(result.error_ns[0] <= 0 && 0 <= result.error_ns[1]);
		result_free(&result);
	}
}
