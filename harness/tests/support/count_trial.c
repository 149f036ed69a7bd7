// SPDX-License-Identifier: GPL-2.0
#include "tests/support/count_trial.h"

#include <math.h>
#include <string.h>

/* A stock kernel has a defect that these cases own, so their readings are fixed first. */
static void fix(struct count_trial *trial)
{
	bool is_group = !strcmp(trial->name, "period-throttle-group");

	for (size_t at = 0; at < trial->readings.count; at++) {
		struct count_sample *sample = sample_at(trial, at);

		if (is_group || !strcmp(trial->name, "period-throttle-task-clock"))
			*(is_group ? &sample->twin : &sample->count) =
				is_group ? sample->count : sample->twin;
		if (is_a(trial, at, ROW_SAMPLE) && sample->requested_period)
			sample->period = sample->requested_period;
	}
}

void trial_begin(struct count_trial *trial, const char *dir, const char *name, uint64_t number)
{
	uint64_t seed = edit_seed() << 32 | number;

	for (const char *letter = name; *letter; letter++)
		seed = seed * 31 + (uint64_t)*letter;
	*trial = (struct count_trial){ name, "none", number, seed, .cpu = -1, .ratio = 1 };
	readings_open(&trial->readings, dir, name);
	fix(trial);
	trial->period = sample_at(trial, 0)->period;
}

struct count_sample *take_sample(struct count_trial *trial, size_t at)
{
	struct count_sample gone = *sample_at(trial, at);

	readings_remove(&trial->readings, at);
	for_each_reading(next, trial, at) {
		if (is_a(trial, next, ROW_POLL))
			continue;
		sample_at(trial, next)->causes |= gone.causes;
		sample_at(trial, next)->lost += gone.lost;
		sample_at(trial, next)->sched_outs += gone.sched_outs;
		sample_at(trial, next)->throttled_ns += gone.throttled_ns;
		return sample_at(trial, next);
	}
	return NULL;
}

/* From this reading on, so much more time has passed, and so many more events. */
static void delay(struct count_trial *trial, size_t from, int64_t ns, int64_t events)
{
	for_each_reading(at, trial, from) {
		struct count_sample *sample = sample_at(trial, at);

		sample->time_ns += ns;
		if (is_a(trial, at, ROW_POLL) && !sample->count)
			continue;
		sample->running_ns += ns;
		sample->count += events;
		sample->twin += events;
	}
}

static size_t any_sample(struct count_trial *trial)
{
	size_t at;

	do
		at = edit_below(&trial->random, trial->readings.count);
	while (!is_a(trial, at, ROW_SAMPLE));
	trial->cpu = trial->readings.items[at].row.cpu;
	return at;
}

/* The least that this sample's skid can be: the most by which later ones come sooner. */
static int64_t least_skid(const struct count_trial *trial, size_t sample)
{
	int64_t due = sample_at(trial, sample)->count, skid = 0;

	for_each_reading(at, trial, sample + 1) {
		if (!is_a(trial, at, ROW_SAMPLE))
			continue;
		due += sample_at(trial, at)->period;
		skid = MAX(skid, due - sample_at(trial, at)->count);
	}
	return skid;
}

/* The CPU is held up with an interrupt pending. The healthy run counts an event a nanosecond. */
static void add_late_interrupt(struct count_trial *trial)
{
	size_t at = any_sample(trial);
	int64_t period = sample_at(trial, at)->period,
		late = period * (2 + (int64_t)edit_below(&trial->random, 20));

	/* The driver begins a whole period there, whatever the skid would have been. */
	if (trial->readings.source == SOURCE_COUNTER) {
		int64_t skid = least_skid(trial, at);

		delay(trial, at + 1, skid, skid);
		late += (int64_t)edit_below(&trial->random, period);
	}
	delay(trial, at, late, late);
}

/* A hypervisor stops the counters of a CPU that it does not run. */
static void add_stall(struct count_trial *trial)
{
	size_t at = any_sample(trial);

	delay(trial, at, llround(fabs(edit_amount(&trial->random, 1e3, 1e8))), 0);
}

static void slew(struct count_trial *trial)
{
	double more = edit_amount(&trial->random, 1e-5, 0.1);

	for (size_t at = 0; at < trial->readings.count; at++) {
		struct count_sample *sample = sample_at(trial, at);

		if (trial->readings.source != SOURCE_TIMER) {
			sample->time_ns += llround((double)sample->time_ns * more);
			continue;
		}
		sample->count += llround((double)sample->count * more);
		sample->twin += llround((double)sample->twin * more);
		sample->running_ns += llround((double)sample->running_ns * more);
		sample->slew_ns += llround((double)sample->time_ns * more);
	}
}

void add_noise(struct count_trial *trial)
{
	const struct readings *readings = &trial->readings;
	struct count_sample *next;

	for (size_t times = edit_below(&trial->random, 4);
	     times-- && readings->source != SOURCE_SOFTWARE;)
		add_late_interrupt(trial);
	for (size_t times = edit_below(&trial->random, 4);
	     times-- && readings->source != SOURCE_TIMER;)
		add_stall(trial);
	if (!readings->rules)
		return;
	for (size_t at = readings->count, one_in = 2 + edit_below(&trial->random, 50); at--;)
		if (is_a(trial, at, ROW_POLL) && !edit_below(&trial->random, one_in))
			readings_remove(&trial->readings, at);
	if (edit_below(&trial->random, 2) && (next = take_sample(trial, any_sample(trial))))
		next->lost++;
	/* An overflow that comes as the task is switched out has no sample. */
	else if (readings->source == SOURCE_COUNTER && !(readings->rules & RULE_OWNS_SCHED_OUTS) &&
		 (next = take_sample(trial, any_sample(trial))))
		next->sched_outs++;
	if (edit_below(&trial->random, 2))
		slew(trial);
}
