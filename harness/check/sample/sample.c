// SPDX-License-Identifier: GPL-2.0
/* The sample-* results of `perfproof analyze`: each sample goes to every rule. */
#include <stdlib.h>

#include "check/sample/stats.h"

static void *begin(struct analysis *analysis)
{
	struct sample_stats *stats = xcalloc(1, sizeof(*stats));

	stats->recording = analysis->recording;
	stats->streams = HASH_OF(struct stream, MOST_STREAMS);
	stats->first_ns = stats->first.time_ns = UINT64_MAX;
	stats->repeats.clock_step_ns = INT64_MAX;
	tasks_init(stats);
	return stats;
}

const char *clock_doubt(const struct sample_stats *stats)
{
	return stats->clock.can_be_set ? "its clock is one that can be set" : NULL;
}

static struct sampled_event *event_of(struct sample_stats *stats,
				      const struct recorded_event *event)
{
	if (event->index < stats->event_count && stats->events[event->index].event)
		return &stats->events[event->index];
	if (!stats->event_count)
		stats->clock = sample_clock(stats->recording);
	while (stats->event_count <= event->index)
		(void)APPEND(stats->events, stats->event_count);
	sampled_event_describe(&stats->events[event->index], stats->recording, event);
	return &stats->events[event->index];
}

static int16_t cpu_of(const struct sample_stats *stats, const struct sample *sample)
{
	int32_t cpu = sample->cpu;

	if (cpu < 0 && sample->id) {
		const struct event_instance *place =
			recording_instance(stats->recording, sample->id);

		cpu = place ? place->cpu : -1;
	}
	return (int16_t)(cpu >= 0 && cpu < MAX_CPUS ? cpu : -1);
}

/* The kernel counts its ids up from 1, so they leave the top bit for the keys of the others. */
static struct stream *stream_of(struct sample_stats *stats, const struct sample_view *sample,
				uint64_t id)
{
	const struct sampled_event *event = sample->event;
	bool is_whole_cpu = sample->at.cpu >= 0 && (event->is_cpu_wide || event->has_rings_per_cpu);
	uint64_t key =
		id
			?: UINT64_C(1) << 63 | (uint64_t)sample->at.event << 48 |
				   (uint64_t)(uint16_t)sample->at.cpu << 32 |
				   (is_whole_cpu ? UINT32_MAX - 1 : (uint32_t)sample->at.tid);
	struct stream *stream = hash_find_or_add(&stats->streams, key);

	if (stream)
		stream->mixes_rings = !id && sample->at.cpu < 0;
	return stream;
}

static void follow_stream(struct sample_stats *stats, struct stream *stream,
			  const struct sample_view *sample, bool is_in_slice)
{
	int64_t gap_ns = order_add_sample(stats, stream, sample);

	stream->same_task =
		sample->at.tid == stream->last.at.tid ? (uint8_t)MIN(stream->same_task + 1, 3) : 0;
	repeats_add_gap(&stats->repeats, stream, sample, gap_ns);
	if (gap_ns > 0)
		sample->event->sampled_ns += (double)MIN(gap_ns, LONGEST_TICK_NS);
	if (sample->event->kind != SAMPLE_SOFTWARE) {
		periods_add(stats, stream, sample, gap_ns);
		rates_add_sample(stats, stream, sample, gap_ns);
		moves_add_gap(stats, stream, sample, is_in_slice ? -1 : gap_ns);
	}
	stream->gaps_ns[1] = gap_ns < 0 ? -1 : stream->gaps_ns[0];
	stream->gaps_ns[0] = gap_ns;
	stream->last = *sample;
	stream->last_round = stats->order.round;
	stream->samples++;
}

static void note_time(struct sample_stats *stats, uint64_t time_ns)
{
	stats->first_ns = MIN(stats->first_ns, time_ns);
	stats->last_ns = MAX(stats->last_ns, time_ns);
}

static void take_sample(struct sample_stats *stats, const struct record *record)
{
	struct sampled_event *event = event_of(stats, record->event);
	unsigned int mode = record->misc & PERF_RECORD_MISC_CPUMODE_MASK;
	const struct sample_view sample = {
		.at = { record->sample.time_ns, record->offset, record->sample.tid,
			cpu_of(stats, &record->sample), (uint16_t)record->event->index },
		.event = event,
		.period = record->sample.period,
		.content = sample_content(record),
		.is_user = mode == PERF_RECORD_MISC_USER && event->has_true_mode,
		.is_kernel = mode != PERF_RECORD_MISC_USER || !event->has_true_mode,
	};
	struct stream *stream;
	bool is_in_slice;

	event->samples++;
	event->period_sum += (double)sample.period;
	if (sample.at.cpu >= 0)
		stats->cpus.bits[sample.at.cpu / 64] |= UINT64_C(1) << sample.at.cpu % 64;
	if (event->kind == SAMPLE_UNJUDGED)
		return;
	if (!sample.at.time_ns) {
		FINDING_ADD(&stats->order.zeros, &sample.at, 0, "cannot be put on a timeline");
		return;
	}
	stats->judged++;
	event->is_cpu_wide |=
		!sample.at.tid && sample.at.cpu >= 0 && event->kind != SAMPLE_SOFTWARE;
	if (sample.at.time_ns < stats->first.time_ns)
		stats->first = sample.at;
	if (sample.at.time_ns > stats->last.time_ns)
		stats->last = sample.at;
	stream = stream_of(stats, &sample, record->sample.id);
	if (!repeats_add(stats, stream, &sample))
		return;
	tasks_add_sample(stats, &sample);
	is_in_slice = stats->slices && slices_add_sample(stats, &sample);
	if (stream)
		follow_stream(stats, stream, &sample, is_in_slice);
	else
		stats->past_streams++;
}

static void take_other(struct sample_stats *stats, const struct record *record)
{
	int cpu = cpu_of(stats, &record->sample);
	bool is_throttling =
		record->type == PERF_RECORD_THROTTLE || record->type == PERF_RECORD_UNTHROTTLE;
	uint64_t time_ns = is_throttling ? record->throttle.time_ns : record->sample.time_ns;

	if (time_ns && time_ns != UINT64_MAX)
		note_time(stats, time_ns);
	if (is_throttling && record->event)
		event_of(stats, record->event);
	if (is_throttling || record->type == PERF_RECORD_LOST ||
	    record->type == PERF_RECORD_LOST_SAMPLES)
		losses_add_record(stats, record, cpu);
	if (record->event && record->event->attr.write_backward)
		return;
	tasks_add_record(stats, record);
	slices_add_record(stats, record, cpu);
}

static void take_record(void *state, const struct record *record)
{
	struct sample_stats *stats = state;

	stats->records++;
	if (record->type == PERF_RECORD_SAMPLE) {
		if (record->event)
			take_sample(stats, record);
	} else if (record->type < RECORD_USER_TYPES) {
		take_other(stats, record);
	} else if (record->type == RECORD_FINISHED_ROUND) {
		order_end_round(&stats->order);
	}
}

static const struct sampled_event *first_unjudged(const struct sample_stats *stats)
{
	for (size_t i = 0; i < stats->event_count; i++)
		if (stats->events[i].why_unjudged && stats->events[i].samples)
			return &stats->events[i];
	return NULL;
}

/* Returns whether there is nothing to judge, and then says why. */
static bool lacks_samples(const struct sample_stats *stats, struct result *result)
{
	const struct sampled_event *unjudged = first_unjudged(stats);

	if (stats->judged)
		return false;
	if (stats->order.zeros.count)
		result_inconclusive(result,
				    "every sample's timestamp is 0, as if a tool had erased them");
	else if (unjudged)
		result_skip(result, "its samples cannot be judged, since %s",
			    unjudged->why_unjudged);
	else if (stats->recording->samples)
		result_skip(result, "its samples belong to no event that it describes");
	else
		result_skip(result, "it has no SAMPLE records");
	return true;
}

static void warn_of_unjudged(const struct sample_stats *stats, struct strlist *warnings)
{
	for (size_t i = 0; stats->judged && i < stats->event_count; i++)
		if (stats->events[i].why_unjudged && stats->events[i].samples)
			strlist_addf(warnings, "the %s samples of %.60s were not judged, since %s",
				     show_unsigned(stats->events[i].samples).text,
				     stats->events[i].event->name, stats->events[i].why_unjudged);
	if (stats->past_streams)
		strlist_addf(
			warnings,
			"the order, periods and rate of %s samples were not judged, since they lie beyond the first %s instances of events",
			show_unsigned(stats->past_streams).text, show_count(MOST_STREAMS).text);
	if (stats->past_tasks)
		strlist_addf(
			warnings,
			"%s samples were not held against the lives of their tasks, which lie beyond the first %s",
			show_unsigned(stats->past_tasks).text, show_count(MOST_TASKS).text);
}

#define JUDGE(name, judge)                                               \
	do {                                                             \
		struct result *result = analysis_result(analysis, name); \
                                                                         \
		if (!lacks_samples(stats, result))                       \
			judge(stats, result);                            \
	} while (0)

static void finish(void *state, struct analysis *analysis)
{
	struct sample_stats *stats = state;

	stats->clock = sample_clock(stats->recording);
	if (stats->judged) {
		note_time(stats, stats->first.time_ns);
		note_time(stats, stats->last.time_ns);
	}
	samples_summarise(stats, analysis);
	losses_summarise(stats, analysis);
	warn_of_unjudged(stats, &analysis->warnings);
	JUDGE("sample-order", order_judge);
	JUDGE("sample-task", tasks_judge);
	JUDGE("sample-cpus", moves_judge);
	JUDGE("sample-period", periods_judge);
	JUDGE("sample-clock", rates_judge_clock);
	JUDGE("sample-rate", rates_judge);
	JUDGE("sample-repeat", repeats_judge);
}

static void release(void *state)
{
	struct sample_stats *stats = state;

	order_free_findings(&stats->order);
	repeats_free(&stats->repeats);
	periods_free(&stats->periods);
	rates_free(&stats->rates);
	slices_free(stats->slices);
	moves_free(stats->moves);
	losses_free(stats->losses);
	hash_free(&stats->streams);
	hash_free(&stats->tasks);
	free(stats->events);
	free(stats);
}

CHECK(sample) = {
	.name = "sample-",
	.begin = begin,
	.record = take_record,
	.finish = finish,
	.release = release,
};
