// SPDX-License-Identifier: GPL-2.0
#include "cases/spe/recorded_samples.h"

#include <stdlib.h>

#define MOST_EVENTS 32

void recorded_samples_add_trace(void *context, const struct spe_sample *sample)
{
	const struct spe_record *record = sample->record;
	struct recorded_samples *samples = context;
	int32_t cpu = sample->cpu;
	bool is_optional;

	if (cpu < 0 || cpu >= MAX_CPUS)
		return;
	/* perf does not look at AUX flags, and so joins a cut record to the next one. */
	is_optional = sample->in_doubt || samples->cpus[cpu].after_gap;
	samples->cpus[cpu].after_gap = sample->in_doubt;
	*APPEND(samples->items, samples->count) = (struct recorded_sample){
		.cpu = cpu,
		.is_trace = true,
		.is_optional = is_optional,
		.pc = record->pc,
		.time_ns = sample->time_ns,
		.record = *record,
	};
	samples->records++;
	samples->optional_records += is_optional;
	samples->without_timestamp =
		samples->without_timestamp || (!record->ticks && !sample->in_doubt);
	samples->cpus[cpu].latest_ns = MAX(samples->cpus[cpu].latest_ns, sample->time_ns);
	samples->cpus[cpu].disorder_ns =
		MAX(samples->cpus[cpu].disorder_ns, samples->cpus[cpu].latest_ns - sample->time_ns);
}

void recorded_samples_add_event(void *context, const struct record *record)
{
	struct recorded_samples *samples = context;

	if (record->type == PERF_RECORD_SAMPLE)
		*APPEND(samples->items, samples->count) =
			(struct recorded_sample){ .cpu = record->sample.cpu,
						  .pc = record->sample.ip,
						  .time_ns = record->sample.time_ns };
}

static int by_place(const struct recorded_sample *a, const struct recorded_sample *b)
{
	return COMPARE(a->is_trace, b->is_trace) ?: COMPARE(a->cpu, b->cpu) ?: COMPARE(a->pc, b->pc);
}

static int by_place_and_time(const void *left, const void *right)
{
	const struct recorded_sample *a = left, *b = right;

	return by_place(a, b) ?: COMPARE(a->time_ns, b->time_ns);
}

void recorded_samples_sort(struct recorded_samples *samples)
{
	if (samples->count)
		qsort(samples->items, samples->count, sizeof(*samples->items), by_place_and_time);
}

void recorded_samples_free(struct recorded_samples *samples)
{
	free(samples->items);
	strlist_free(&samples->events);
}

static size_t first_from(const struct recorded_samples *samples, const struct script_line *line,
			 uint64_t time_ns)
{
	const struct recorded_sample key = {
		.cpu = line->cpu, .is_trace = line->is_trace, .pc = line->pc, .time_ns = time_ns
	};

	return LOWER_BOUND(i, samples->count, by_place_and_time(&samples->items[i], &key) < 0);
}

struct candidates recorded_samples_find(const struct recorded_samples *samples,
					const struct script_line *line)
{
	if (!samples->count)
		return (struct candidates){ 0 };
	return (struct candidates){ samples->items + first_from(samples, line, 0),
				    samples->items + first_from(samples, line, UINT64_MAX) };
}

/* 0 if no line had that event. Newer perfs add modifiers to its name. */
static uint32_t event_bit(const struct recorded_samples *samples, const char *name)
{
	for (size_t i = 0; i < samples->events.count; i++)
		if (starts_with(samples->events.items[i], name))
			return UINT32_C(1) << i;
	return 0;
}

enum sample_match recorded_samples_match(struct recorded_samples *samples,
					 struct candidates candidates,
					 const struct script_line *line)
{
	enum sample_match match = MATCH_NONE;
	uint32_t bit;

	if (line->is_trace && !event_bit(samples, line->event) &&
	    samples->events.count < MOST_EVENTS)
		strlist_add(&samples->events, line->event);
	/* An SPE record is a sample of each event that it has; any other is one sample. */
	bit = line->is_trace ? event_bit(samples, line->event) : 1;
	for (struct recorded_sample *sample =
		     samples->items + first_from(samples, line, line->time_ns);
	     sample < candidates.end && sample->time_ns == line->time_ns; sample++) {
		if (!(sample->printed & bit)) {
			sample->printed |= bit;
			return MATCH_NEW;
		}
		match = MATCH_REPEATED;
	}
	return match;
}

/* Before 5.18 perf has no event that every record belongs to. */
bool recorded_sample_is_missing(const struct recorded_samples *samples,
				const struct recorded_sample *sample)
{
	uint32_t every_record = event_bit(samples, "instructions");

	if (!sample->is_trace || sample->is_optional)
		return !sample->is_trace && !sample->printed;
	if (every_record)
		return !(sample->printed & every_record);
	return sample->record.events & SPE_EVENT_L1D_ACCESS && !sample->printed;
}
