/* The etm-* results of `perfproof analyze`, and the same pass for a live case. */
#include "analyze/etm.h"

#include "analyze/check.h"
#include "perfdata/reader.h"

static void *begin(struct analysis *analysis)
{
	return etm_survey_new(analysis->recording, analysis->bound_ns, NULL);
}

static void take_record(void *survey, const struct record *record)
{
	etm_survey_record(survey, record);
}

static void take_trace(void *survey, const struct aux_piece *piece)
{
	etm_survey_trace(survey, piece);
}

static void finish(void *state, struct analysis *analysis)
{
	struct etm_survey *survey = state;
	json_int_t packets = 0, stamps = 0, branches = 0;

	etm_survey_finish(survey, &analysis->coverage);
	etm_judge(survey, etm_judge_timestamps, analysis_result(analysis, "etm-timestamps"));
	if (analysis->recording->trace_kind != TRACE_ETM)
		return;
	etm_judge(survey, etm_judge_alignment, analysis_result(analysis, "etm-alignment"));
	etm_judge(survey, etm_judge_cpu_order, analysis_result(analysis, "etm-cpu-order"));
	for (size_t i = 0; i < survey->tally_count; i++) {
		packets += (json_int_t)survey->tallies[i].packets;
		stamps += (json_int_t)survey->tallies[i].stamps;
		branches += (json_int_t)survey->tallies[i].branches;
	}
	if (survey->tallies && !survey->trouble &&
	    survey->info.units[0].registers.protocol != ETM_V3)
		analysis->has_trace = stamps || branches;
	json_object_set_new(analysis->summary, "etm_packets", json_integer(packets));
	json_object_set_new(analysis->summary, "etm_timestamps", json_integer(stamps));
}

static void release(void *survey)
{
	etm_survey_free(survey);
}

CHECK(etm) = {
	.name = "etm",
	.begin = begin,
	.record = take_record,
	.trace = take_trace,
	.trace_kind = TRACE_ETM,
	.finish = finish,
	.release = release,
};

static int survey_all(struct etm_survey *survey, struct reader *reader, struct error *error)
{
	struct aux_tracker *tracker = aux_tracker_new(survey->recording, take_trace, survey);
	struct aux_coverage coverage;
	const struct record *record;
	int status;

	while ((status = reader_next(reader, &record, error)) > 0) {
		etm_survey_record(survey, record);
		if (aux_tracker_record(tracker, reader, record, error))
			break;
	}
	status = status ? -1 : aux_tracker_finish(tracker, error);
	aux_tracker_coverage(tracker, &coverage);
	aux_tracker_free(tracker);
	etm_survey_finish(survey, &coverage);
	return status;
}

void etm_judge_stream(FILE *stream, const struct etm_knowledge *knowledge, etm_verdict_fn *verdict,
		      struct result *result)
{
	struct error error = { "it is missing" };
	struct reader *reader = stream ? reader_from_stream(stream, &error) : NULL;
	struct etm_survey *survey = NULL;

	if (reader)
		survey = etm_survey_new(reader_recording(reader), result->bound_ns, knowledge);
	if (!survey || survey_all(survey, reader, &error))
		result_error(result, "cannot read the recording: %s", error.text);
	else
		etm_judge(survey, verdict, result);
	if (survey)
		etm_survey_free(survey);
	if (reader)
		reader_close(reader);
}
