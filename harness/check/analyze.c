// SPDX-License-Identifier: GPL-2.0
#include "check/analyze.h"

#include <stdlib.h>

#include "api/case.h"
#include "check/advice.h"
#include "check/completeness.h"

#define PROGRESS_STEP_BYTES (4 << 20)

struct registry check_registry = { .kind = "check", .rank = family_rank };

struct running_check {
	const struct check_type *type;
	void *state;
};

struct pass {
	struct reader *reader;
	const struct analyze_options *options;
	struct running_check *running;
	size_t count;
	uint64_t unreported_bytes;
};

struct result *analysis_result(struct analysis *analysis, const char *name)
{
	struct result *result = xcalloc(1, sizeof(*result));

	result_init(result, name, analysis->bound_ns);
	result->count_bound = analysis->count_bound;
	*APPEND(analysis->results, analysis->result_count) = result;
	return result;
}

struct result *analysis_find(const struct analysis *analysis, const char *name)
{
	for (size_t i = 0; i < analysis->result_count; i++)
		if (!strcmp(analysis->results[i]->name, name))
			return analysis->results[i];
	return NULL;
}

void analysis_free(struct analysis *analysis)
{
	for (size_t i = 0; i < analysis->result_count; i++) {
		result_free(analysis->results[i]);
		free(analysis->results[i]);
	}
	free(analysis->results);
	json_decref(analysis->summary);
	strlist_free(&analysis->warnings);
	*analysis = (struct analysis){ 0 };
}

static void advance(struct pass *pass, uint64_t bytes)
{
	uint64_t done, total;

	pass->unreported_bytes += bytes;
	if (pass->unreported_bytes < PROGRESS_STEP_BYTES || !pass->options->progress)
		return;
	pass->unreported_bytes = 0;
	reader_position(pass->reader, &done, &total);
	pass->options->progress(done, total);
}

static void summarise(const struct recording *recording, json_t *summary)
{
	static const char *const forms[] = { "file", "pipe", "directory" };
	json_t *events = json_array();

	json_object_set_new(summary, "form", json_string(forms[recording->form]));
	json_set_count(summary, "samples", recording->samples);
	json_set_count(summary, "period_sum", recording->period_sum);
	json_set_count(summary, "spe_records", 0);
	json_set_count(summary, "time_conv_bytes", recording->time_conv_bytes);
	if (recording->conv.mult && !recording->conv_is_placeholder)
		json_set_count(summary, "counter_hz",
			       (uint64_t)to_count(1e9 / ns_per_tick(&recording->conv) + 0.5));
	json_set_count(summary, "lost_records", recording->lost_records);
	json_set_count(summary, "lost_samples", recording->lost_samples);
	json_set_count(summary, "throttles", recording->throttles);
	json_object_set_new(summary, "producer",
			    json_string(producer_name(recording_producer(recording))));
	if (recording->hostname)
		json_object_set_new(summary, "hostname", json_text(recording->hostname));
	if (recording->repair.what) {
		json_t *repaired = json_pack("{so}", "what", json_text(recording->repair.what));

		json_set_count(repaired, "remainder_ns", recording->repair.remainder_ns);
		json_object_set_new(summary, "repaired", repaired);
	}
	json_object_set_new(summary, "cut_off", json_boolean(recording->is_cut));
	json_object_set_new(summary, "split", json_boolean(recording_is_split(recording)));
	for (size_t i = 0; i < recording->event_count; i++)
		json_array_append_new(events, json_text(recording->events[i]->name));
	json_object_set_new(summary, "events", events);
}

/* TIME_CONV alone is in every recording, so it must not earn one with nothing else a pass. */
static void judge_emptiness(struct analysis *analysis)
{
	const struct recording *recording = analysis->recording;
	bool lacks_all = !analysis->has_trace && !recording->samples;
	const char *why = lacks_all ? "the recording is empty: it has no sample and no trace"
				    : "the recording has samples, but its trace is empty";

	json_object_set_new(analysis->summary, "empty", json_boolean(lacks_all));
	if (!lacks_all && (analysis->has_trace || recording->trace_kind == TRACE_NONE))
		return;
	strlist_add(&analysis->warnings, why);
	for (size_t i = 0; i < analysis->result_count; i++) {
		struct result *result = analysis->results[i];

		if (result == analysis->time_conv ? result->status == STATUS_FAIL
						  : !lacks_all || result->status != STATUS_PASS)
			continue;
		result_note(result, "%s", result->reason);
		result_inconclusive(result, "%s", why);
	}
}

static void take_record(void *context, const struct record *record)
{
	struct pass *pass = context;

	for (size_t i = 0; i < pass->count; i++)
		pass->running[i].type->record(pass->running[i].state, record);
	advance(pass, record->size);
}

static void take_trace(void *context, const struct aux_piece *piece)
{
	struct pass *pass = context;

	for (size_t i = 0; i < pass->count; i++)
		if (pass->running[i].type->trace)
			pass->running[i].type->trace(pass->running[i].state, piece);
	advance(pass, piece->size);
}

static void conclude(struct analysis *analysis, const struct strlist *required)
{
	judge_emptiness(analysis);
	for (size_t i = 0; i < analysis->result_count; i++) {
		struct result *result = analysis->results[i];

		advise_on_failure(result);
		if (required && result->status == STATUS_SKIP &&
		    strlist_matches(required, result->name))
			result_require(result, REQUIRED_BY_FLAG);
	}
}

/* Every recording gets every result, so an empty one tells their names. */
void analysis_names(struct strlist *names)
{
	static const struct recording nothing;
	struct analysis analysis = { .recording = &nothing, .summary = json_object() };

	for_each_registered(struct check_type, type, &check_registry) {
		void *state = type->begin(&analysis);

		type->finish(state, &analysis);
		type->release(state);
	}
	for (size_t i = 0; i < analysis.result_count; i++)
		strlist_add(names, analysis.results[i]->name);
	analysis_free(&analysis);
}

int analyze(struct reader *reader, const struct analyze_options *options, struct analysis *analysis,
	    struct error *error)
{
	struct pass pass = { .reader = reader, .options = options };
	int status;

	*analysis =
		(struct analysis){ .recording = reader_recording(reader),
				   .bound_ns = options->bound_ns,
				   .count_bound = options->count_bound > 0 ? options->count_bound
									   : DEFAULT_COUNT_BOUND,
				   .spe_listener = options->spe_listener,
				   .summary = json_object() };
	for_each_registered(struct check_type, type, &check_registry)
		*APPEND(pass.running, pass.count) =
			(struct running_check){ type, type->begin(analysis) };
	status = recording_walk(reader, &(struct walker){ take_record, take_trace, &pass },
				&analysis->coverage, error);
	analysis->has_trace = analysis->coverage.trace_bytes;
	if (analysis->recording->trace_kind == TRACE_SPE ||
	    analysis->recording->trace_kind == TRACE_ETM)
		completeness_warnings(&analysis->coverage, &analysis->warnings);
	if (!status)
		summarise(analysis->recording, analysis->summary);
	for (size_t i = 0; i < pass.count; i++) {
		if (!status)
			pass.running[i].type->finish(pass.running[i].state, analysis);
		pass.running[i].type->release(pass.running[i].state);
	}
	if (!status)
		conclude(analysis, options->required);
	free(pass.running);
	return status;
}

struct reader *check_open(FILE *stream, struct result *result)
{
	struct error error = { "it is missing" };
	struct reader *reader = stream ? reader_from_stream(stream, &error) : NULL;

	if (!reader)
		result_error(result, "cannot read the recording: %s", error.text);
	return reader;
}

bool check_walk(struct reader *reader, const struct walker *walker, struct aux_coverage *coverage,
		struct result *result)
{
	struct error error;

	if (!recording_walk(reader, walker, coverage, &error))
		return true;
	result_error(result, "cannot read the recording: %s", error.text);
	return false;
}
