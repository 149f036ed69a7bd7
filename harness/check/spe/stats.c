#include "check/spe/stats.h"

#include <stdlib.h>

#define MAX_USER_RECORDS 262144
/* How far beyond what its AUX window allows the schedule is searched for an error. */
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
	/* A window's pieces nearly always come together, so one list serves every buffer. */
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
		const char *pmu = recording_pmu_name(recording, attr->type);

		if (attr->type == recording->trace_pmu_type ||
		    (pmu && starts_with(pmu, "arm_spe"))) {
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

struct spe_survey *spe_survey_new(const struct recording *recording,
				  const struct spe_knowledge *knowledge)
{
	struct spe_survey *survey = xcalloc(1, sizeof(*survey));

	if (knowledge)
		survey->knowledge = *knowledge;
	if (survey->knowledge.phases)
		survey->markers = spe_markers_new(recording, survey->knowledge.phases);
	survey->recording = recording;
	survey->order.conv = &recording->conv;
	survey->by_windows = timing_new();
	survey->by_turns.timing = timing_new();
	survey->pass = xcalloc(1, sizeof(*survey->pass));
	survey->pass->schedule = schedule_new();
	return survey;
}

void spe_survey_free(void *context)
{
	struct spe_survey *survey = context;

	for (size_t i = 0; i < survey->pass->buffer_count; i++)
		spe_decoder_free(&survey->pass->buffers[i].decoder);
	free(survey->pass->buffers);
	free(survey->pass->user_records);
	schedule_free(survey->pass->schedule);
	free(survey->pass);
	if (survey->markers)
		spe_markers_free(survey->markers);
	timing_free(survey->by_windows);
	timing_free(survey->by_turns.timing);
	free(survey);
}

static void note_snapshot_window(struct spe_survey *survey, const struct record *record)
{
	struct cpus *begun = &survey->pass->snapshot_cpus;

	survey->snapshot_windows++;
	/* Its offset is its end, so this one begins the buffer. */
	if (record->aux.size && record->aux.offset == record->aux.size) {
		survey->snapshot_wraps += cpus_has(begun, record->sample.cpu);
		cpus_add(begun, record->sample.cpu);
	}
}

void spe_survey_record(void *context, const struct record *record)
{
	struct spe_survey *survey = context;

	if (survey->knowledge.record)
		survey->knowledge.record(survey->knowledge.context, record);
	if (record->type == PERF_RECORD_COMM && record->task.pid == KTHREADD_PID)
		survey->sees_kernel_threads |= !strcmp(record->task.comm, "kthreadd");
	if (survey->recording->trace_kind != TRACE_SPE)
		return;
	schedule_record(survey->pass->schedule, record);
	survey->auxtraces += record->type == RECORD_AUXTRACE;
	if (record->type != PERF_RECORD_AUX)
		return;
	survey->windows++;
	survey->truncated += !!(record->aux.flags & PERF_AUX_FLAG_TRUNCATED);
	survey->partial += !!(record->aux.flags & PERF_AUX_FLAG_PARTIAL);
	survey->collisions += !!(record->aux.flags & PERF_AUX_FLAG_COLLISION);
	if (record->aux.flags & PERF_AUX_FLAG_OVERWRITE)
		note_snapshot_window(survey, record);
	survey->has_other_clock |= record->event && record->event->attr.use_clockid;
}

static int32_t cpu_of(const struct aux_piece *piece)
{
	return piece->cpu < 0 && piece->window ? piece->window->cpu : piece->cpu;
}

/* Only EL0 is judged: the kernel is sampled in mid-switch too, under either task's id. */
static void survey_tasks(struct spe_survey *survey, const struct spe_record *records, size_t count)
{
	struct spe_pass *pass = survey->pass;
	bool keep = pass->wants_user_records && pass->user_count + count <= MAX_USER_RECORDS;
	struct user_record *next = keep ? pass->user_records + pass->user_count : NULL;
	uint32_t index = (uint32_t)pass->buffers[pass->piece->buffer].sequence.stamps.count;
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
	survey->kernel_records += count - user;
	survey->with_context += with_context;
	survey->without_context += user - with_context;
}

/* A per-thread buffer needs no schedule, and no timestamps. */
static void survey_thread(struct attribution *attribution, const struct aux_piece *piece,
			  const struct spe_record *records, size_t count)
{
	for (const struct spe_record *record = records; record < records + count; record++) {
		int32_t tid = (int32_t)record->context;

		if (record->el || !tid)
			continue;
		if (tid == piece->tid || tid == piece->window->tid) {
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
	if (piece->window && piece->window->flags & PERF_AUX_FLAG_PARTIAL &&
	    piece->left < SPE_MAX_RECORD)
		return piece->size - MIN(piece->size, SPE_MAX_RECORD - piece->left);
	return piece->size;
}

static void give_to_case(const struct spe_survey *survey, const struct spe_record *records,
			 size_t count, bool in_doubt)
{
	const struct recording *recording = survey->recording;
	const struct aux_piece *piece = survey->pass->piece;
	const struct spe_knowledge *knowledge = &survey->knowledge;

	for (size_t i = 0; (survey->markers || knowledge->sample) && i < count; i++) {
		struct spe_sample sample = { &records[i], cpu_of(piece), 0, piece->window,
					     in_doubt };

		if (recording->time_conv_bytes && records[i].has & SPE_HAS_TIMESTAMP)
			sample.time_ns = ticks_to_ns(&recording->conv, records[i].ticks);
		if (survey->markers)
			spe_markers_add(survey->markers, &sample);
		if (knowledge->sample)
			knowledge->sample(knowledge->context, &sample);
	}
}

static void take_doubtful(void *context, const struct spe_record *records, size_t count)
{
	give_to_case(context, records, count, true);
}

static void survey_records(void *context, const struct spe_record *records, size_t count)
{
	struct spe_survey *survey = context;
	const struct aux_piece *piece = survey->pass->piece;
	struct spe_buffer *buffer = &survey->pass->buffers[piece->buffer];

	give_to_case(survey, records, count, false);
	survey_tasks(survey, records, count);
	spe_order_add(&survey->order, &buffer->sequence, &buffer->source, records, count);
	if (!piece->window)
		survey->uncovered_records += count;
	else if (piece->cpu < 0 && piece->tid > 0)
		survey_thread(&survey->by_turns.attribution, piece, records, count);
}

static bool has_bracket(const struct spe_survey *survey, const struct aux_window *window)
{
	const struct recording *recording = survey->recording;

	return window && window->before_ns != OPEN_BEFORE && recording->time_conv_bytes &&
	       recording->conv.has_zero && !survey->has_other_clock;
}

static struct observation observed(const struct spe_survey *survey, const struct aux_piece *piece,
				   uint64_t ticks)
{
	/* The driver's barriers keep the whole of each operation inside the window. */
	return (struct observation){ .cpu = cpu_of(piece),
				     .ticks = ticks,
				     .time_ns = ticks_to_ns(&survey->recording->conv, ticks),
				     .after_ns = piece->window->after_ns,
				     .before_ns = piece->window->before_ns,
				     .allowance_ns = COUNTER_STEP_NS };
}

static int64_t searchable(uint64_t difference_ns)
{
	return MIN(MAX((int64_t)difference_ns, -MAX_SEARCH_NS), MAX_SEARCH_NS);
}

static void bracket_window(struct spe_survey *survey, const struct aux_piece *piece,
			   const struct spe_stamps *stamps)
{
	struct spe_pass *pass = survey->pass;
	struct observation least = observed(survey, piece, stamps->least);
	struct observation greatest = observed(survey, piece, stamps->greatest);
	struct observation zero = observed(survey, piece, 0);
	int64_t at_start_ns = searchable(least.time_ns - least.after_ns);
	int64_t at_end_ns = searchable(greatest.time_ns - greatest.before_ns);
	struct turn_window window = {
		.cpu = piece->cpu,
		.turns = schedule_turns(pass->schedule, piece->cpu),
		.conv = &survey->recording->conv,
		.low_ns = MIN(at_start_ns, at_end_ns) - SEARCH_MARGIN_NS,
		.high_ns = MAX(at_start_ns, at_end_ns) + SEARCH_MARGIN_NS,
	};

	survey->bracketed += stamps->zeros + stamps->count;
	timing_add_run(survey->by_windows, &zero, &zero, stamps->zeros);
	timing_add_run(survey->by_turns.timing, &zero, &zero, stamps->zeros);
	if (!stamps->count)
		return;
	/* A window may be long, so its two ends go in apart, with what lies between in order. */
	timing_begin_run(survey->by_windows, &least);
	timing_begin_run(survey->by_turns.timing, &least);
	if (pass->user_buffer == piece->buffer && window.turns.count && !stamps->is_disordered)
		turn_check_window(&survey->by_turns, &window, pass->user_records, pass->user_count);
	timing_end_run(survey->by_windows, &greatest, stamps->count);
	timing_end_run(survey->by_turns.timing, &greatest, stamps->count);
}

static void begin_stretch(struct spe_survey *survey, struct spe_buffer *buffer,
			  const struct aux_piece *piece)
{
	struct spe_pass *pass = survey->pass;

	spe_decoder_restart(&buffer->decoder, piece->headless);
	buffer->sequence.stamps = (struct spe_stamps){ .least = UINT64_MAX };
	buffer->source = (struct spe_source){ cpu_of(piece), OPEN_AFTER, OPEN_BEFORE };
	if (has_bracket(survey, piece->window)) {
		buffer->source.after_ns = piece->window->after_ns;
		buffer->source.before_ns = piece->window->before_ns;
	}
	/* Snapshots that no AUX record places may repeat each other. */
	if (!piece->window && (piece->headless || !piece->position))
		spe_order_break(&survey->order, &buffer->sequence);
	pass->user_buffer = piece->buffer;
	pass->user_count = 0;
	pass->wants_user_records = has_bracket(survey, piece->window) &&
				   schedule_turns(pass->schedule, piece->cpu).count;
	if (pass->wants_user_records && !pass->user_records)
		pass->user_records =
			xreallocarray(NULL, MAX_USER_RECORDS, sizeof(*pass->user_records));
}

static void end_stretch(struct spe_survey *survey, struct spe_buffer *buffer,
			const struct aux_piece *piece)
{
	const struct spe_stamps *stamps = &buffer->sequence.stamps;

	spe_decoder_restart(&buffer->decoder, false);
	survey->stamped += stamps->count + stamps->zeros;
	survey->zeros += stamps->zeros;
	if (has_bracket(survey, piece->window))
		bracket_window(survey, piece, stamps);
	if (piece->window)
		schedule_forget(survey->pass->schedule, piece->cpu,
				piece->window->before_ns -
					MIN(piece->window->before_ns, (uint64_t)NS_PER_MS));
}

void spe_survey_trace(void *context, const struct aux_piece *piece)
{
	struct spe_survey *survey = context;
	struct spe_pass *pass = survey->pass;
	size_t trusted = sound_bytes(piece);
	struct spe_buffer *buffer;
	uint64_t bad_bytes;

	if (survey->recording->trace_kind != TRACE_SPE)
		return;
	if (!pass->buffer_count)
		survey->order.interval = spe_config(survey->recording).least_period;
	while (pass->buffer_count <= piece->buffer)
		(void)APPEND(pass->buffers, pass->buffer_count);
	buffer = &pass->buffers[piece->buffer];
	pass->piece = piece;
	if (piece->first)
		begin_stretch(survey, buffer, piece);
	if (pass->user_buffer != piece->buffer)
		pass->wants_user_records = false;

	bad_bytes = buffer->decoder.totals.bad_bytes;
	spe_decode(&buffer->decoder, piece->bytes, trusted, survey_records, survey);
	if (piece->window && buffer->decoder.totals.bad_bytes > bad_bytes) {
		survey->bad_bytes += buffer->decoder.totals.bad_bytes - bad_bytes;
		cpus_add(&survey->bad_cpus, cpu_of(piece));
	}
	if (trusted < piece->size)
		spe_decode(&buffer->decoder, piece->bytes + trusted, piece->size - trusted,
			   take_doubtful, survey);
	survey->bytes += piece->size;
	if (piece->last)
		end_stretch(survey, buffer, piece);
}

void spe_survey_finish(struct spe_survey *survey, const struct aux_coverage *coverage)
{
	survey->coverage = *coverage;
	if (survey->markers)
		spe_markers_finish(survey->markers);
	for (size_t i = 0; i < survey->pass->buffer_count; i++) {
		spe_totals_add(&survey->totals, &survey->pass->buffers[i].decoder.totals);
		spe_order_break(&survey->order, &survey->pass->buffers[i].sequence);
	}
}
