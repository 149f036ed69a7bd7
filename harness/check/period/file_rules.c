// SPDX-License-Identifier: GPL-2.0
#include "check/period/file_rules.h"

#include <time.h>

#include "perfdata/producer.h"

#define READ_TIMES (PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING)

static bool has_switch_records(const struct recording *recording)
{
	for (size_t i = 0; i < recording->event_count; i++)
		if (recording->events[i]->attr.context_switch)
			return true;
	return false;
}

/* Multiplexing stops a counter with no record, so it must be visible or out of the question. */
static bool sched_outs_are_known(const struct recording *recording,
				 const struct recorded_event *event, enum source source)
{
	size_t counters = 0;

	for (size_t i = 0; i < recording->event_count; i++) {
		const struct perf_event_attr *attr = &recording->events[i]->attr;

		counters += attr->type != PERF_TYPE_SOFTWARE && attr->type != PERF_TYPE_TRACEPOINT;
	}
	return has_switch_records(recording) &&
	       (source != SOURCE_COUNTER || counters == 1 ||
		(event->attr.read_format & READ_TIMES) == READ_TIMES);
}

/* The upper half of a hardware event's config may name a PMU. */
static bool counts_cycles(const struct perf_event_attr *attr)
{
	return attr->type == PERF_TYPE_HARDWARE &&
	       (uint32_t)attr->config == PERF_COUNT_HW_CPU_CYCLES;
}

/* A clock that can be set does not tell how much time has passed. */
static unsigned int rules_of_time(const struct perf_event_attr *attr)
{
	if (!(attr->sample_type & PERF_SAMPLE_TIME))
		return 0;
	if (!attr->use_clockid || attr->clockid == CLOCK_MONOTONIC_RAW)
		return RULE_TIMED | RULE_THROTTLE_TIMES;
	return attr->clockid == CLOCK_MONOTONIC || attr->clockid == CLOCK_BOOTTIME
		       ? RULE_TIMED | RULE_THROTTLE_TIMES | RULE_MONOTONIC
		       : 0;
}

unsigned int period_rules(const struct recording *recording, const struct recorded_event *event,
			  enum source source)
{
	const struct perf_event_attr *attr = &event->attr;
	unsigned int rules =
		rules_of_time(attr) | (source == SOURCE_TIMER ? RULE_OWNS_THROTTLE : 0);

	if (attr->exclude_kernel || attr->exclude_user || attr->exclude_idle)
		rules |= RULE_USER_ONLY;
	if (source != SOURCE_TIMER && attr->freq)
		rules |= RULE_FREQUENCY;
	if (sched_outs_are_known(recording, event, source))
		rules |= RULE_SCHED_OUTS_KNOWN;
	if (attr->read_format & PERF_FORMAT_TOTAL_TIME_RUNNING)
		rules |= RULE_RUNNING;
	if (counts_cycles(attr))
		rules |= RULE_CYCLES;
	return rules | (recording_is_split(recording) ? RULE_CONTINUED : 0);
}

/* perf sets inherit on CPU-wide events too, where it means nothing. */
bool is_inherited(const struct recording *recording, const struct recorded_event *event,
		  uint64_t id)
{
	const struct event_instance *place = recording_instance(recording, id);

	return event->attr.inherit && !(place && place->is_placed && place->tid == -1);
}

/* Then a ring holds the switches of them all. */
static bool follows_several_tasks(const struct recording *recording,
				  const struct recorded_event *event)
{
	const struct event_instance *first = NULL;

	for (size_t i = 0; i < event->id_count; i++) {
		const struct event_instance *place = recording_instance(recording, event->ids[i]);

		if (place && first && place->tid != first->tid)
			return true;
		first = first ? first : place;
	}
	return false;
}

bool counts_while_switched_in(const struct recording *recording, const struct recorded_event *event,
			      enum source source)
{
	const struct perf_event_attr *attr = &event->attr;

	return (counts_cycles(attr) || source == SOURCE_TIMER) && !attr->exclude_kernel &&
	       !attr->exclude_user && has_switch_records(recording) &&
	       !follows_several_tasks(recording, event);
}

/* The scheduler's tracepoints also count on the event of the task that they name. */
bool counts_for_other_tasks(const struct recording *recording, const struct recorded_event *event)
{
	return event->attr.type == PERF_TYPE_TRACEPOINT && event->id_count &&
	       is_inherited(recording, event, event->ids[0]) &&
	       (starts_with(event->name, "sched:") || !strchr(event->name, ':'));
}
