// SPDX-License-Identifier: GPL-2.0
/* The etm-* results of `perfproof analyze`, and the same pass for a live case. */
#include "check/etm/etm.h"

#include "api/results.h"
#include "check/check.h"
#include "perfdata/reader.h"

static void *begin(struct analysis *analysis)
{
	return etm_stats_new(analysis->recording, analysis->bound_ns, NULL);
}

static void set_register(json_t *registers, const char *name, uint32_t value)
{
	json_object_set_new(registers, name, json_sprintf("0x%x", value));
}

static json_t *describe_units(const struct etm_info *info)
{
	json_t *units = json_array();

	for (const struct etm_unit *unit = info->units; unit < info->units + info->count; unit++) {
		json_t *registers;

		if (unit->registers.protocol == ETM_V3)
			continue;
		registers = json_object();
		set_register(registers, "trcconfigr", unit->registers.config);
		set_register(registers, "trcidr0", unit->registers.idr0);
		set_register(registers, "trcidr1", unit->registers.idr1);
		set_register(registers, "trcidr2", unit->registers.idr2);
		set_register(registers, "trcidr8", unit->registers.idr8);
		if (unit->registers.protocol == ETM_ETE)
			set_register(registers, "trcdevarch", unit->registers.devarch);
		if (unit->has_ts_source)
			json_object_set_new(registers, "ts_source",
					    json_sprintf("%lld", (long long)unit->ts_source));
		trace_units_add(units, unit->cpu, registers);
	}
	return units;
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
	if (stats->per_cpu)
		json_object_set_new(analysis->summary, "trace_units", describe_units(&stats->info));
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
