// SPDX-License-Identifier: GPL-2.0
#include "check/etm/stats.h"
#include "check/etm/deferred.h"
#include "check/etm/sinks.h"
#include <stdlib.h>

/*
 * The trace unit and the kernel read one counter, but one may see an update first, and the slowest
 * counter that the architecture allows is updated once a microsecond.
 */
#define COUNTER_UPDATE_NS NS_PER_US
#define AUXTRACE_INFO_HEAD 16
#define AUX_FLAG_RAW 0x100
#define AUX_FLAGS_OF_LOSS                                                            \
	(PERF_AUX_FLAG_TRUNCATED | PERF_AUX_FLAG_OVERWRITE | PERF_AUX_FLAG_PARTIAL | \
	 PERF_AUX_FLAG_COLLISION)
/* Only an AUX record that two AUXTRACE records share stays open, so each buffer needs one. */
#define MOST_OPEN_AUX_RECORDS 1024
#define MOST_KEPT_DECODERS 64
#define MOST_DEFERRED_BYTES (16 << 20)

/* One CPU's timestamps, none of them zero, that share a bracket. */
struct timestamp_run {
	int32_t cpu;
	uint64_t after_ns, before_ns;
	uint64_t drain_ns; /* in a shared sink */
	int64_t least, greatest;
	uint64_t count;
};

/* One CPU's part of an open AUX record. */
struct trace_id_state {
	struct etm_cpu_stats *cpu_stats;
	struct timestamp_run run;
	bool has_timestamp, has_sync;
	bool is_starting; /* no timestamp but 0 has come since the last synchronisation */
	uint64_t zeros, leading_zeros;
	int64_t last;
	uint64_t last_ticks; /* the same, as timestamped */
	uint64_t repeats;    /* 0 before the first timestamp that is not zero */
};

struct open_aux {
	struct etm_stats *stats;
	struct etm_decoder *decoder;
	bool is_open, is_covered, is_shared;
	bool is_whole; /* its flags admit to no loss */
	size_t buffer;
	int32_t cpu;
	uint64_t after_ns, before_ns;
	struct trace_id_state
		id_states[ETM_TRACE_IDS]; /* by trace id; raw trace has only the first */
};

/* Without times, only a buffer's own order says which of two AUX records came first. */
struct untimed_end {
	bool is_known;
	size_t buffer;
	int64_t last;
};

struct etm_pass {
	int64_t bound_ns;
	struct order *order;
	struct etm_sinks *sinks;
	struct deferred_aux deferred;
	struct open_aux **aux_records;
	size_t aux_count;
	struct untimed_end *ends;      /* as per_cpu */
	struct timestamp_run *waiting; /* for the records of other CPUs */
	size_t waiting_count;
	bool has_raw, has_frames;
	uint64_t
		origin_ticks; /* timestamps are kept relative to the first, so that they may wrap */
};

/* A timestamp each cycle at 4 GHz, through one such update, or one tick of a 32,768 Hz clock. */
#define VIRTUAL_REPEATS 4096
#define ANY_REPEATS 131072
#define MOST_WAITING_RUNS 65536
/* A start asks for one timestamp, which comes up to so many times in a row. */
#define MOST_LEADING_ZEROS 8

/*
 * A live workload's exec and exit can outweigh its stubs, and nothing brackets their inside. So
 * only the two ends of such a run are judged, and it has no part in what counts as a lasting error.
 */
static uint64_t judged_count(struct etm_stats *stats, const struct timestamp_run *run)
{
	const struct etm_knowledge *knowledge = &stats->knowledge;

	if (!knowledge->began_ns ||
	    (run->after_ns >= knowledge->began_ns && run->before_ns <= knowledge->ended_ns) ||
	    (run->after_ns < knowledge->began_ns && run->before_ns > knowledge->ended_ns))
		return run->count;
	stats->outer_timestamps += run->count;
	return MIN(run->count, 2);
}

static void judge_run(struct etm_stats *stats, const struct timestamp_run *run)
{
	uint64_t count;
	const struct time_conv *conv = &stats->recording->conv;
	struct observation least = { .cpu = run->cpu,
				     .after_ns = run->after_ns,
				     .before_ns = run->before_ns,
				     .allowance_ns = COUNTER_UPDATE_NS },
			   greatest = least;

	/* A live workload only starts on a CPU that was not chosen. */
	if (stats->knowledge.cpus && !cpus_has(stats->knowledge.cpus, run->cpu))
		return;
	count = judged_count(stats, run);
	if (conv->has_zero && !stats->has_other_clock && etm_is_virtual(stats, run->cpu)) {
		least.ticks = stats->pass->origin_ticks + (uint64_t)run->least;
		least.time_ns = ticks_to_ns(conv, least.ticks);
		greatest.ticks = stats->pass->origin_ticks + (uint64_t)run->greatest;
		greatest.time_ns = ticks_to_ns(conv, greatest.ticks);
		timing_add_run(stats->timing, &least, &greatest, count);
		order_expect_rate(stats->pass->order, ns_per_tick(conv));
	}
	if (run->after_ns != OPEN_AFTER && run->before_ns != OPEN_BEFORE)
		order_add(stats->pass->order,
			  &(struct tick_span){ run->cpu, run->after_ns, run->before_ns, run->least,
					       run->greatest, count });
}

static int by_end(const void *left, const void *right)
{
	const struct timestamp_run *one = left, *other = right;

	return COMPARE(one->before_ns, other->before_ns);
}

/* Judges the runs from shared sinks by what is known of their CPUs by now. */
static void judge_waiting(struct etm_stats *stats)
{
	struct etm_pass *pass = stats->pass;

	if (pass->waiting_count)
		qsort(pass->waiting, pass->waiting_count, sizeof(*pass->waiting), by_end);
	for (size_t i = 0; i < pass->waiting_count; i++) {
		struct timestamp_run *run = &pass->waiting[i];
		uint64_t began_ns = etm_sinks_began_ns(pass->sinks, run->cpu, run->drain_ns);

		run->after_ns = MAX(run->after_ns, began_ns);
		judge_run(stats, run);
	}
	free(pass->waiting);
	pass->waiting = NULL;
	pass->waiting_count = 0;
}

static void end_run(struct open_aux *aux_rec, struct trace_id_state *id_state, uint64_t before_ns)
{
	struct etm_pass *pass = aux_rec->stats->pass;
	struct timestamp_run run = id_state->run;

	id_state->run.count = 0;
	run.before_ns = MIN(before_ns, aux_rec->before_ns);
	if (!run.count || !aux_rec->is_covered || run.before_ns == OPEN_BEFORE)
		return;
	if (!aux_rec->is_shared || aux_rec->before_ns == OPEN_BEFORE) {
		judge_run(aux_rec->stats, &run);
		return;
	}
	*APPEND(pass->waiting, pass->waiting_count) = run;
	if (pass->waiting_count == MOST_WAITING_RUNS)
		judge_waiting(aux_rec->stats);
}

static void check_step(struct etm_cpu_stats *cpu_stats, int64_t from, int64_t to)
{
	if (to >= from)
		return;
	cpu_stats->backwards++;
	cpu_stats->worst_backwards_ticks =
		MAX(cpu_stats->worst_backwards_ticks, (uint64_t)from - (uint64_t)to);
}

static void follow_timestamp(struct open_aux *aux_rec, struct trace_id_state *id_state,
			     int64_t timestamp)
{
	struct etm_stats *stats = aux_rec->stats;
	struct etm_cpu_stats *cpu_stats = id_state->cpu_stats;
	struct untimed_end *end = &stats->pass->ends[cpu_stats - stats->per_cpu];

	if (id_state->repeats)
		check_step(cpu_stats, id_state->last, timestamp);
	else if (end->is_known && end->buffer == aux_rec->buffer &&
		 aux_rec->before_ns == OPEN_BEFORE)
		check_step(cpu_stats, end->last, timestamp);
	id_state->repeats = timestamp == id_state->last ? id_state->repeats + 1 : 1;
	id_state->last = timestamp;
	cpu_stats->followed++;
	*end = (struct untimed_end){ true, aux_rec->buffer, timestamp };
	if (id_state->repeats > VIRTUAL_REPEATS)
		cpu_stats->stuck +=
			id_state->repeats > ANY_REPEATS || etm_is_virtual(stats, cpu_stats->cpu);
}

/* A unit that has just started writes 0 for "not known yet". At the first timestamp that is known.
 */
static void excuse_leading_zeros(struct etm_stats *stats, struct trace_id_state *id_state)
{
	struct etm_cpu_stats *cpu_stats = id_state->cpu_stats;
	uint64_t count = id_state->leading_zeros;

	if (id_state->is_starting && count && count <= MOST_LEADING_ZEROS) {
		stats->unknown_timestamps += count;
		cpu_stats->timestamps -= count;
		cpu_stats->zeros -= count;
		id_state->zeros -= count;
		cpu_stats->zero_aux_records -= !id_state->zeros;
	}
	id_state->is_starting = false;
}

static void add_timestamp(struct open_aux *aux_rec, struct trace_id_state *id_state,
			  const struct etm_packet *packet)
{
	unsigned int unused_bits = etm_timestamp_bits(packet->unit) == 48 ? 16 : 0;
	struct etm_pass *pass = aux_rec->stats->pass;
	struct etm_cpu_stats *cpu_stats = id_state->cpu_stats;
	struct timestamp_run *run = &id_state->run;
	int64_t timestamp;

	cpu_stats->timestamps++;
	cpu_stats->aux_records += !id_state->has_timestamp;
	id_state->has_timestamp = true;
	id_state->last_ticks = packet->value;
	if (!packet->value) {
		cpu_stats->zeros++;
		cpu_stats->zero_aux_records += !id_state->zeros++;
		id_state->leading_zeros++;
		return;
	}
	excuse_leading_zeros(aux_rec->stats, id_state);
	pass->origin_ticks = pass->origin_ticks ?: packet->value;
	cpu_stats->first_ticks = cpu_stats->first_ticks ?: packet->value;
	cpu_stats->varies |= packet->value != cpu_stats->first_ticks;
	/* With no AUX record to say where the seams are, bytes of two ages may lie side by side. */
	if (!aux_rec->is_covered)
		return;
	timestamp = (int64_t)((packet->value - pass->origin_ticks) << unused_bits) >> unused_bits;
	follow_timestamp(aux_rec, id_state, timestamp);
	run->least = run->count ? MIN(run->least, timestamp) : timestamp;
	run->greatest = run->count ? MAX(run->greatest, timestamp) : timestamp;
	run->count++;
}

/* The timestamps before an address are older than the end of its bracket; those after, younger than
 * its start. */
static void add_address(struct open_aux *aux_rec, struct trace_id_state *id_state, uint64_t address)
{
	const struct etm_knowledge *knowledge = &aux_rec->stats->knowledge;
	uint64_t after_ns, before_ns;

	if (!knowledge->bracket(knowledge->context, id_state->cpu_stats->cpu, address, &after_ns,
				&before_ns))
		return;
	end_run(aux_rec, id_state, before_ns);
	id_state->run.after_ns = MAX(id_state->run.after_ns, after_ns);
}

static void begin_id_state(struct open_aux *aux_rec, struct trace_id_state *id_state,
			   const struct etm_unit *unit)
{
	struct etm_stats *stats = aux_rec->stats;
	bool is_placed = aux_rec->is_shared || aux_rec->cpu >= 0;
	struct etm_cpu_stats *cpu_stats =
		&stats->per_cpu[is_placed ? (size_t)(unit - stats->info.units) : stats->info.count];

	id_state->cpu_stats = cpu_stats;
	id_state->run = (struct timestamp_run){ .cpu = cpu_stats->cpu,
						.after_ns = aux_rec->is_shared ? OPEN_AFTER
									       : aux_rec->after_ns,
						.drain_ns = aux_rec->before_ns };
	if (aux_rec->is_shared)
		etm_sinks_join(stats->pass->sinks, aux_rec->cpu, unit->cpu);
	if (aux_rec->after_ns != OPEN_AFTER && aux_rec->before_ns != OPEN_BEFORE) {
		cpu_stats->first_ns =
			MIN(cpu_stats->first_ns ?: aux_rec->after_ns, aux_rec->after_ns);
		cpu_stats->last_ns = MAX(cpu_stats->last_ns, aux_rec->before_ns);
	}
}

static void add_packet(void *context, const struct etm_packet *packet)
{
	struct open_aux *aux_rec = context;
	size_t id = aux_rec->is_shared ? packet->unit->trace_id % ETM_TRACE_IDS : 0;
	struct trace_id_state *id_state = &aux_rec->id_states[id];

	if (!id_state->cpu_stats)
		begin_id_state(aux_rec, id_state, packet->unit);
	if (aux_rec->stats->knowledge.packet)
		aux_rec->stats->knowledge.packet(aux_rec->stats->knowledge.context,
						 id_state->cpu_stats->cpu, packet);
	id_state->cpu_stats->packets++;
	id_state->cpu_stats->branches +=
		packet->kind == ETM_BRANCHES || packet->kind == ETM_ADDRESS;
	id_state->cpu_stats->overflows += packet->kind == ETM_OVERFLOW;
	id_state->cpu_stats->bad_packets += packet->kind == ETM_BAD;
	if (packet->kind == ETM_BAD && aux_rec->is_whole) {
		aux_rec->stats->unexplained_bad_packets++;
		cpus_add(&aux_rec->stats->bad_cpus, id_state->cpu_stats->cpu);
	}
	etm_gaps_add(&id_state->cpu_stats->gaps, packet->kind, id_state->has_sync);
	if (packet->kind == ETM_SYNC) {
		id_state->has_sync = id_state->is_starting = true;
		id_state->leading_zeros = 0;
	}
	if (packet->kind == ETM_TIMESTAMP)
		add_timestamp(aux_rec, id_state, packet);
	else if (packet->kind == ETM_ADDRESS && aux_rec->stats->knowledge.bracket)
		add_address(aux_rec, id_state, packet->value);
}

static void keep_for_reports(const struct open_aux *aux_rec, const struct trace_id_state *id_state)
{
	struct etm_stats *stats = aux_rec->stats;
	struct etm_cpu_stats *cpu_stats = id_state->cpu_stats;

	if (!id_state->has_timestamp || aux_rec->before_ns == OPEN_BEFORE)
		return;
	etm_curve_add(&cpu_stats->curve, aux_rec->before_ns,
		      id_state->zeros ? 0 : id_state->last_ticks);
	if (id_state->zeros && stats->first_zero_count < DETAIL_VIOLATIONS)
		stats->first_zeros[stats->first_zero_count++] = (struct violation){
			.cpu = cpu_stats->cpu,
			.after_ns = aux_rec->is_shared ? OPEN_AFTER : aux_rec->after_ns,
			.before_ns = aux_rec->before_ns,
		};
}

static void close_aux(struct open_aux *aux_rec)
{
	for (size_t id = 0; id < (aux_rec->is_shared ? ETM_TRACE_IDS : 1); id++) {
		if (!aux_rec->id_states[id].cpu_stats)
			continue;
		end_run(aux_rec, &aux_rec->id_states[id], OPEN_BEFORE);
		keep_for_reports(aux_rec, &aux_rec->id_states[id]);
		aux_rec->id_states[id] = (struct trace_id_state){ 0 };
	}
	aux_rec->is_open = false;
}

struct etm_stats *etm_stats_new(const struct recording *recording, int64_t bound_ns,
				const struct etm_knowledge *knowledge)
{
	struct etm_stats *stats = xcalloc(1, sizeof(*stats));

	stats->recording = recording;
	if (knowledge)
		stats->knowledge = *knowledge;
	stats->pass = xcalloc(1, sizeof(*stats->pass));
	stats->pass->bound_ns = bound_ns;
	return stats;
}

void etm_stats_free(void *context)
{
	struct etm_stats *stats = context;
	struct etm_pass *pass = stats->pass;

	for (size_t i = 0; i < pass->aux_count; i++) {
		etm_decoder_free(pass->aux_records[i]->decoder);
		free(pass->aux_records[i]);
	}
	deferred_release(&pass->deferred, 0, NULL, NULL);
	order_free(pass->order);
	etm_sinks_free(pass->sinks);
	free(pass->aux_records);
	free(pass->ends);
	free(pass->waiting);
	free(pass);
	timing_free(stats->timing);
	etm_info_free(&stats->info);
	for (size_t i = 0; i < stats->per_cpu_count; i++)
		free(stats->per_cpu[i].curve.points);
	free(stats->per_cpu);
	free(stats->trouble);
	free(stats);
}

static bool unit_is_virtual(const struct etm_stats *stats, const struct etm_unit *unit)
{
	if (unit->has_ts_source)
		return unit->ts_source == ETM_SOURCE_VIRTUAL;
	return stats->knowledge.virtual_cpus && cpus_has(stats->knowledge.virtual_cpus, unit->cpu);
}

bool etm_is_virtual(const struct etm_stats *stats, int32_t cpu)
{
	const struct etm_unit *unit = etm_unit_of(&stats->info, cpu);

	if (cpu >= 0)
		return unit && unit_is_virtual(stats, unit);
	for (size_t i = 0; i < stats->info.count; i++)
		if (!unit_is_virtual(stats, &stats->info.units[i]))
			return false;
	return true;
}

static void give_up(struct etm_stats *stats, const char *why)
{
	if (!stats->trouble)
		stats->trouble = xstrdup(why);
}

/* A buffer keeps its decoder if it can: rebuilding one for another kind of core is slow. */
static struct open_aux *spare_decoder(struct etm_stats *stats, size_t buffer)
{
	struct etm_pass *pass = stats->pass;
	struct open_aux *aux_rec = NULL;

	for (size_t i = 0; i < pass->aux_count; i++) {
		if (pass->aux_records[i]->is_open)
			continue;
		aux_rec = pass->aux_records[i];
		if (aux_rec->buffer == buffer)
			return aux_rec;
	}
	if (aux_rec && pass->aux_count >= MOST_KEPT_DECODERS)
		return aux_rec;
	if (pass->aux_count == MOST_OPEN_AUX_RECORDS) {
		give_up(stats,
			"more than 1,024 trace buffers break off in the middle of an AUX record");
		return NULL;
	}
	aux_rec = xcalloc(1, sizeof(*aux_rec));
	aux_rec->stats = stats;
	aux_rec->decoder = etm_decoder_new(&stats->info, add_packet, aux_rec);
	*APPEND(pass->aux_records, pass->aux_count) = aux_rec;
	return aux_rec;
}

static struct open_aux *open_aux(struct etm_stats *stats, const struct aux_piece *piece)
{
	struct open_aux *aux_rec = spare_decoder(stats, piece->buffer);
	const struct aux_record *aux = piece->aux_rec;
	struct etm_pass *pass = stats->pass;
	struct error error;

	if (!aux_rec)
		return NULL;
	aux_rec->buffer = piece->buffer;
	aux_rec->is_covered = aux;
	aux_rec->is_whole = aux && !(aux->flags & AUX_FLAGS_OF_LOSS) && !piece->unsynced;
	aux_rec->is_shared =
		aux ? !(aux->flags & AUX_FLAG_RAW) : !pass->has_raw || pass->has_frames;
	aux_rec->cpu = piece->cpu >= 0 || !aux ? piece->cpu : aux->cpu;
	aux_rec->after_ns = aux ? aux->after_ns : OPEN_AFTER;
	aux_rec->before_ns = aux ? aux->before_ns : OPEN_BEFORE;
	if (etm_decoder_begin(aux_rec->decoder, aux_rec->is_shared, aux_rec->cpu, &error)) {
		give_up(stats, error.text);
		return NULL;
	}
	aux_rec->is_open = true;
	return aux_rec;
}

static void decode_piece(void *context, const struct aux_piece *piece)
{
	struct etm_stats *stats = context;
	struct etm_pass *pass = stats->pass;
	struct open_aux *aux_rec = NULL;

	if (stats->trouble)
		return;
	for (size_t i = 0; i < pass->aux_count && !aux_rec; i++)
		if (pass->aux_records[i]->is_open && pass->aux_records[i]->buffer == piece->buffer)
			aux_rec = pass->aux_records[i];
	if (aux_rec && piece->first)
		close_aux(aux_rec);
	if (piece->first)
		aux_rec = open_aux(stats, piece);
	if (!aux_rec)
		return;
	etm_decoder_feed(aux_rec->decoder, piece->bytes, piece->size);
	if (piece->last)
		close_aux(aux_rec);
}

/* perf reads one CPU after another, so frames can come before the HW_ID that names their source. */
void etm_stats_trace(void *context, const struct aux_piece *piece)
{
	struct etm_stats *stats = context;
	struct etm_pass *pass = stats->pass;

	if (!stats->per_cpu)
		return;
	stats->bytes += piece->size;
	if (pass->has_frames && stats->info.hw_id_count &&
	    stats->info.hw_id_count < stats->info.count) {
		deferred_add(&pass->deferred, piece);
		deferred_release(&pass->deferred, MOST_DEFERRED_BYTES, decode_piece, stats);
	} else {
		deferred_release(&pass->deferred, 0, decode_piece, stats);
		decode_piece(stats, piece);
	}
}

static void add_info(struct etm_stats *stats, const struct record *record)
{
	size_t head = MIN(record->size, AUXTRACE_INFO_HEAD);
	struct etm_pass *pass = stats->pass;
	struct error error;

	if (etm_info_parse(&stats->info, record->bytes + head, record->size - head, &error)) {
		error_format(&error, 0, "at byte %llu: %s", (unsigned long long)record->offset,
			     error.text);
		give_up(stats, error.text);
		return;
	}
	/* A live workload keeps off the CPUs whose fixed trace ids wrap around to the others'. */
	for (size_t i = 0; stats->knowledge.cpus && i < stats->info.count; i++) {
		struct etm_unit *unit = &stats->info.units[i];

		if (unit->cpu >= FIXED_ID_CPUS && !cpus_has(stats->knowledge.cpus, unit->cpu))
			unit->trace_id = 0;
	}
	stats->per_cpu_count = stats->info.count + 1;
	stats->per_cpu = xcalloc(stats->per_cpu_count, sizeof(*stats->per_cpu));
	for (size_t i = 0; i < stats->per_cpu_count; i++)
		stats->per_cpu[i].cpu = i < stats->info.count ? stats->info.units[i].cpu : -1;
	stats->timing = timing_new();
	pass->ends = xcalloc(stats->per_cpu_count, sizeof(*pass->ends));
	pass->order = order_new(pass->bound_ns, COUNTER_UPDATE_NS);
	pass->sinks = etm_sinks_new();
}

static void add_aux(struct etm_stats *stats, const struct record *record)
{
	stats->promised_bytes += record->aux.size;
	stats->truncated_aux_records += !!(record->aux.flags & PERF_AUX_FLAG_TRUNCATED);
	stats->has_other_clock |= record->event && record->event->attr.use_clockid;
	if (record->aux.flags & AUX_FLAG_RAW)
		stats->pass->has_raw = true;
	else if (record->aux.size)
		stats->pass->has_frames = true;
}

void etm_stats_record(void *context, const struct record *record)
{
	struct etm_stats *stats = context;
	struct error error;

	if (stats->recording->trace_kind != TRACE_ETM || stats->trouble)
		return;
	if (record->type == RECORD_AUXTRACE_INFO && !stats->per_cpu)
		add_info(stats, record);
	if (!stats->per_cpu)
		return;
	if (record->type == PERF_RECORD_AUX)
		add_aux(stats, record);
	if (record->type == RECORD_AUX_OUTPUT_HW_ID && record->size >= 2 * sizeof(uint64_t) &&
	    etm_info_add_hw_id(&stats->info, record->sample.cpu,
			       load_u64(record->bytes + RECORD_HEADER_SIZE), &error))
		give_up(stats, error.text);
	etm_sinks_record(stats->pass->sinks, record);
	if (etm_sinks_full(stats->pass->sinks)) {
		judge_waiting(stats);
		etm_sinks_forget(stats->pass->sinks);
	}
}

void etm_stats_finish(struct etm_stats *stats, const struct aux_coverage *coverage)
{
	stats->coverage = *coverage;
	if (!stats->per_cpu)
		return;
	deferred_release(&stats->pass->deferred, 0, decode_piece, stats);
	judge_waiting(stats);
	for (size_t i = 0; i < stats->per_cpu_count; i++)
		etm_gaps_finish(&stats->per_cpu[i].gaps);
	stats->order = order_finish(stats->pass->order);
}
