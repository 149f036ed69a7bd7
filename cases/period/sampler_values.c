/* Turns what the kernel gives, in the ring and by read(), into postings. */
#include <string.h>

#include "cases/period/sampler_values.h"

static size_t values_size(const struct sampler *sampler)
{
	return sizeof(struct group_values) - (sampler->drill->company ? 0 : sizeof(uint64_t));
}

static int own_index(const struct sampler *sampler)
{
	return sampler->drill->company == SAMPLING_LEADER;
}

void sampler_take_values(const struct sampler *sampler, const struct group_values *group,
			 struct posting *posting)
{
	posting->count = sampler->base + (int64_t)group->values[own_index(sampler)];
	posting->running_ns = (int64_t)group->running_ns;
	if (sampler->drill->event->source == SOURCE_TIMER)
		posting->twin = (int64_t)group->running_ns;
	else if (sampler->drill->company)
		posting->twin = (int64_t)group->values[!own_index(sampler)];
	if (sampler->drill->multiplexed && group->running_ns < group->enabled_ns)
		posting->causes |= CAUSE_MULTIPLEXED;
}

int sampler_read_group(struct sampler *sampler, struct group_values *group, struct error *error)
{
	if (event_read(&sampler->event, group, values_size(sampler), error))
		return fail(error, "%s; other pinned events may hold every counter", error->text);
	return 0;
}

int sampler_read(struct sampler *sampler, int64_t *count, struct error *error)
{
	struct group_values group = { 0 };

	if (sampler_read_group(sampler, &group, error))
		return -1;
	*count = (int64_t)group.values[own_index(sampler)];
	return 0;
}

void sampler_post(struct sampler *sampler, enum row_kind kind)
{
	struct posting_row row = { kind, sampler->cpu, sampler->next };

	table_add(sampler->table, &row);
	sampler->next = (struct posting){ .asked = sampler->drill->hz ? 0 : sampler->period };
	memset(&sampler->silence, 0, sizeof(sampler->silence));
}

/* Roughly, and only to decide when to stop: was a long interval late, or short of a sample? */
static void count_long_interval(struct sampler *sampler)
{
	int64_t period = sampler->next.period, long_events = period + period / 2;
	int64_t events = sampler->next.count - sampler->sample_count;

	if (period < STEADY_PERIOD || events <= long_events ||
	    (sampler->next.causes & (CAUSE_UNTHROTTLE | CAUSE_NEW_PERIOD)))
		return;
	if (sampler->blind || sampler->silence.count - sampler->sample_count > long_events)
		sampler->unsampled += (events - period / 2) / period;
	else
		sampler->late_samples++;
}

static void take_sample(struct sampler *sampler, const uint64_t *field)
{
	struct group_values group = { 0 };

	sampler->next.time_ns = (int64_t)*field++;
	sampler->next.period = sampler->has_period ? (int64_t)*field++ : sampler->period;
	memcpy(&group, field, values_size(sampler));
	sampler_take_values(sampler, &group, &sampler->next);
	sampler->next.stops += sampler->was_stopped;
	count_long_interval(sampler);
	sampler->sample_count = sampler->next.count;
	sampler_post(sampler, ROW_SAMPLE);
	sampler->samples++;
}

void sampler_end_throttle(struct sampler *sampler, int64_t time_ns)
{
	if (sampler->throttle_ns)
		sampler->next.throttled_ns += time_ns - sampler->throttle_ns;
	sampler->throttle_ns = 0;
}

static void take_throttle(struct sampler *sampler, uint32_t type, int64_t time_ns, uint64_t id)
{
	/* Throttling a leader stops the PMU, and from 6.16 its siblings. */
	if (id != sampler->id) {
		sampler->next.stops++;
	} else if (type == PERF_RECORD_THROTTLE) {
		sampler->next.causes |= CAUSE_THROTTLE;
		sampler->throttle_ns = time_ns;
	} else {
		sampler->next.causes |= CAUSE_UNTHROTTLE;
		sampler_end_throttle(sampler, time_ns);
	}
}

void sampler_drain(struct sampler *sampler)
{
	const struct perf_event_header *header;

	while ((header = event_next(&sampler->event))) {
		const uint64_t *body = (const uint64_t *)(header + 1);

		/* A leader's samples are empty. */
		if (header->type == PERF_RECORD_THROTTLE || header->type == PERF_RECORD_UNTHROTTLE)
			take_throttle(sampler, header->type, (int64_t)body[0], body[1]);
		else if (header->type == PERF_RECORD_SAMPLE && header->size > sizeof(*header))
			take_sample(sampler, body);
		else if (header->type == PERF_RECORD_LOST)
			sampler->next.lost += (int64_t)body[1];
		else if (header->type == PERF_RECORD_SWITCH)
			sampler->next.stops += !!(header->misc & PERF_RECORD_MISC_SWITCH_OUT);
	}
}

void sampler_stopped(struct sampler *sampler)
{
	sampler->was_stopped = true;
	sampler_drain(sampler);
	sampler->was_stopped = false;
	sampler->next.stops++;
}
