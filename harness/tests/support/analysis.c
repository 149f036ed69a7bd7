// SPDX-License-Identifier: GPL-2.0
#include "tests/support/analysis.h"

int analyze_stream(FILE *stream, const struct analyze_options *options, struct analysis *analysis,
		   struct error *error)
{
	AUTO_READER struct reader *reader = stream ? reader_from_stream(stream, error) : NULL;
	int status;

	*analysis = (struct analysis){ 0 };
	if (!reader)
		return stream ? -1 : fail(error, "it is missing");
	status = analyze(reader, options, analysis, error);
	analysis->recording = NULL;
	return status;
}

void analyze_into(FILE *stream, const char *name, struct result *result)
{
	struct analyze_options options = { .bound_ns = result->bound_ns,
					   .count_bound = result->count_bound };
	struct analysis analysis;
	struct error error;

	if (analyze_stream(stream, &options, &analysis, &error))
		result_error(result, "cannot read the recording: %s", error.text);
	else if (!analysis_find(&analysis, name))
		result_error(result, "no check gives the result %s", name);
	else
		result_adopt(result, analysis_find(&analysis, name));
	analysis_free(&analysis);
}

int spe_walk(FILE *stream, void (*visit)(void *context, const struct spe_sample *sample),
	     void *context, struct spe_totals *totals, struct error *error)
{
	AUTO_READER struct reader *reader = reader_from_stream(stream, error);
	struct aux_coverage coverage;
	struct spe_stats *stats;
	int status;

	if (!reader)
		return -1;
	stats = spe_stats_new(reader_recording(reader),
			      &(struct spe_knowledge){ .sample = visit, .context = context });
	status =
		recording_walk(reader, &(struct walker){ spe_stats_record, spe_stats_trace, stats },
			       &coverage, error);
	spe_stats_finish(stats, &coverage);
	if (totals)
		*totals = stats->totals;
	spe_stats_free(stats);
	return status;
}
