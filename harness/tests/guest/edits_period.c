// SPDX-License-Identifier: GPL-2.0
/* Random edits and legal noise in the readings of every period case that samples. */
#include <criterion/criterion.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "api/case.h"
#include "base/files.h"
#include "tests/support/count_trial.h"
#include "tests/support/scratch.h"

#define EDITS 60
#define NOISY_RUNS 15
#define expect(condition)                                                                         \
	cr_expect(condition,                                                                      \
		  "%s, SEED=%" PRIu64 ", %s, edit %" PRIu64 " (%s, error %.0f, %.0f at most): "   \
		  "%s %s [%g, %g]: %s",                                                           \
		  #condition, edit_seed(), trial->name, trial->number, trial->kind, trial->error, \
		  trial->largest, status_name(trial->result.status), trial->result.diagnosis,     \
		  trial->result.measurement.low, trial->result.measurement.high,                  \
		  trial->result.reason)
/* From anywhere, or the start, to anywhere, or the end, on the CPU of the first reading. */
static void pick_place(struct count_trial *trial)
{
	size_t count = trial->readings.count;

	trial->first = edit_below(&trial->random, count);
	trial->cpu = trial->readings.items[trial->first].row.cpu;
	trial->last = edit_below(&trial->random, 2)
			      ? count
			      : trial->first + edit_below(&trial->random, count - trial->first) + 1;
	if (!edit_below(&trial->random, 3))
		trial->first = 0;
}

static void add_to_count(struct count_trial *trial, size_t at, double events)
{
	if (is_a(trial, at, ROW_OPEN) ||
	    (is_a(trial, at, ROW_POLL) && !sample_at(trial, at)->count))
		return;
	if (is_a(trial, at, ROW_SAMPLE))
		trial->sample_ratio = 1 + events / (double)sample_at(trial, at)->count;
	sample_at(trial, at)->count += llround(events);
	trial->error = round(events);
	trial->largest = fmax(trial->largest, fabs(trial->error));
}

static void scale(struct count_trial *trial)
{
	double more = edit_amount(&trial->random, 0.001, 0.9);
	int64_t from = 0, to = 0;

	more = edit_below(&trial->random, 4) ? more : 100 * fabs(more);
	trial->ratio = 1 + more;
	/* By the count, and not by the row: a sample may be older than the poll before it. */
	for_each_reading(at, trial, 0) {
		if (at < trial->first)
			from = MAX(from, sample_at(trial, at)->count);
		if (at < trial->last)
			to = MAX(to, sample_at(trial, at)->count);
	}
	for_each_reading(at, trial, 0) {
		int64_t count = sample_at(trial, at)->count;

		add_to_count(trial, at, more * (double)MAX(0, MIN(count, to) - from));
	}
}

/* By any number of events, or of whole periods. */
static double any_jump(struct count_trial *trial)
{
	int64_t period = 1;

	for_each_reading(at, trial, 0)
		if (is_a(trial, at, ROW_SAMPLE) && (at <= trial->first || period == 1))
			period = sample_at(trial, at)->period;
	if (edit_below(&trial->random, 2))
		return round(edit_amount(&trial->random, 0.01, 2000) * (double)period);
	return round(edit_amount(&trial->random, 1, 2000)) * (double)period;
}

static void jump(struct count_trial *trial)
{
	double events = any_jump(trial);

	for_each_reading(at, trial, trial->first)
		add_to_count(trial, at, events);
}

static void jump_at_the_end(struct count_trial *trial)
{
	for_each_reading(at, trial, 0)
		trial->first = at;
	jump(trial);
}

/* The count is wrong for a while, and then right again. */
static void shift(struct count_trial *trial)
{
	double events = any_jump(trial);

	trial->last =
		MIN(trial->last, trial->first + (size_t)fabs(edit_amount(&trial->random, 1, 1e4)));
	for_each_reading(at, trial, trial->first)
		add_to_count(trial, at, at < trial->last ? events : 0);
	trial->largest = 0;
	for_each_reading(at, trial, trial->first)
		if (at < trial->last && is_a(trial, at, ROW_SAMPLE))
			trial->largest = fabs(events);
}

static void drop_or_repeat(struct count_trial *trial, bool drops)
{
	size_t one_in = (size_t)fabs(edit_amount(&trial->random, 1, 200)), seen = 0;
	bool is_regular = edit_below(&trial->random, 2);
	size_t closing = 0;

	/* A perf.data has no closing read(), so without its last sample it is only shorter. */
	for_each_reading(at, trial, 0)
		closing = at;
	for (size_t at = MIN(trial->last, closing + !drops); at-- > trial->first;) {
		if (trial->readings.items[at].row.cpu != trial->cpu ||
		    !is_a(trial, at, ROW_SAMPLE) ||
		    (is_regular ? ++seen % one_in : edit_below(&trial->random, one_in)))
			continue;
		trial->error += (double)sample_at(trial, at)->period * (drops ? 1 : -1);
		if (drops) {
			take_sample(trial, at);
			continue;
		}
		readings_repeat(&trial->readings, at);
		sample_at(trial, at + 1)->causes = sample_at(trial, at + 1)->throttled_ns = 0;
		sample_at(trial, at + 1)->lost = sample_at(trial, at + 1)->sched_outs = 0;
	}
	trial->largest = fabs(trial->error);
	/* With every second sample gone, the count is twice the periods. */
	trial->ratio = drops ? 2 : 0.5;
}

static void drop(struct count_trial *trial)
{
	drop_or_repeat(trial, true);
}

static void repeat(struct count_trial *trial)
{
	drop_or_repeat(trial, false);
}

static bool measured(const struct count_trial *trial, double value)
{
	return trial->result.measurement.low <= value && value <= trial->result.measurement.high;
}

static double stated_for_one_sample(const struct result *result)
{
	double events = 0;

	for (size_t i = 0; i < result->notes.count; i++) {
		const char *at = strstr(result->notes.items[i], "a single sample");

		for (; at && *at; at++)
			events = *at >= '0' && *at <= '9' ? 10 * events + (*at - '0') : events;
	}
	return events;
}

static void check_verdict(const struct count_trial *trial)
{
	const struct result *result = &trial->result;
	const struct measurement *measurement = &result->measurement;
	double hidden = fmax(-measurement->low, measurement->high);

	expect(result->status != STATUS_ERROR);
	if (result->status == STATUS_PASS) {
		expect(fabs(trial->error) <= hidden && hidden <= measurement->bound);
		expect(trial->largest <= fmax(hidden, stated_for_one_sample(result)));
	} else if (result->status == STATUS_FAIL && !strcmp(measurement->unit, "events")) {
		expect(measured(trial, trial->error) ||
		       (trial->error == 0 &&
			(measured(trial, trial->largest) || measured(trial, -trial->largest))));
	} else if (result->status == STATUS_FAIL && !strcmp(measurement->unit, "samples")) {
		/* By how many the LOST records are too high. */
		expect(measured(trial, -trial->error / (double)trial->period));
	} else if (result->status == STATUS_FAIL) {
		/* One interval cannot tell a jump from a scale. */
		expect(measured(trial, trial->ratio) ||
		       (result->samples == 1 && measured(trial, trial->sample_ratio)));
	}
}

static void edit_case(const char *dir, const char *name)
{
	static const struct {
		const char *name;
		void (*make)(struct count_trial *trial);
	} kinds[] = { { "scale", scale }, { "jump", jump }, { "last read", jump_at_the_end },
		      { "shift", shift }, { "drop", drop }, { "repeat", repeat } };
	uint64_t failures = 0;
	struct count_trial trial;

	for (uint64_t number = 0; number < edit_count(EDITS); number++) {
		trial_begin(&trial, dir, name, number);
		trial.kind = kinds[number % ARRAY_SIZE(kinds)].name;
		pick_place(&trial);
		kinds[number % ARRAY_SIZE(kinds)].make(&trial);
		readings_judge(&trial.readings, &trial.result);
		check_verdict(&trial);
		failures += trial.result.status == STATUS_FAIL;
		result_free(&trial.result);
	}
	cr_expect_gt(failures * 3, edit_count(EDITS), "%s: %" PRIu64 " failures", name, failures);
}

static void add_noise_to_case(const char *dir, const char *name)
{
	struct count_trial one, *trial = &one;

	for (uint64_t number = 0; number < edit_count(NOISY_RUNS); number++) {
		trial_begin(trial, dir, name, number);
		if (number)
			add_noise(trial);
		readings_judge(&trial->readings, &trial->result);
		expect(trial->result.status == STATUS_PASS ||
		       (number && trial->result.inconclusive));
		result_free(&trial->result);
	}
}

/* The default guest lacks the event of one, and its driver fails the other. */
#define OTHER_CASES "period-sum-constant-cycles period-switch"

static void for_each_period_case(void (*run)(const char *dir, const char *name))
{
	size_t count = 0;

	for (size_t i = 0; i < case_registry.count; i++) {
		const char *name = case_at(i)->name;
		AUTO_FREE char *postings = xasprintf("%s/%s/postings.tsv", healthy_dir(), name);

		if (!starts_with(name, "period-") || strstr(OTHER_CASES, name) ||
		    (!file_exists(postings) && strcmp(name, "period-sum-perf-record")))
			continue;
		run(healthy_dir(), name);
		count++;
	}
	cr_expect_geq(count, 20);
}

Test(edits_period, no_edit_passes_beyond_what_is_stated_and_failures_hold_the_error)
{
	for_each_period_case(edit_case);
}

Test(edits_period, legal_noise_never_fails)
{
	for_each_period_case(add_noise_to_case);
}

Test(edits_period, the_same_for_the_cases_that_need_quirks, .init = scratch_make,
     .fini = scratch_remove)
{
	char *dir = xstrdup(scratch_path("run")), names[] = OTHER_CASES, *rest = names, *name;

	cr_assert_eq(scratch_shell("build/perfproof run " OTHER_CASES
				   " --expect /dev/null -o $T/run "
				   "--quirk count-constant-cycles --quirk period-keep-overflows"),
		     0, "%s", scratch_output());
	while ((name = strsep(&rest, " "))) {
		edit_case(dir, name);
		add_noise_to_case(dir, name);
	}
	free(dir);
}
