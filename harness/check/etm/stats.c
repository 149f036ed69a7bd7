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
/* Only a window that two AUXTRACE records share stays open, so real files need one a buffer. */
#define MOST_OPEN_WINDOWS 1024
#define MOST_KEPT_DECODERS 64
#define MOST_BACKLOG_BYTES (16 << 20)

/* One CPU's stamps, none of them zero, that share a bracket. */
struct run {
	int32_t cpu;
	uint64_t after_ns, before_ns;
	uint64_t drain_ns; /* in a shared sink */
	int64_t least, greatest;
	uint64_t count;
};

/* One CPU's part of an open window. */
struct strand {
	struct etm_tally *tally;
	struct run run;
	bool has_stamp, has_zero, has_sync;
	int64_t last;
	uint64_t last_ticks; /* the same, as stamped */
	uint64_t repeats;    /* 0 before the first stamp that is not zero */
};

struct open_window {
	struct etm_survey *survey;
	struct etm_decoder *decoder;
	bool is_open, is_covered, is_shared;
	size_t buffer;
	int32_t cpu;
	uint64_t after_ns, before_ns;
	struct strand strands[ETM_TRACE_IDS]; /* by trace id; raw trace has only the first */
};

/* Without times, only a buffer's own order says which of two windows came first. */
struct untimed_end {
	bool is_known;
	size_t buffer;
	int64_t last;
};

struct etm_pass {
	int64_t bound_ns;
	struct order *order;
	struct etm_sinks *sinks;
	struct backlog backlog;
	struct open_window **windows;
	size_t window_count;
	struct untimed_end *ends; /* as the tallies */
	struct run *waiting;	  /* for the records of other CPUs */
	size_t waiting_count;
	bool has_raw, has_frames;
	uint64_t origin_ticks; /* stamps are kept relative to the first, so that they may wrap */
};

/* A stamp each cycle at 4 GHz, through one such update, or one tick of a 32,768 Hz clock. */
#define VIRTUAL_REPEATS 4096
#define ANY_REPEATS 131072
#define MOST_WAITING_RUNS 65536

/*
 * A live workload's exec and exit can outweigh its stubs, and nothing brackets their inside. So
 * only the two ends of such a run are judged, and it has no part in what counts as a lasting error.
 */
static uint64_t judged_count(struct etm_survey *survey, const struct run *run)
{
	const struct etm_knowledge *knowledge = &survey->knowledge;

	if (!knowledge->began_ns ||
	    (run->after_ns >= knowledge->began_ns && run->before_ns <= knowledge->ended_ns) ||
	    (run->after_ns < knowledge->began_ns && run->before_ns > knowledge->ended_ns))
		return run->count;
	survey->outer_stamps += run->count;
	return MIN(run->count, 2);
}

static void judge_run(struct etm_survey *survey, const struct run *run)
{
	uint64_t count;
	const struct time_conv *conv = &survey->recording->conv;
	struct observation least = { .cpu = run->cpu,
				     .after_ns = run->after_ns,
				     .before_ns = run->before_ns,
				     .allowance_ns = COUNTER_UPDATE_NS },
			   greatest = least;

	/* A live workload only starts on a CPU that was not chosen. */
	if (survey->knowledge.cpus && !cpus_has(survey->knowledge.cpus, run->cpu))
		return;
	count = judged_count(survey, run);
	if (conv->has_zero && !survey->has_other_clock && etm_is_virtual(survey, run->cpu)) {
		least.ticks = survey->pass->origin_ticks + (uint64_t)run->least;
		least.time_ns = ticks_to_ns(conv, least.ticks);
		greatest.ticks = survey->pass->origin_ticks + (uint64_t)run->greatest;
		greatest.time_ns = ticks_to_ns(conv, greatest.ticks);
		timing_add_run(survey->timing, &least, &greatest, count);
		order_expect_rate(survey->pass->order, ns_per_tick(conv));
	}
	if (run->after_ns != OPEN_AFTER && run->before_ns != OPEN_BEFORE)
		order_add(survey->pass->order,
			  &(struct span){ run->cpu, run->after_ns, run->before_ns, run->least,
					  run->greatest, count });
}

static int by_end(const void *left, const void *right)
{
	const struct run *one = left, *other = right;

	return COMPARE(one->before_ns, other->before_ns);
}

/* Judges the runs from shared sinks by what is known of their CPUs by now. */
static void judge_waiting(struct etm_survey *survey)
{
	struct etm_pass *pass = survey->pass;

	if (pass->waiting_count)
		qsort(pass->waiting, pass->waiting_count, sizeof(*pass->waiting), by_end);
	for (size_t i = 0; i < pass->waiting_count; i++) {
		struct run *run = &pass->waiting[i];
		uint64_t began_ns = etm_sinks_began_ns(pass->sinks, run->cpu, run->drain_ns);

		run->after_ns = MAX(run->after_ns, began_ns);
		judge_run(survey, run);
	}
	free(pass->waiting);
	pass->waiting = NULL;
	pass->waiting_count = 0;
}

static void end_run(struct open_window *window, struct strand *strand, uint64_t before_ns)
{
	struct etm_pass *pass = window->survey->pass;
	struct run run = strand->run;

	strand->run.count = 0;
	run.before_ns = MIN(before_ns, window->before_ns);
	if (!run.count || !window->is_covered || run.before_ns == OPEN_BEFORE)
		return;
	if (!window->is_shared || window->before_ns == OPEN_BEFORE) {
		judge_run(window->survey, &run);
		return;
	}
	*APPEND(pass->waiting, pass->waiting_count) = run;
	if (pass->waiting_count == MOST_WAITING_RUNS)
		judge_waiting(window->survey);
}

static void check_step(struct etm_tally *tally, int64_t from, int64_t to)
{
	if (to >= from)
		return;
	tally->backwards++;
	tally->worst_backwards_ticks =
		MAX(tally->worst_backwards_ticks, (uint64_t)from - (uint64_t)to);
}

static void follow_stamp(struct open_window *window, struct strand *strand, int64_t stamp)
{
	struct etm_survey *survey = window->survey;
	struct etm_tally *tally = strand->tally;
	struct untimed_end *end = &survey->pass->ends[tally - survey->tallies];

	if (strand->repeats)
		check_step(tally, strand->last, stamp);
	else if (end->is_known && end->buffer == window->buffer && window->before_ns == OPEN_BEFORE)
		check_step(tally, end->last, stamp);
	strand->repeats = stamp == strand->last ? strand->repeats + 1 : 1;
	strand->last = stamp;
	tally->followed++;
	*end = (struct untimed_end){ true, window->buffer, stamp };
	if (strand->repeats > VIRTUAL_REPEATS)
		tally->stuck += strand->repeats > ANY_REPEATS || etm_is_virtual(survey, tally->cpu);
}

static void add_stamp(struct open_window *window, struct strand *strand,
		      const struct etm_packet *packet)
{
	unsigned int unused_bits = etm_timestamp_bits(packet->unit) == 48 ? 16 : 0;
	struct etm_pass *pass = window->survey->pass;
	struct etm_tally *tally = strand->tally;
	struct run *run = &strand->run;
	int64_t stamp;

	tally->stamps++;
	tally->windows += !strand->has_stamp;
	strand->has_stamp = true;
	strand->last_ticks = packet->value;
	if (!packet->value) {
		tally->zeros++;
		tally->zero_windows += !strand->has_zero;
		strand->has_zero = true;
		return;
	}
	pass->origin_ticks = pass->origin_ticks ?: packet->value;
	tally->first_ticks = tally->first_ticks ?: packet->value;
	tally->varies |= packet->value != tally->first_ticks;
	/* With no AUX record to say where the seams are, bytes of two ages may lie side by side. */
	if (!window->is_covered)
		return;
	stamp = (int64_t)((packet->value - pass->origin_ticks) << unused_bits) >> unused_bits;
	follow_stamp(window, strand, stamp);
	run->least = run->count ? MIN(run->least, stamp) : stamp;
	run->greatest = run->count ? MAX(run->greatest, stamp) : stamp;
	run->count++;
}

/* The stamps before an address are older than the end of its bracket; those after, younger than its
 * start. */
static void add_address(struct open_window *window, struct strand *strand, uint64_t address)
{
	const struct etm_knowledge *knowledge = &window->survey->knowledge;
	uint64_t after_ns, before_ns;

	if (!knowledge->bracket(knowledge->context, strand->tally->cpu, address, &after_ns,
				&before_ns))
		return;
	end_run(window, strand, before_ns);
	strand->run.after_ns = MAX(strand->run.after_ns, after_ns);
}

static void begin_strand(struct open_window *window, struct strand *strand,
			 const struct etm_unit *unit)
{
	struct etm_survey *survey = window->survey;
	bool is_placed = window->is_shared || window->cpu >= 0;
	struct etm_tally *tally = &survey->tallies[is_placed ? (size_t)(unit - survey->info.units)
							     : survey->info.count];

	strand->tally = tally;
	strand->run = (struct run){ .cpu = tally->cpu,
				    .after_ns = window->is_shared ? OPEN_AFTER : window->after_ns,
				    .drain_ns = window->before_ns };
	if (window->is_shared)
		etm_sinks_join(survey->pass->sinks, window->cpu, unit->cpu);
	if (window->after_ns != OPEN_AFTER && window->before_ns != OPEN_BEFORE) {
		tally->first_ns = MIN(tally->first_ns ?: window->after_ns, window->after_ns);
		tally->last_ns = MAX(tally->last_ns, window->before_ns);
	}
}

static void add_packet(void *context, const struct etm_packet *packet)
{
	struct open_window *window = context;
	size_t id = window->is_shared ? packet->unit->trace_id % ETM_TRACE_IDS : 0;
	struct strand *strand = &window->strands[id];

	if (!strand->tally)
		begin_strand(window, strand, packet->unit);
	strand->tally->packets++;
	strand->tally->branches += packet->kind == ETM_BRANCHES || packet->kind == ETM_ADDRESS;
	strand->tally->overflows += packet->kind == ETM_OVERFLOW;
	strand->tally->bad_packets += packet->kind == ETM_BAD;
	etm_gaps_add(&strand->tally->gaps, packet->kind, strand->has_sync);
	strand->has_sync |= packet->kind == ETM_SYNC;
	if (packet->kind == ETM_TIMESTAMP)
		add_stamp(window, strand, packet);
	else if (packet->kind == ETM_ADDRESS && window->survey->knowledge.bracket)
		add_address(window, strand, packet->value);
}

static void keep_for_reports(const struct open_window *window, const struct strand *strand)
{
	struct etm_survey *survey = window->survey;
	struct etm_tally *tally = strand->tally;

	if (!strand->has_stamp || window->before_ns == OPEN_BEFORE)
		return;
	etm_curve_add(&tally->curve, window->before_ns, strand->has_zero ? 0 : strand->last_ticks);
	if (strand->has_zero && survey->first_zero_count < DETAIL_VIOLATIONS)
		survey->first_zeros[survey->first_zero_count++] = (struct violation){
			.cpu = tally->cpu,
			.after_ns = window->is_shared ? OPEN_AFTER : window->after_ns,
			.before_ns = window->before_ns,
		};
}

static void close_window(struct open_window *window)
{
	for (size_t id = 0; id < (window->is_shared ? ETM_TRACE_IDS : 1); id++) {
		if (!window->strands[id].tally)
			continue;
		end_run(window, &window->strands[id], OPEN_BEFORE);
		keep_for_reports(window, &window->strands[id]);
		window->strands[id] = (struct strand){ 0 };
	}
	window->is_open = false;
}

struct etm_survey *etm_survey_new(const struct recording *recording, int64_t bound_ns,
				  const struct etm_knowledge *knowledge)
{
	struct etm_survey *survey = xcalloc(1, sizeof(*survey));

	survey->recording = recording;
	if (knowledge)
		survey->knowledge = *knowledge;
	survey->pass = xcalloc(1, sizeof(*survey->pass));
	survey->pass->bound_ns = bound_ns;
	return survey;
}

void etm_survey_free(void *context)
{
	struct etm_survey *survey = context;
	struct etm_pass *pass = survey->pass;

	for (size_t i = 0; i < pass->window_count; i++) {
		etm_decoder_free(pass->windows[i]->decoder);
		free(pass->windows[i]);
	}
	backlog_release(&pass->backlog, 0, NULL, NULL);
	order_free(pass->order);
	etm_sinks_free(pass->sinks);
	free(pass->windows);
	free(pass->ends);
	free(pass->waiting);
	free(pass);
	timing_free(survey->timing);
	etm_info_free(&survey->info);
	for (size_t i = 0; i < survey->tally_count; i++)
		free(survey->tallies[i].curve.points);
	free(survey->tallies);
	free(survey->trouble);
	free(survey);
}

static bool unit_is_virtual(const struct etm_survey *survey, const struct etm_unit *unit)
{
	if (unit->has_ts_source)
		return unit->ts_source == ETM_SOURCE_VIRTUAL;
	return survey->knowledge.virtual_cpus &&
	       cpus_has(survey->knowledge.virtual_cpus, unit->cpu);
}

bool etm_is_virtual(const struct etm_survey *survey, int32_t cpu)
{
	const struct etm_unit *unit = etm_unit_of(&survey->info, cpu);

	if (cpu >= 0)
		return unit && unit_is_virtual(survey, unit);
	for (size_t i = 0; i < survey->info.count; i++)
		if (!unit_is_virtual(survey, &survey->info.units[i]))
			return false;
	return true;
}

static void give_up(struct etm_survey *survey, const char *why)
{
	if (!survey->trouble)
		survey->trouble = xstrdup(why);
}

/* A buffer keeps its decoder if it can: rebuilding one for another kind of core is slow. */
static struct open_window *spare_window(struct etm_survey *survey, size_t buffer)
{
	struct etm_pass *pass = survey->pass;
	struct open_window *window = NULL;

	for (size_t i = 0; i < pass->window_count; i++) {
		if (pass->windows[i]->is_open)
			continue;
		window = pass->windows[i];
		if (window->buffer == buffer)
			return window;
	}
	if (window && pass->window_count >= MOST_KEPT_DECODERS)
		return window;
	if (pass->window_count == MOST_OPEN_WINDOWS) {
		give_up(survey,
			"more than 1,024 trace buffers break off in the middle of an AUX record");
		return NULL;
	}
	window = xcalloc(1, sizeof(*window));
	window->survey = survey;
	window->decoder = etm_decoder_new(&survey->info, add_packet, window);
	*APPEND(pass->windows, pass->window_count) = window;
	return window;
}

static struct open_window *open_window(struct etm_survey *survey, const struct aux_piece *piece)
{
	struct open_window *window = spare_window(survey, piece->buffer);
	const struct aux_window *aux = piece->window;
	struct etm_pass *pass = survey->pass;
	struct error error;

	if (!window)
		return NULL;
	window->buffer = piece->buffer;
	window->is_covered = aux;
	window->is_shared = aux ? !(aux->flags & AUX_FLAG_RAW) : !pass->has_raw || pass->has_frames;
	window->cpu = piece->cpu >= 0 || !aux ? piece->cpu : aux->cpu;
	window->after_ns = aux ? aux->after_ns : OPEN_AFTER;
	window->before_ns = aux ? aux->before_ns : OPEN_BEFORE;
	if (etm_decoder_begin(window->decoder, window->is_shared, window->cpu, &error)) {
		give_up(survey, error.text);
		return NULL;
	}
	window->is_open = true;
	return window;
}

static void decode_piece(void *context, const struct aux_piece *piece)
{
	struct etm_survey *survey = context;
	struct etm_pass *pass = survey->pass;
	struct open_window *window = NULL;

	if (survey->trouble)
		return;
	for (size_t i = 0; i < pass->window_count && !window; i++)
		if (pass->windows[i]->is_open && pass->windows[i]->buffer == piece->buffer)
			window = pass->windows[i];
	if (window && piece->first)
		close_window(window);
	if (piece->first)
		window = open_window(survey, piece);
	if (!window)
		return;
	etm_decoder_feed(window->decoder, piece->bytes, piece->size);
	if (piece->last)
		close_window(window);
}

/* perf reads one CPU after another, so frames can come before the HW_ID that names their source. */
void etm_survey_trace(void *context, const struct aux_piece *piece)
{
	struct etm_survey *survey = context;
	struct etm_pass *pass = survey->pass;

	if (!survey->tallies)
		return;
	survey->bytes += piece->size;
	if (pass->has_frames && survey->info.hw_id_count &&
	    survey->info.hw_id_count < survey->info.count) {
		backlog_add(&pass->backlog, piece);
		backlog_release(&pass->backlog, MOST_BACKLOG_BYTES, decode_piece, survey);
	} else {
		backlog_release(&pass->backlog, 0, decode_piece, survey);
		decode_piece(survey, piece);
	}
}

static void add_info(struct etm_survey *survey, const struct record *record)
{
	size_t head = MIN(record->size, AUXTRACE_INFO_HEAD);
	struct etm_pass *pass = survey->pass;
	struct error error;

	if (etm_info_parse(&survey->info, record->bytes + head, record->size - head, &error)) {
		error_format(&error, 0, "at byte %llu: %s", (unsigned long long)record->offset,
			     error.text);
		give_up(survey, error.text);
		return;
	}
	survey->tally_count = survey->info.count + 1;
	survey->tallies = xcalloc(survey->tally_count, sizeof(*survey->tallies));
	for (size_t i = 0; i < survey->tally_count; i++)
		survey->tallies[i].cpu = i < survey->info.count ? survey->info.units[i].cpu : -1;
	survey->timing = timing_new();
	pass->ends = xcalloc(survey->tally_count, sizeof(*pass->ends));
	pass->order = order_new(pass->bound_ns, COUNTER_UPDATE_NS);
	pass->sinks = etm_sinks_new();
}

static void add_aux(struct etm_survey *survey, const struct record *record)
{
	survey->promised_bytes += record->aux.size;
	survey->truncated_windows += !!(record->aux.flags & PERF_AUX_FLAG_TRUNCATED);
	survey->has_other_clock |= record->event && record->event->attr.use_clockid;
	if (record->aux.flags & AUX_FLAG_RAW)
		survey->pass->has_raw = true;
	else if (record->aux.size)
		survey->pass->has_frames = true;
}

void etm_survey_record(void *context, const struct record *record)
{
	struct etm_survey *survey = context;
	struct error error;

	if (survey->recording->trace_kind != TRACE_ETM || survey->trouble)
		return;
	if (record->type == RECORD_AUXTRACE_INFO && !survey->tallies)
		add_info(survey, record);
	if (!survey->tallies)
		return;
	if (record->type == PERF_RECORD_AUX)
		add_aux(survey, record);
	if (record->type == RECORD_AUX_OUTPUT_HW_ID && record->size >= 2 * sizeof(uint64_t) &&
	    etm_info_add_hw_id(&survey->info, record->sample.cpu,
			       load_u64(record->bytes + RECORD_HEADER_SIZE), &error))
		give_up(survey, error.text);
	etm_sinks_record(survey->pass->sinks, record);
	if (etm_sinks_full(survey->pass->sinks)) {
		judge_waiting(survey);
		etm_sinks_forget(survey->pass->sinks);
	}
}

void etm_survey_finish(struct etm_survey *survey, const struct aux_coverage *coverage)
{
	survey->coverage = *coverage;
	if (!survey->tallies)
		return;
	backlog_release(&survey->pass->backlog, 0, decode_piece, survey);
	judge_waiting(survey);
	for (size_t i = 0; i < survey->tally_count; i++)
		etm_gaps_finish(&survey->tallies[i].gaps);
	survey->order = order_finish(survey->pass->order);
}
