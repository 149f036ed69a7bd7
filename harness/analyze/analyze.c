#include "analyze/analyze.h"

#include <fnmatch.h>
#include <stdlib.h>

#include "analyze/completeness.h"

#define PROGRESS_STEP_BYTES (4 << 20)

static const struct check_type **checks;
static size_t check_count;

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

static size_t family_rank(const char *name)
{
	static const char *const families[] = { "clock", "counter", "spe", "etm", "period" };
	size_t rank = 0;

	while (rank < ARRAY_SIZE(families) && !starts_with(name, families[rank]))
		rank++;
	return rank;
}

static bool runs_before(const struct check_type *a, const struct check_type *b)
{
	size_t rank_a = family_rank(a->name), rank_b = family_rank(b->name);

	return rank_a != rank_b ? rank_a < rank_b : strcmp(a->name, b->name) < 0;
}

void check_register(const struct check_type *type)
{
	size_t at = check_count;

	(void)APPEND(checks, check_count);
	for (; at && runs_before(type, checks[at - 1]); at--)
		checks[at] = checks[at - 1];
	checks[at] = type;
}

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

static void deliver_trace(void *context, const struct aux_piece *piece)
{
	struct pass *pass = context;
	uint32_t kind = reader_recording(pass->reader)->trace_kind;

	for (size_t i = 0; i < pass->count; i++) {
		const struct check_type *type = pass->running[i].type;

		if (type->trace && type->trace_kind == kind)
			type->trace(pass->running[i].state, piece);
	}
	advance(pass, piece->size);
}

static int read_all(struct pass *pass, struct aux_tracker *tracker, struct error *error)
{
	const struct record *record;
	int status;

	while ((status = reader_next(pass->reader, &record, error)) > 0) {
		for (size_t i = 0; i < pass->count; i++)
			if (pass->running[i].type->record)
				pass->running[i].type->record(pass->running[i].state, record);
		if (aux_tracker_record(tracker, pass->reader, record, error))
			return -1;
		advance(pass, record->size);
	}
	return status ? -1 : aux_tracker_finish(tracker, error);
}

static void set_count(json_t *object, const char *key, uint64_t count)
{
	json_object_set_new(object, key,
			    count <= INT64_MAX ? json_integer((json_int_t)count)
					       : json_real((double)count));
}

static void summarise(const struct recording *recording, json_t *summary)
{
	static const char *const forms[] = { "file", "pipe", "directory" };
	json_t *events = json_array();

	json_object_set_new(summary, "form", json_string(forms[recording->form]));
	set_count(summary, "samples", recording->samples);
	set_count(summary, "period_sum", recording->period_sum);
	set_count(summary, "spe_records", 0);
	set_count(summary, "time_conv_bytes", recording->time_conv_bytes);
	set_count(summary, "lost_records", recording->lost_records);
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

		if (!strcmp(result->name, "clock-time-conv")
			    ? result->status == STATUS_FAIL
			    : !lacks_all || result->status != STATUS_PASS)
			continue;
		result_note(result, "%s", result->reason);
		result_inconclusive(result, "%s", why);
	}
}

int analyze(struct reader *reader, const struct analyze_options *options, struct analysis *analysis,
	    struct error *error)
{
	struct pass pass = { .reader = reader, .options = options };
	struct aux_tracker *tracker;
	int status;

	*analysis =
		(struct analysis){ .recording = reader_recording(reader),
				   .bound_ns = options->bound_ns,
				   .count_bound = options->count_bound > 0 ? options->count_bound
									   : DEFAULT_COUNT_BOUND,
				   .stalls = options->stalls,
				   .summary = json_object() };
	for (size_t i = 0; i < check_count; i++)
		if (!options->checks || !fnmatch(options->checks, checks[i]->name, 0))
			*APPEND(pass.running, pass.count) =
				(struct running_check){ checks[i], checks[i]->begin(analysis) };

	tracker = aux_tracker_new(analysis->recording, deliver_trace, &pass);
	status = read_all(&pass, tracker, error);
	aux_tracker_coverage(tracker, &analysis->coverage);
	aux_tracker_free(tracker);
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
		judge_emptiness(analysis);
	free(pass.running);
	return status;
}

void result_adopt(struct result *result, struct result *verdict)
{
	struct result own = *result;

	*result = *verdict;
	*verdict = own;
	verdict->name = result->name;
	result->name = own.name;
}

int analyze_stream(FILE *stream, const struct analyze_options *options, struct analysis *analysis,
		   struct error *error)
{
	struct reader *reader;
	int status;

	*analysis = (struct analysis){ 0 };
	if (!stream)
		return fail(error, "it is missing");
	reader = reader_from_stream(stream, error);
	if (!reader)
		return -1;
	status = analyze(reader, options, analysis, error);
	analysis->recording = NULL;
	reader_close(reader);
	return status;
}

void analyze_into(FILE *stream, const char *name, struct result *result)
{
	analyze_with_stalls(stream, name, (struct stalls){ 0 }, result);
}

void analyze_with_stalls(FILE *stream, const char *name, struct stalls stalls,
			 struct result *result)
{
	char *family = xasprintf("%.*s*", (int)strcspn(name, "-"), name);
	struct analyze_options options = { .bound_ns = result->bound_ns,
					   .count_bound = result->count_bound,
					   .checks = family,
					   .stalls = stalls };
	struct analysis analysis;
	struct error error;

	if (analyze_stream(stream, &options, &analysis, &error))
		result_error(result, "cannot read the recording: %s", error.text);
	else if (!analysis_find(&analysis, name))
		result_error(result, "no check gives the result %s", name);
	else
		result_adopt(result, analysis_find(&analysis, name));
	analysis_free(&analysis);
	free(family);
}
