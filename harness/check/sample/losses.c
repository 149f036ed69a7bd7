// SPDX-License-Identifier: GPL-2.0
/* What a recording declares lost or throttled: how much, when and where. It is never a failure. */
#include <stdlib.h>

#include "check/advice.h"
#include "check/sample/stats.h"

#define MOST_THROTTLED_EVENTS 65536

struct occasions {
	uint64_t first_ns, last_ns; /* 0 if none has a time */
	struct cpus cpus;
};

struct throttled_event {
	uint64_t stream_id;
	uint64_t since_ns; /* 0 while it runs */
};

struct sample_losses {
	struct occasions lost, throttled;
	uint64_t repeated_by_perf; /* of the lost samples: since 6.1 it sums up LOST records so */
	uint64_t filtered;
	struct hash events;
	double throttled_ns;
};

static void add_occasion(struct occasions *occasions, uint64_t time_ns, int cpu)
{
	if (!time_ns)
		return;
	occasions->first_ns = MIN(occasions->first_ns ?: time_ns, time_ns);
	occasions->last_ns = MAX(occasions->last_ns, time_ns);
	cpus_add(&occasions->cpus, cpu);
}

/* The next tick ends it, unless its task sleeps or its CPU idles, and then nothing is missed. */
static void add_throttling(struct sample_stats *stats, const struct record *record, int cpu)
{
	struct sample_losses *losses = stats->losses;
	struct throttled_event *event =
		hash_find_or_add(&losses->events, record->throttle.stream_id);
	uint64_t time_ns = record->throttle.time_ns;
	bool begins = record->type == PERF_RECORD_THROTTLE;

	if (begins)
		add_occasion(&losses->throttled, time_ns, cpu);
	if (!event)
		return;
	if (!begins && event->since_ns && time_ns > event->since_ns) {
		double ns = (double)MIN(time_ns - event->since_ns, LONGEST_TICK_NS);

		losses->throttled_ns += ns;
		if (record->event)
			stats->events[record->event->index].throttled_ns += ns;
	}
	event->since_ns = begins ? time_ns : 0;
}

void losses_add_record(struct sample_stats *stats, const struct record *record, int cpu)
{
	if (!stats->losses) {
		stats->losses = xcalloc(1, sizeof(*stats->losses));
		stats->losses->events = HASH_OF(struct throttled_event, MOST_THROTTLED_EVENTS);
	}
	if (record->type == PERF_RECORD_THROTTLE || record->type == PERF_RECORD_UNTHROTTLE)
		add_throttling(stats, record, cpu);
	else if (is_filter_loss(record))
		stats->losses->filtered += record->lost.count;
	else if (record->type == PERF_RECORD_LOST_SAMPLES && !record->sample.time_ns)
		stats->losses->repeated_by_perf += record->lost.count;
	else if (record->lost.count)
		add_occasion(&stats->losses->lost, record->sample.time_ns, cpu);
}

/* Times count from the start of the recording. */
static json_t *occasions_to_json(const struct sample_stats *stats,
				 const struct occasions *occasions, double share)
{
	AUTO_FREE char *cpus = cpus_format(&occasions->cpus);
	json_t *object = json_pack("{sf}", "share", share);

	if (occasions->first_ns >= stats->first_ns) {
		json_set_count(object, "from_ns", occasions->first_ns - stats->first_ns);
		json_set_count(object, "to_ns", occasions->last_ns - stats->first_ns);
	}
	if (*cpus)
		json_object_set_new(object, "cpus", json_string(cpus));
	return object;
}

static void summarise_lost(const struct sample_stats *stats, struct analysis *analysis)
{
	const struct recording *recording = stats->recording;
	uint64_t repeated = stats->losses->repeated_by_perf;
	uint64_t lost = MAX(recording->lost_records, repeated) + recording->lost_samples - repeated;
	/* Beside a trace, the lost records are its AUX and switch records. */
	double kept = (double)(recording->trace_kind ? stats->records : recording->samples);
	double share = (double)lost / ((double)lost + kept);
	json_t *object;

	if (!lost)
		return;
	object = occasions_to_json(stats, &stats->losses->lost, share);
	json_set_count(object, "count", lost);
	json_object_set_new(analysis->summary, "lost", object);
	strlist_addf(&analysis->warnings,
		     "%s records were lost and %s %s kept, so up to %s of the profile is missing, "
		     "mostly from its busiest moments; %s",
		     show_unsigned(lost).text, show_amount(kept).text,
		     recording->trace_kind ? "were" : "samples were", show_share(share).text,
		     recording->lost_records || repeated
			     ? advice(recording, WANT_NO_LOSS)
			     : "the PMU itself dropped them, which a longer period makes rarer");
}

static void summarise_throttled(const struct sample_stats *stats, struct analysis *analysis)
{
	const struct sample_losses *losses = stats->losses;
	double all_ns = 0, share;
	json_t *object;

	if (!stats->recording->throttles)
		return;
	for (size_t i = 0; i < stats->event_count; i++)
		if (stats->events[i].kind != SAMPLE_SOFTWARE || stats->events[i].throttled_ns > 0)
			all_ns += MAX(stats->events[i].sampled_ns, stats->events[i].throttled_ns);
	share = losses->throttled_ns / MAX(MAX(all_ns, losses->throttled_ns), 1);
	object = occasions_to_json(stats, &losses->throttled, share);
	json_set_count(object, "duration_ns", (uint64_t)to_count(losses->throttled_ns));
	json_object_set_new(analysis->summary, "throttled", object);
	strlist_addf(&analysis->warnings,
		     "sampling was throttled %s time%s and %s sample%s kept, so up to %s of the "
		     "profile is missing; lower the rate, or raise "
		     "kernel.perf_event_max_sample_rate",
		     show_unsigned(stats->recording->throttles).text,
		     stats->recording->throttles == 1 ? "" : "s",
		     show_unsigned(stats->recording->samples).text,
		     stats->recording->samples == 1 ? " was" : "s were", show_share(share).text);
}

void losses_summarise(const struct sample_stats *stats, struct analysis *analysis)
{
	if (!stats->losses)
		return;
	summarise_lost(stats, analysis);
	summarise_throttled(stats, analysis);
	if (stats->losses->filtered)
		json_set_count(analysis->summary, "filtered_samples", stats->losses->filtered);
}

void losses_free(struct sample_losses *losses)
{
	if (losses)
		hash_free(&losses->events);
	free(losses);
}
