// SPDX-License-Identifier: GPL-2.0
/* The spe-* results of `perfproof analyze`, and the same pass for a live case. */
#include "check/spe/spe.h"

#include "check/check.h"

static void *begin(struct analysis *analysis)
{
	struct spe_stats *stats = spe_stats_new(analysis->recording, NULL);

	if (analysis->spe_listener)
		spe_stats_listen(stats, analysis->spe_listener);
	return stats;
}

static void finish(void *state, struct analysis *analysis)
{
	struct spe_stats *stats = state;

	spe_stats_finish(stats, &analysis->coverage);
	json_object_set_new(analysis->summary, "spe_records",
			    json_integer((json_int_t)stats->totals.records));
	if (analysis->recording->trace_kind == TRACE_SPE)
		analysis->has_trace = stats->totals.records;
	spe_judge_decode(stats, analysis_result(analysis, "spe-decode"));
	spe_judge_order(stats, analysis_result(analysis, "spe-order"));
	spe_judge_alignment(stats, analysis_result(analysis, "spe-alignment"));
	spe_judge_context(stats, analysis_result(analysis, "spe-context"));
}

CHECK(spe) = {
	.name = "spe-",
	.begin = begin,
	.record = spe_stats_record,
	.trace = spe_stats_trace,
	.finish = finish,
	.release = spe_stats_free,
};

void spe_judge_stream(FILE *stream, const struct spe_knowledge *knowledge, spe_verdict_fn *verdict,
		      struct result *result)
{
	AUTO_READER struct reader *reader = check_open(stream, result);
	struct aux_coverage coverage;
	struct spe_stats *stats;

	if (!reader)
		return;
	stats = spe_stats_new(reader_recording(reader), knowledge);
	if (check_walk(reader, &(struct walker){ spe_stats_record, spe_stats_trace, stats },
		       &coverage, result)) {
		spe_stats_finish(stats, &coverage);
		spe_judge(stats, verdict, result);
	}
	spe_stats_free(stats);
}
