// SPDX-License-Identifier: GPL-2.0
/* The part of a recording's summary that its samples give: its times, CPUs, tasks and events. */
#include "check/sample/stats.h"

static json_t *event_to_json(const struct sample_stats *stats, const struct recorded_event *event,
			     uint64_t duration_ns)
{
	const struct sampled_event *sampled =
		event->index < stats->event_count ? &stats->events[event->index] : NULL;
	json_t *object = json_pack("{so}", "name", json_text(event->name));
	uint64_t samples = sampled ? sampled->samples : 0;

	json_set_count(object, "samples", samples);
	if (is_trace_event(stats->recording, event))
		json_object_set_new(object, "is_trace", json_true());
	if (samples && duration_ns)
		json_object_set_new(object, "per_second",
				    json_real(1e9 * (double)samples / (double)duration_ns));
	json_set_count(object, event->attr.freq ? "sample_freq" : "sample_period",
		       event->attr.sample_period);
	return object;
}

static bool is_dummy(const struct recorded_event *event)
{
	return event->attr.type == PERF_TYPE_SOFTWARE && event->attr.config == PERF_COUNT_SW_DUMMY;
}

void samples_summarise(const struct sample_stats *stats, struct analysis *analysis)
{
	const struct recording *recording = stats->recording;
	uint64_t duration_ns = stats->last_ns - MIN(stats->first_ns, stats->last_ns);
	AUTO_FREE char *cpus = cpus_format(&stats->cpus);
	json_t *summary = analysis->summary, *events = json_array();

	json_object_set_new(summary, "clock", json_string(stats->clock.name));
	if (stats->last_ns) {
		json_set_count(summary, "first_ns", stats->first_ns);
		json_set_count(summary, "duration_ns", duration_ns);
	}
	if (stats->judged)
		json_set_count(summary, "sample_duration_ns",
			       stats->last.time_ns - stats->first.time_ns);
	if (*cpus)
		json_object_set_new(summary, "cpus", json_string(cpus));
	json_set_count(summary, "tasks", tasks_sampled(stats));
	for (size_t i = 0; i < recording->event_count; i++)
		if (!is_dummy(recording->events[i]) ||
		    (i < stats->event_count && stats->events[i].samples))
			json_array_append_new(
				events, event_to_json(stats, recording->events[i], duration_ns));
	json_object_set_new(summary, "event_samples", events);
}
