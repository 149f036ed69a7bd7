/* The etm-* results of `perfproof analyze`, and the same pass for a live case. */
#include "check/etm/etm.h"

#include "check/check.h"
#include "perfdata/reader.h"

static void *begin(struct analysis *analysis)
{
	return etm_survey_new(analysis->recording, analysis->bound_ns, NULL);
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

CHECK(etm) = {
	.name = "etm-",
	.begin = begin,
	.record = etm_survey_record,
	.trace = etm_survey_trace,
	.finish = finish,
	.release = etm_survey_free,
};

void etm_judge_stream(FILE *stream, const struct etm_knowledge *knowledge, etm_verdict_fn *verdict,
		      struct result *result)
{
	AUTO_READER struct reader *reader = check_open(stream, result);
	struct aux_coverage coverage;
	struct etm_survey *survey;

	if (!reader)
		return;
	survey = etm_survey_new(reader_recording(reader), result->bound_ns, knowledge);
	if (check_walk(reader, &(struct walker){ etm_survey_record, etm_survey_trace, survey },
		       &coverage, result)) {
		etm_survey_finish(survey, &coverage);
		etm_judge(survey, verdict, result);
	}
	etm_survey_free(survey);
}
