/* The spe-* results of `perfproof analyze`, and the same pass for a live case. */
#include "check/spe/spe.h"

#include "check/check.h"

static void *begin(struct analysis *analysis)
{
	return spe_survey_new(analysis->recording, NULL);
}

static void finish(void *state, struct analysis *analysis)
{
	struct spe_survey *survey = state;

	spe_survey_finish(survey, &analysis->coverage);
	json_object_set_new(analysis->summary, "spe_records",
			    json_integer((json_int_t)survey->totals.records));
	if (analysis->recording->trace_kind == TRACE_SPE)
		analysis->has_trace = survey->totals.records;
	spe_judge_decode(survey, analysis_result(analysis, "spe-decode"));
	spe_judge_order(survey, analysis_result(analysis, "spe-order"));
	spe_judge_alignment(survey, analysis_result(analysis, "spe-alignment"));
	spe_judge_context(survey, analysis_result(analysis, "spe-context"));
}

CHECK(spe) = {
	.name = "spe-",
	.begin = begin,
	.record = spe_survey_record,
	.trace = spe_survey_trace,
	.finish = finish,
	.release = spe_survey_free,
};

void spe_judge_stream(FILE *stream, const struct spe_knowledge *knowledge, spe_verdict_fn *verdict,
		      struct result *result)
{
	AUTO_READER struct reader *reader = check_open(stream, result);
	struct aux_coverage coverage;
	struct spe_survey *survey;

	if (!reader)
		return;
	survey = spe_survey_new(reader_recording(reader), knowledge);
	if (check_walk(reader, &(struct walker){ spe_survey_record, spe_survey_trace, survey },
		       &coverage, result)) {
		spe_survey_finish(survey, &coverage);
		spe_judge(survey, verdict, result);
	}
	spe_survey_free(survey);
}
