// SPDX-License-Identifier: GPL-2.0
#include "repair/steps.h"

#include <math.h>
#include <stdlib.h>

#include "check/spe/stats.h"
#include "perfdata/walk.h"

#define ANY_SPAN ((struct span){ -INFINITY, INFINITY })

/* One CPU's brackets, from one end for as long as a constant error fits them. */
struct reach {
	struct span errors;
	bool has_ended;
	uint64_t index; /* of the first that does not fit */
};

struct narrowing {
	const struct correction *correction;
	bool in_reverse;
	struct {
		struct reach forwards, backwards;
		struct span before, after; /* the errors on the two sides of the zone */
		struct bracket start;
	} cpus[MAX_CPUS + 1];
};

static struct span errors_of(const struct correction *correction, const struct bracket *bracket)
{
	uint64_t ns = conv_line(&correction->old_conv, bracket->ticks).through.ns;

	return (struct span){ bracket->before_ns == OPEN_BEFORE
				      ? -INFINITY
				      : (double)(int64_t)(ns - bracket->before_ns),
			      bracket->after_ns == OPEN_AFTER
				      ? INFINITY
				      : (double)(int64_t)(ns - bracket->after_ns) };
}

static void extend(void *context, const struct bracket *bracket)
{
	struct narrowing *narrowing = context;
	struct reach *reach = narrowing->in_reverse ? &narrowing->cpus[bracket->cpu + 1].backwards
						    : &narrowing->cpus[bracket->cpu + 1].forwards;

	if (reach->has_ended)
		return;
	reach->errors = span_meet(reach->errors, errors_of(narrowing->correction, bracket));
	reach->has_ended = span_empty(reach->errors);
	reach->index = bracket->index;
}

/* A bracket that fits both errors may lie on either side, and must not narrow the wrong one. */
static void add_to_side(void *context, const struct bracket *bracket)
{
	struct narrowing *narrowing = context;
	typeof(*narrowing->cpus) *cpu = &narrowing->cpus[bracket->cpu + 1];
	struct span errors = errors_of(narrowing->correction, bracket);

	if (bracket->index <= cpu->backwards.index)
		cpu->before = span_meet(cpu->before, errors);
	if (bracket->index <= cpu->backwards.index && !bracket->is_of_slice &&
	    bracket->before_ns > cpu->start.before_ns)
		cpu->start = *bracket;
	if (bracket->index >= cpu->forwards.index)
		cpu->after = span_meet(cpu->after, errors);
}

int steps_narrow(const struct correction *correction, const struct brackets *brackets,
		 struct step_zone zones[MAX_CPUS + 1], struct error *error)
{
	AUTO_FREE struct narrowing *narrowing = xcalloc(1, sizeof(*narrowing));

	narrowing->correction = correction;
	for (size_t i = 0; i <= MAX_CPUS; i++)
		narrowing->cpus[i].forwards.errors = narrowing->cpus[i].backwards.errors =
			narrowing->cpus[i].before = narrowing->cpus[i].after = ANY_SPAN;
	if (brackets_visit(brackets, false, extend, narrowing, error))
		return -1;
	narrowing->in_reverse = true;
	if (brackets_visit(brackets, true, extend, narrowing, error) ||
	    brackets_visit(brackets, false, add_to_side, narrowing, error))
		return -1;
	for (size_t i = 0; i <= MAX_CPUS; i++) {
		const typeof(*narrowing->cpus) *cpu = &narrowing->cpus[i];

		zones[i] = (struct step_zone){
			.fits = cpu->forwards.has_ended &&
				cpu->backwards.index < cpu->forwards.index &&
				!span_empty(cpu->before) && !span_empty(cpu->after),
			.after = cpu->backwards.index,
			.until = cpu->forwards.index,
			.start = cpu->start,
			.size_ns = { cpu->after.low - cpu->before.high,
				     cpu->after.high - cpu->before.low },
		};
	}
	return 0;
}

struct placing {
	struct correction *correction;
	const struct step_zone *zones;
	struct spe_stats *stats;
	size_t waiting; /* CPUs whose zone has not gone by */
	struct {
		bool has_started;
		uint64_t count, ticks;
		uint16_t latency_cycles;
	} cpus[MAX_CPUS + 1];
};

static void add_gap(struct step *step, const struct aux_piece *piece, uint64_t index,
		    uint64_t from_ticks, uint64_t to_ticks)
{
	step->unsure_from = step->unsure_from ?: index;
	step->unsure_to = index;
	if (step->at &&
	    (int64_t)(to_ticks - from_ticks) <= (int64_t)(step->to_ticks - step->from_ticks))
		return;
	step->at = index;
	step->from_ticks = from_ticks;
	step->to_ticks = to_ticks;
	/* The offsets of snapshots go round. A record may have begun in the piece before. */
	if (!(piece->aux_rec->flags & PERF_AUX_FLAG_OVERWRITE))
		step->clear_until = piece->position - MIN(piece->position, SPE_MAX_RECORD);
}

static void take_records(void *context, int32_t cpu, const struct aux_piece *piece,
			 const struct spe_record *records, size_t count)
{
	struct placing *placing = context;
	struct cpu_trace *trace = correction_trace(placing->correction, cpu);
	double tick_ns = ns_per_tick(&placing->correction->old_conv);
	const struct step_zone *zone = &placing->zones[trace->cpu + 1];
	typeof(*placing->cpus) *seen = &placing->cpus[trace->cpu + 1];

	for (const struct spe_record *record = records;
	     record < records + count && seen->count <= zone->until; record++) {
		if (!record->ticks)
			continue;
		if (seen->count > zone->after &&
		    (double)(int64_t)(record->ticks - seen->ticks) * tick_ns >=
			    zone->size_ns.low -
				    (double)spe_order_allowance_ns(record, seen->latency_cycles))
			add_gap(&trace->step, piece, seen->count, seen->ticks, record->ticks);
		seen->ticks = record->ticks;
		seen->latency_cycles = record->latency_cycles;
		placing->waiting -= seen->count++ == zone->until;
	}
}

/* Each AUX record is decoded by itself, so those before a zone need not be. */
static void take_piece(void *context, const struct aux_piece *piece)
{
	struct placing *placing = context;
	const struct cpu_trace *trace = correction_trace(placing->correction, piece->cpu);
	const struct step_zone *zone = trace ? &placing->zones[trace->cpu + 1] : NULL;
	typeof(*placing->cpus) *seen;

	if (piece->cpu < 0 || !zone || !zone->fits || !is_bracketed(piece))
		return;
	seen = &placing->cpus[trace->cpu + 1];
	if (!seen->has_started && piece->first &&
	    piece->aux_rec->before_ns + COUNTER_STEP_NS >= zone->start.before_ns) {
		seen->has_started = true;
		seen->count = zone->start.index;
	}
	if (seen->has_started)
		spe_stats_trace(placing->stats, piece);
}

static bool zones_are_past(const void *context)
{
	return !((const struct placing *)context)->waiting;
}

int steps_place(FILE *original, struct correction *correction,
		const struct step_zone zones[MAX_CPUS + 1], struct error *error)
{
	AUTO_FREE struct placing *placing = xcalloc(1, sizeof(*placing));
	AUTO_READER struct reader *reader = reader_from_stream(original, error);
	const struct spe_listener listener = { .records = take_records, .context = placing };
	int status;

	if (!reader)
		return -1;
	placing->correction = correction;
	placing->zones = zones;
	for (size_t i = 0; i <= MAX_CPUS; i++)
		placing->waiting += zones[i].fits;
	placing->stats = spe_stats_new(reader_recording(reader), NULL);
	spe_stats_listen(placing->stats, &listener);
	/* It needs no time slices, and so no records. */
	status = recording_walk_until(reader, &(struct walker){ NULL, take_piece, placing },
				      zones_are_past, error);
	spe_stats_free(placing->stats);
	return status;
}
