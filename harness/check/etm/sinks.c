// SPDX-License-Identifier: GPL-2.0
#include "check/etm/sinks.h"

#include <stdlib.h>

#include "base/cpus.h"

#define MOST_MOMENTS 131072

/* An ITRACE_START, or an AUX record with bytes. */
struct moment {
	uint64_t time_ns;
	uint64_t settled_ns; /* of a start: a later record, by which it had joined the sink; or 0 */
	bool follows_gap;    /* of a start: others may be missing before it */
};

struct moments {
	struct moment *items;
	size_t count, capacity;
};

struct sink_source {
	struct moments starts, drains;
	bool has_gap;
	int32_t next; /* the CPUs of one sink form a ring */
};

struct etm_sinks {
	struct sink_source sources[MAX_CPUS];
	size_t moment_count;
};

struct etm_sinks *etm_sinks_new(void)
{
	struct etm_sinks *sinks = xcalloc(1, sizeof(*sinks));

	for (int32_t cpu = 0; cpu < MAX_CPUS; cpu++)
		sinks->sources[cpu].next = cpu;
	return sinks;
}

void etm_sinks_free(struct etm_sinks *sinks)
{
	for (size_t cpu = 0; sinks && cpu < MAX_CPUS; cpu++) {
		free(sinks->sources[cpu].starts.items);
		free(sinks->sources[cpu].drains.items);
	}
	free(sinks);
}

static bool is_cpu(int32_t cpu)
{
	return cpu >= 0 && cpu < MAX_CPUS;
}

static size_t count_before(const struct moments *moments, uint64_t time_ns)
{
	return LOWER_BOUND(i, moments->count, moments->items[i].time_ns < time_ns);
}

static void resize(struct moments *moments, size_t capacity)
{
	moments->capacity = capacity;
	moments->items = xreallocarray(moments->items, capacity, sizeof(*moments->items));
}

static void append(struct etm_sinks *sinks, struct moments *moments, struct moment moment)
{
	if (moments->count == moments->capacity)
		resize(moments, 2 * moments->count + 16);
	moments->items[moments->count++] = moment;
	sinks->moment_count++;
}

static bool is_in_order(const struct moments *moments, uint64_t time_ns)
{
	return !moments->count || moments->items[moments->count - 1].time_ns <= time_ns;
}

static void add_start(struct etm_sinks *sinks, struct sink_source *source, uint64_t time_ns)
{
	struct moments *starts = &source->starts;

	/* Per-thread buffers bring one CPU's records out of order, and then none is complete. */
	if (!is_in_order(starts, time_ns)) {
		sinks->moment_count -= starts->count;
		starts->count = 0;
		source->has_gap = true;
	}
	append(sinks, starts, (struct moment){ time_ns, 0, source->has_gap });
	source->has_gap = false;
}

static void settle(struct sink_source *source, uint64_t time_ns)
{
	struct moment *start =
		source->starts.count ? &source->starts.items[source->starts.count - 1] : NULL;

	if (start && !start->settled_ns && time_ns > start->time_ns)
		start->settled_ns = time_ns;
}

void etm_sinks_record(struct etm_sinks *sinks, const struct record *record)
{
	uint64_t time_ns = record->sample.time_ns;
	struct sink_source *source;

	if (!is_cpu(record->sample.cpu)) {
		for (size_t cpu = 0; record->type == PERF_RECORD_LOST && cpu < MAX_CPUS; cpu++)
			sinks->sources[cpu].has_gap = true;
		return;
	}
	source = &sinks->sources[record->sample.cpu];
	if (record->type == PERF_RECORD_LOST)
		source->has_gap = true;
	if (!time_ns)
		return;
	if (record->type == PERF_RECORD_ITRACE_START)
		add_start(sinks, source, time_ns);
	if (record->type == PERF_RECORD_SWITCH || record->type == PERF_RECORD_SWITCH_CPU_WIDE ||
	    record->type == PERF_RECORD_AUX)
		settle(source, time_ns);
	if (record->type == PERF_RECORD_AUX && record->aux.size &&
	    is_in_order(&source->drains, time_ns))
		append(sinks, &source->drains, (struct moment){ .time_ns = time_ns });
}

void etm_sinks_join(struct etm_sinks *sinks, int32_t cpu, int32_t other_cpu)
{
	int32_t at = cpu, next;

	if (!is_cpu(cpu) || !is_cpu(other_cpu))
		return;
	do {
		if (at == other_cpu)
			return;
		at = sinks->sources[at].next;
	} while (at != cpu);
	next = sinks->sources[cpu].next;
	sinks->sources[cpu].next = sinks->sources[other_cpu].next;
	sinks->sources[other_cpu].next = next;
}

static uint64_t previous_drain_ns(const struct etm_sinks *sinks, int32_t cpu, uint64_t drain_ns)
{
	uint64_t latest_ns = 0;
	int32_t at = cpu;

	do {
		const struct moments *drains = &sinks->sources[at].drains;
		size_t earlier = count_before(drains, drain_ns);

		if (earlier)
			latest_ns = MAX(latest_ns, drains->items[earlier - 1].time_ns);
		at = sinks->sources[at].next;
	} while (at != cpu);
	return latest_ns;
}

uint64_t etm_sinks_began_ns(const struct etm_sinks *sinks, int32_t cpu, uint64_t drain_ns)
{
	const struct moments *starts;
	const struct moment *last;
	uint64_t emptied_ns;
	size_t drained;

	if (!is_cpu(cpu))
		return 0;
	/* A sink restarts only after the AUX record of its drain is written. */
	emptied_ns = previous_drain_ns(sinks, cpu, drain_ns);
	starts = &sinks->sources[cpu].starts;
	drained = count_before(starts, emptied_ns);
	if (drained == starts->count || starts->items[drained].follows_gap ||
	    starts->items[drained].time_ns > drain_ns)
		return emptied_ns;
	/* A CPU can log its start just before another's drain, and join the sink just after it. */
	last = drained ? &starts->items[drained - 1] : NULL;
	if (last && (!last->settled_ns || last->settled_ns > emptied_ns))
		return emptied_ns;
	return starts->items[drained].time_ns;
}

bool etm_sinks_full(const struct etm_sinks *sinks)
{
	return sinks->moment_count >= MOST_MOMENTS;
}

static void forget_half(struct etm_sinks *sinks, struct moments *moments)
{
	size_t dropped = moments->count / 2;

	if (!dropped)
		return;
	moments->count -= dropped;
	sinks->moment_count -= dropped;
	memmove(moments->items, moments->items + dropped, moments->count * sizeof(*moments->items));
	moments->items[0].follows_gap = true;
	resize(moments, moments->count);
}

void etm_sinks_forget(struct etm_sinks *sinks)
{
	for (size_t cpu = 0; cpu < MAX_CPUS; cpu++) {
		forget_half(sinks, &sinks->sources[cpu].starts);
		forget_half(sinks, &sinks->sources[cpu].drains);
	}
}
