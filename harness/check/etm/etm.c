// SPDX-License-Identifier: GPL-2.0
/* The etm-* results of `perfproof analyze`, and the same pass for a live case. */
#include "check/etm/etm.h"

#include "check/check.h"
#include "perfdata/reader.h"

static void *begin(struct analysis *analysis)
{
	return etm_stats_new(analysis->recording, analysis->bound_ns, NULL);
}

static void finish(void *state, struct analysis *analysis)
{
	struct etm_stats *stats = state;
	json_int_t packets = 0, timestamps = 0, branches = 0;

	etm_stats_finish(stats, &analysis->coverage);
	etm_judge_decode(stats, analysis_result(analysis, "etm-decode"));
	etm_judge(stats, etm_judge_timestamps, analysis_result(analysis, "etm-timestamps"));
	etm_judge(stats, etm_judge_alignment, analysis_result(analysis, "etm-alignment"));
	etm_judge(stats, etm_judge_cpu_order, analysis_result(analysis, "etm-cpu-order"));
	if (analysis->recording->trace_kind != TRACE_ETM)
		return;
	for (size_t i = 0; i < stats->per_cpu_count; i++) {
		packets += (json_int_t)stats->per_cpu[i].packets;
		timestamps += (json_int_t)stats->per_cpu[i].timestamps;
		branches += (json_int_t)stats->per_cpu[i].branches;
	}
	if (stats->per_cpu && !stats->trouble && stats->info.units[0].registers.protocol != ETM_V3)
		analysis->has_trace = timestamps || branches;
	json_object_set_new(analysis->summary, "etm_packets", json_integer(packets));
	json_object_set_new(analysis->summary, "etm_timestamps", json_integer(timestamps));
}

CHECK(etm) = {
	.name = "etm-",
	.begin = begin,
	.record = etm_stats_record,
	.trace = etm_stats_trace,
	.finish = finish,
	.release = etm_stats_free,
};

void etm_judge_stream(FILE *stream, const struct etm_knowledge *knowledge, etm_verdict_fn *verdict,
		      struct result *result)
{
	AUTO_READER struct reader *reader = check_open(stream, result);
	struct aux_coverage coverage;
	struct etm_stats *stats;

	if (!reader)
		return;
	stats = etm_stats_new(reader_recording(reader), result->bound_ns, knowledge);
	if (check_walk(reader, &(struct walker){ etm_stats_record, etm_stats_trace, stats },
		       &coverage, result)) {
		etm_stats_finish(stats, &coverage);
		etm_judge(stats, verdict, result);
	}
	etm_stats_free(stats);
}
