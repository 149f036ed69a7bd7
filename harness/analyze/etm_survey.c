/* Follows a recording's records and windows. What the packets say is gathered in etm_stamps.c. */
#include "analyze/etm_survey.h"

#include <stdlib.h>

#include "analyze/etm_pass.h"

#define AUXTRACE_INFO_HEAD 16
#define AUX_FLAG_RAW 0x100
/* Only a window that two AUXTRACE records share stays open, so real files need one a buffer. */
#define MOST_OPEN_WINDOWS 1024
#define MOST_KEPT_DECODERS 64
#define MOST_BACKLOG_BYTES (16 << 20)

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

void etm_survey_free(struct etm_survey *survey)
{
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
	window->decoder = etm_decoder_new(&survey->info, etm_add_packet, window);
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
		etm_close_window(window);
	if (piece->first)
		window = open_window(survey, piece);
	if (!window)
		return;
	etm_decoder_feed(window->decoder, piece->bytes, piece->size);
	if (piece->last)
		etm_close_window(window);
}

/* perf reads one CPU after another, so frames can come before the HW_ID that names their source. */
void etm_survey_trace(struct etm_survey *survey, const struct aux_piece *piece)
{
	struct etm_pass *pass = survey->pass;

	survey->bytes += piece->size;
	if (!survey->tallies)
		return;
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

void etm_survey_record(struct etm_survey *survey, const struct record *record)
{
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
		etm_judge_waiting(survey);
		etm_sinks_forget(survey->pass->sinks);
	}
}

void etm_survey_finish(struct etm_survey *survey, const struct aux_coverage *coverage)
{
	survey->coverage = *coverage;
	if (!survey->tallies)
		return;
	backlog_release(&survey->pass->backlog, 0, decode_piece, survey);
	etm_judge_waiting(survey);
	for (size_t i = 0; i < survey->tally_count; i++)
		etm_gaps_finish(&survey->tallies[i].gaps);
	survey->order = order_finish(survey->pass->order);
}
