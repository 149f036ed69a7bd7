// SPDX-License-Identifier: GPL-2.0
#include "check/spe/stats.h"

#include <stdlib.h>

#include "perfdata/producer.h"

/* How far beyond what its AUX record allows the schedule is searched for an error. */
#define SEARCH_MARGIN_NS (200 * NS_PER_US)
#define MAX_SEARCH_NS (3600 * NS_PER_S)
#define KTHREADD_PID 2

struct spe_buffer {
	struct spe_decoder decoder;
	struct spe_sequence sequence;
	struct spe_source source;
};

struct spe_pass {
	struct spe_buffer *buffers;
	size_t buffer_count;
	struct schedule *schedule;
	const struct aux_piece *piece;
	/* An AUX record's pieces nearly always come together, so one list serves every buffer. */
	struct user_record *user_records;
	size_t user_count, user_buffer;
	bool wants_user_records;
	struct cpus snapshot_cpus;
};

struct spe_config spe_config(const struct recording *recording)
{
	struct spe_config config = { .all = UINT64_MAX, .least_period = UINT64_MAX };

	for (size_t i = 0; i < recording->event_count; i++) {
		const struct perf_event_attr *attr = &recording->events[i]->attr;

		if (is_spe_event(recording, recording->events[i])) {
			config.all &= attr->config;
			config.any |= attr->config;
			config.least_period =
				MIN(config.least_period, attr->freq ? 0 : attr->sample_period);
		}
	}
	config.all &= config.any;
	if (config.least_period > UINT32_MAX)
		config.least_period = 0;
	return config;
}

struct spe_stats *spe_stats_new(const struct recording *recording,
				const struct spe_knowledge *knowledge)
{
	struct spe_stats *stats = xcalloc(1, sizeof(*stats));

	if (knowledge)
		stats->knowledge = *knowledge;
	if (stats->knowledge.phases)
		stats->markers = spe_markers_new(recording, stats->knowledge.phases);
	stats->recording = recording;
	stats->order.conv = &recording->conv;
	stats->by_aux = timing_new();
	stats->by_slices.timing = timing_new();
	stats->pass = xcalloc(1, sizeof(*stats->pass));
	stats->pass->schedule = schedule_new();
	return stats;
}

void spe_stats_listen(struct spe_stats *stats, const struct spe_listener *listener)
{
	stats->listener = listener;
	stats->by_slices.limit = listener->limit;
	stats->by_slices.context = listener->context;
}

void spe_stats_free(void *context)
{
	struct spe_stats *stats = context;

	for (size_t i = 0; i < stats->pass->buffer_count; i++)
		spe_decoder_free(&stats->pass->buffers[i].decoder);
	free(stats->pass->buffers);
	free(stats->pass->user_records);
	schedule_free(stats->pass->schedule);
	free(stats->pass);
	if (stats->markers)
		spe_markers_free(stats->markers);
	timing_free(stats->by_aux);
	timing_free(stats->by_slices.timing);
	free(stats);
}

static void note_snapshot_aux(struct spe_stats *stats, const struct record *record)
{
	struct cpus *begun = &stats->pass->snapshot_cpus;

	stats->snapshot_aux_records++;
	/* Its offset is its end, so this one begins the buffer. */
	if (record->aux.size && record->aux.offset == record->aux.size) {
		stats->snapshot_wraps += cpus_has(begun, record->sample.cpu);
		cpus_add(begun, record->sample.cpu);
	}
}

void spe_stats_record(void *context, const struct record *record)
{
	struct spe_stats *stats = context;

	if (stats->knowledge.record)
		stats->knowledge.record(stats->knowledge.context, record);
	if (record->type == PERF_RECORD_COMM && record->task.pid == KTHREADD_PID)
		stats->sees_kernel_threads |= !strcmp(record->task.comm, "kthreadd");
	if (stats->recording->trace_kind != TRACE_SPE)
		return;
	schedule_record(stats->pass->schedule, record);
	stats->auxtraces += record->type == RECORD_AUXTRACE;
	if (record->type != PERF_RECORD_AUX)
		return;
	stats->aux_records++;
	stats->truncated += !!(record->aux.flags & PERF_AUX_FLAG_TRUNCATED);
	stats->partial += !!(record->aux.flags & PERF_AUX_FLAG_PARTIAL);
	stats->collisions += !!(record->aux.flags & PERF_AUX_FLAG_COLLISION);
	if (record->aux.flags & PERF_AUX_FLAG_OVERWRITE)
		note_snapshot_aux(stats, record);
	stats->has_other_clock |= record->event && record->event->attr.use_clockid;
}

static int32_t cpu_of(const struct aux_piece *piece)
{
	return piece->cpu < 0 && piece->aux_rec ? piece->aux_rec->cpu : piece->cpu;
}

/* Only EL0 is judged: the kernel is sampled in mid-switch too, under either task's id. */
static void stats_tasks(struct spe_stats *stats, const struct spe_record *records, size_t count)
{
	struct spe_pass *pass = stats->pass;
	bool keep = pass->wants_user_records && pass->user_count + count <= MAX_USER_RECORDS;
	struct user_record *next = keep ? pass->user_records + pass->user_count : NULL;
	uint32_t index = (uint32_t)pass->buffers[pass->piece->buffer].sequence.timestamps.count;
	uint64_t user = 0, with_context = 0;

	for (const struct spe_record *record = records; record < records + count; record++) {
		bool is_user = !record->el;

		user += is_user;
		with_context += is_user & !!(record->has & SPE_HAS_CONTEXT);
		if (keep) {
			*next = (struct user_record){ record->ticks, (int32_t)record->context,
						      index, record->latency_cycles };
			index += record->ticks != 0;
			next += is_user & (record->ticks != 0);
		}
	}
	if (keep)
		pass->user_count = (size_t)(next - pass->user_records);
	else if (pass->wants_user_records)
		stats->past_user_records += user;
	stats->kernel_records += count - user;
	stats->with_context += with_context;
	stats->without_context += user - with_context;
}

/* A per-thread buffer needs no schedule, and no timestamps. */
static void stats_thread(struct attribution *attribution, const struct aux_piece *piece,
			 const struct spe_record *records, size_t count)
{
	for (const struct spe_record *record = records; record < records + count; record++) {
		int32_t tid = (int32_t)record->context;

		if (record->el || !tid)
			continue;
		if (tid == piece->tid || tid == piece->aux_rec->tid) {
			attribution->right++;
		} else {
			attribution_add_wrong(attribution, cpu_of(piece), tid, piece->tid, 0);
			attribution->foreign++;
		}
	}
}

/*
 * How much of the piece can be believed. Where data was lost, the last record may be made up of
 * whatever the buffer held before.
 */
static size_t sound_bytes(const struct aux_piece *piece)
{
	if (piece->aux_rec && piece->aux_rec->flags & PERF_AUX_FLAG_PARTIAL &&
	    piece->left < SPE_MAX_RECORD)
		return piece->size - MIN(piece->size, SPE_MAX_RECORD - piece->left);
	return piece->size;
}

static void give_to_case(const struct spe_stats *stats, const struct spe_record *records,
			 size_t count, bool in_doubt)
{
	const struct recording *recording = stats->recording;
	const struct aux_piece *piece = stats->pass->piece;
	const struct spe_knowledge *knowledge = &stats->knowledge;

	for (size_t i = 0; (stats->markers || knowledge->sample) && i < count; i++) {
		struct spe_sample sample = { &records[i], cpu_of(piece), 0, piece->aux_rec,
					     in_doubt };

		if (recording->time_conv_bytes && records[i].has & SPE_HAS_TIMESTAMP)
			sample.time_ns = ticks_to_ns(&recording->conv, records[i].ticks);
		if (stats->markers)
			spe_markers_add(stats->markers, &sample);
		if (knowledge->sample)
			knowledge->sample(knowledge->context, &sample);
	}
}

static void take_doubtful(void *context, const struct spe_record *records, size_t count)
{
	give_to_case(context, records, count, true);
}

static void stats_records(void *context, const struct spe_record *records, size_t count)
{
	struct spe_stats *stats = context;
	const struct aux_piece *piece = stats->pass->piece;
	struct spe_buffer *buffer = &stats->pass->buffers[piece->buffer];

	if (stats->listener)
		stats->listener->records(stats->listener->context, cpu_of(piece), piece, records,
					 count);
	give_to_case(stats, records, count, false);
	stats_tasks(stats, records, count);
	spe_order_add(&stats->order, &buffer->sequence, &buffer->source, records, count);
	if (!piece->aux_rec)
		stats->uncovered_records += count;
	else if (piece->cpu < 0 && piece->tid > 0)
		stats_thread(&stats->by_slices.attribution, piece, records, count);
}

static bool has_bracket(const struct spe_stats *stats, const struct aux_record *aux_rec)
{
	const struct recording *recording = stats->recording;

	return aux_rec && aux_rec->before_ns != OPEN_BEFORE && recording->time_conv_bytes &&
	       recording->conv.has_zero && !stats->has_other_clock;
}

static struct observation observed(const struct spe_stats *stats, const struct aux_piece *piece,
				   uint64_t ticks)
{
	/* The driver's barriers keep the whole of each operation inside the AUX record. */
	return (struct observation){ .cpu = cpu_of(piece),
				     .ticks = ticks,
				     .time_ns = ticks_to_ns(&stats->recording->conv, ticks),
				     .after_ns = piece->aux_rec->after_ns,
				     .before_ns = piece->aux_rec->before_ns,
				     .allowance_ns = COUNTER_STEP_NS };
}

static int64_t searchable(uint64_t difference_ns)
{
	return MIN(MAX((int64_t)difference_ns, -MAX_SEARCH_NS), MAX_SEARCH_NS);
}

static void bracket_aux(struct spe_stats *stats, const struct aux_piece *piece,
			const struct spe_timestamps *timestamps)
{
	struct spe_pass *pass = stats->pass;
	struct observation least = observed(stats, piece, timestamps->least);
	struct observation greatest = observed(stats, piece, timestamps->greatest);
	struct observation zero = observed(stats, piece, 0);
	int64_t at_start_ns = searchable(least.time_ns - least.after_ns);
	int64_t at_end_ns = searchable(greatest.time_ns - greatest.before_ns);
	struct slice_search aux_rec = {
		.cpu = piece->cpu,
		.slices = schedule_slices(pass->schedule, piece->cpu),
		.conv = &stats->recording->conv,
		.low_ns = MIN(at_start_ns, at_end_ns) - SEARCH_MARGIN_NS,
		.high_ns = MAX(at_start_ns, at_end_ns) + SEARCH_MARGIN_NS,
	};

	stats->bracketed += timestamps->zeros + timestamps->count;
	timing_add_run(stats->by_aux, &zero, &zero, timestamps->zeros);
	timing_add_run(stats->by_slices.timing, &zero, &zero, timestamps->zeros);
	if (!timestamps->count)
		return;
	/* An AUX record may be long, so its two ends are added apart, and the rest in order. */
	timing_begin_run(stats->by_aux, &least);
	timing_begin_run(stats->by_slices.timing, &least);
	if (pass->user_buffer == piece->buffer && aux_rec.slices.count &&
	    !timestamps->is_disordered)
		slice_check_records(&stats->by_slices, &aux_rec, pass->user_records,
				    pass->user_count);
	timing_end_run(stats->by_aux, &greatest, timestamps->count);
	timing_end_run(stats->by_slices.timing, &greatest, timestamps->count);
}

static void begin_run(struct spe_stats *stats, struct spe_buffer *buffer,
		      const struct aux_piece *piece)
{
	struct spe_pass *pass = stats->pass;

	spe_decoder_restart(&buffer->decoder, piece->unsynced);
	buffer->sequence.timestamps = (struct spe_timestamps){ .least = UINT64_MAX };
	buffer->source = (struct spe_source){ cpu_of(piece), OPEN_AFTER, OPEN_BEFORE };
	if (has_bracket(stats, piece->aux_rec)) {
		buffer->source.after_ns = piece->aux_rec->after_ns;
		buffer->source.before_ns = piece->aux_rec->before_ns;
	}
	/* Snapshots that no AUX record places may repeat each other. */
	if (!piece->aux_rec && (piece->unsynced || !piece->position))
		spe_order_break(&stats->order, &buffer->sequence);
	pass->user_buffer = piece->buffer;
	pass->user_count = 0;
	pass->wants_user_records = has_bracket(stats, piece->aux_rec) &&
				   schedule_slices(pass->schedule, piece->cpu).count;
	if (pass->wants_user_records && !pass->user_records)
		pass->user_records =
			xreallocarray(NULL, MAX_USER_RECORDS, sizeof(*pass->user_records));
}

static void end_run(struct spe_stats *stats, struct spe_buffer *buffer,
		    const struct aux_piece *piece)
{
	const struct spe_timestamps *timestamps = &buffer->sequence.timestamps;

	spe_decoder_restart(&buffer->decoder, false);
	stats->with_timestamp += timestamps->count + timestamps->zeros;
	stats->zeros += timestamps->zeros;
	if (has_bracket(stats, piece->aux_rec))
		bracket_aux(stats, piece, timestamps);
	if (piece->aux_rec)
		schedule_forget(stats->pass->schedule, piece->cpu,
				piece->aux_rec->before_ns -
					MIN(piece->aux_rec->before_ns, (uint64_t)NS_PER_MS));
}

void spe_stats_trace(void *context, const struct aux_piece *piece)
{
	struct spe_stats *stats = context;
	struct spe_pass *pass = stats->pass;
	size_t trusted = sound_bytes(piece);
	struct spe_buffer *buffer;
	uint64_t bad_bytes;

	if (stats->recording->trace_kind != TRACE_SPE)
		return;
	if (!pass->buffer_count)
		stats->order.interval = spe_config(stats->recording).least_period;
	while (pass->buffer_count <= piece->buffer)
		(void)APPEND(pass->buffers, pass->buffer_count);
	buffer = &pass->buffers[piece->buffer];
	pass->piece = piece;
	if (piece->first)
		begin_run(stats, buffer, piece);
	if (pass->user_buffer != piece->buffer)
		pass->wants_user_records = false;

	bad_bytes = buffer->decoder.totals.bad_bytes;
	spe_decode(&buffer->decoder, piece->bytes, trusted, stats_records, stats);
	if (piece->aux_rec && buffer->decoder.totals.bad_bytes > bad_bytes) {
		stats->bad_bytes += buffer->decoder.totals.bad_bytes - bad_bytes;
		cpus_add(&stats->bad_cpus, cpu_of(piece));
	}
	if (trusted < piece->size)
		spe_decode(&buffer->decoder, piece->bytes + trusted, piece->size - trusted,
			   take_doubtful, stats);
	stats->bytes += piece->size;
	if (piece->last)
		end_run(stats, buffer, piece);
}

void spe_stats_finish(struct spe_stats *stats, const struct aux_coverage *coverage)
{
	stats->coverage = *coverage;
	if (stats->markers)
		spe_markers_finish(stats->markers);
	for (size_t i = 0; i < stats->pass->buffer_count; i++) {
		spe_totals_add(&stats->totals, &stats->pass->buffers[i].decoder.totals);
		spe_order_break(&stats->order, &stats->pass->buffers[i].sequence);
	}
}
