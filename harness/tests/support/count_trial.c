#include "tests/support/count_trial.h"

#include <math.h>
#include <string.h>

/* A stock kernel has a defect that these cases own, so their readings are mended first. */
static void mend(struct count_trial *trial)
{
	bool is_group = !strcmp(trial->name, "period-throttle-group");

	for (size_t at = 0; at < trial->readings.count; at++) {
		struct posting *posting = posting_at(trial, at);

		if (is_group || !strcmp(trial->name, "period-throttle-task-clock"))
			*(is_group ? &posting->twin : &posting->count) =
				is_group ? posting->count : posting->twin;
		if (is_a(trial, at, ROW_SAMPLE) && posting->asked)
			posting->period = posting->asked;
	}
}

void trial_begin(struct count_trial *trial, const char *folder, const char *name, uint64_t number)
{
	uint64_t seed = edit_seed() << 32 | number;

	for (const char *letter = name; *letter; letter++)
		seed = seed * 31 + (uint64_t)*letter;
	*trial = (struct count_trial){ name, "none", number, seed, .cpu = -1, .ratio = 1 };
	readings_open(&trial->readings, folder, name);
	mend(trial);
	trial->period = posting_at(trial, 0)->period;
}

struct posting *take_sample(struct count_trial *trial, size_t at)
{
	struct posting gone = *posting_at(trial, at);

	readings_remove(&trial->readings, at);
	for_each_reading(next, trial, at) {
		if (is_a(trial, next, ROW_POLL))
			continue;
		posting_at(trial, next)->causes |= gone.causes;
		posting_at(trial, next)->lost += gone.lost;
		posting_at(trial, next)->stops += gone.stops;
		posting_at(trial, next)->throttled_ns += gone.throttled_ns;
		return posting_at(trial, next);
	}
	return NULL;
}

/* From this reading on, so much more time has passed, and so many more events. */
static void delay(struct count_trial *trial, size_t from, int64_t ns, int64_t events)
{
	for_each_reading(at, trial, from) {
		struct posting *posting = posting_at(trial, at);

		posting->time_ns += ns;
		if (is_a(trial, at, ROW_POLL) && !posting->count)
			continue;
		posting->running_ns += ns;
		posting->count += events;
		posting->twin += events;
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
	int64_t due = posting_at(trial, sample)->count, skid = 0;

	for_each_reading(at, trial, sample + 1) {
		if (!is_a(trial, at, ROW_SAMPLE))
			continue;
		due += posting_at(trial, at)->period;
		skid = MAX(skid, due - posting_at(trial, at)->count);
	}
	return skid;
}

/* The CPU is held up with an interrupt pending. The healthy run counts an event a nanosecond. */
static void add_late_interrupt(struct count_trial *trial)
{
	size_t at = any_sample(trial);
	int64_t period = posting_at(trial, at)->period,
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
		struct posting *posting = posting_at(trial, at);

		if (trial->readings.source != SOURCE_TIMER) {
			posting->time_ns += llround((double)posting->time_ns * more);
			continue;
		}
		posting->count += llround((double)posting->count * more);
		posting->twin += llround((double)posting->twin * more);
		posting->running_ns += llround((double)posting->running_ns * more);
		posting->slew_ns += llround((double)posting->time_ns * more);
	}
}

void add_noise(struct count_trial *trial)
{
	const struct readings *readings = &trial->readings;
	struct posting *next;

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
	else if (readings->source == SOURCE_COUNTER && !(readings->rules & RULE_OWNS_STOPS) &&
		 (next = take_sample(trial, any_sample(trial))))
		next->stops++;
	if (edit_below(&trial->random, 2))
		slew(trial);
}
