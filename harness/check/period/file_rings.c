// SPDX-License-Identifier: GPL-2.0
#include "check/period/file_rings.h"

struct ring *ring_of(struct rings *rings, const struct recording *recording, uint64_t id)
{
	const struct event_instance *instance = recording_instance(recording, id);

	if (!instance || !instance->is_placed)
		return &rings->unplaced;
	return &rings->placed[(uint32_t)instance->buffer % MAX_CPUS];
}

static void follow_time(struct ring *ring, const struct record *record, bool is_switch)
{
	const struct sample *sample = &record->sample;
	bool leaves = record->type == PERF_RECORD_EXIT || record->type == PERF_RECORD_LOST ||
		      (is_switch && (record->misc & PERF_RECORD_MISC_SWITCH_OUT));

	if (sample->time_ns < ring->last_ns)
		return;
	if (ring->is_busy && record->type != PERF_RECORD_LOST)
		ring->counts.busy_ns += sample->time_ns - ring->last_ns;
	ring->last_ns = sample->time_ns;
	if (leaves || is_switch || record->type == PERF_RECORD_SAMPLE ||
	    record->type == PERF_RECORD_COMM)
		ring->is_busy = !leaves && sample->tid > 0;
}

void *rings_add(struct rings *rings, const struct recording *recording, const struct record *record)
{
	bool is_lost = record->type == PERF_RECORD_LOST;
	bool is_switch =
		record->type == PERF_RECORD_SWITCH || record->type == PERF_RECORD_SWITCH_CPU_WIDE;
	struct ring *ring;
	void *sample;

	/* perf's own records have no time. Its LOST_SAMPLES repeat what LOST records have said. */
	if (record->type >= RECORD_USER_TYPES ||
	    (!is_lost && (record->sample.fields & PERF_SAMPLE_TIME) && !record->sample.time_ns))
		return NULL;
	ring = ring_of(rings, recording, is_lost ? record->lost.id : record->sample.id);
	sample = ring->last_sample;
	ring->last_sample = NULL;
	ring->counts.switches += is_switch;
	if (is_lost || record->type == PERF_RECORD_LOST_SAMPLES)
		ring->counts.lost += record->lost.count;
	follow_time(ring, record, is_switch);
	return is_lost ? sample : NULL;
}

struct ring_counts ring_counts(const struct rings *rings, const struct ring *ring)
{
	struct ring_counts counts = ring->counts;

	if (ring != &rings->unplaced) {
		counts.lost += rings->unplaced.counts.lost;
		counts.switches += rings->unplaced.counts.switches;
	}
	return counts;
}
