// SPDX-License-Identifier: GPL-2.0
/* After its buffer has overflowed, SPE goes on with whole records and right times. */
#include "api/defect.h"
#include "cases/spe/modes.h"

/* With only two pages the driver overflows at every wake-up, however prompt perf is. */
#define BUFFER_BYTES (16 << 10)
/* How many times over the buffer is filled, since a loop's speed is only an estimate. */
#define OVERFILL 2

static int record(struct evidence *out, const struct plan *plan, struct error *error)
{
	AUTO_STRLIST struct strlist options = { 0 }, wrapper = { 0 };
	size_t records = add_aux_buffer(&options, BUFFER_BYTES) / SMALLEST_RECORD;
	struct plan many = some_spe_cpus(plan, MANY_CPUS), few = some_spe_cpus(&many, FEW_CPUS);
	AUTO_FREE char *list = cpus_format(&few.cpus);

	strlist_add_all(&wrapper, "overflow", list, NULL);
	strlist_addf(&wrapper, "%zu", OVERFILL * records * MODE_SPACING_NS);
	return record_phased_with(out, &many, &options, &wrapper, error);
}

struct overflows {
	const struct phased *phased;
	uint64_t truncated_ns[MAX_CPUS], started_ns[MAX_CPUS]; /* the last of each */
	struct cpus resumed;
	uint64_t records;
};

static void take_record(void *context, const struct record *record)
{
	struct overflows *overflows = context;
	int32_t cpu = record->sample.cpu;

	if (cpu < 0 || cpu >= MAX_CPUS)
		return;
	if (record->type == PERF_RECORD_AUX && (record->aux.flags & PERF_AUX_FLAG_TRUNCATED))
		overflows->truncated_ns[cpu] = record->sample.time_ns;
	else if (record->type == PERF_RECORD_ITRACE_START)
		overflows->started_ns[cpu] = record->sample.time_ns;
}

/* The phases begin after perf has drained every overflow. */
static void take_sample(void *context, const struct spe_sample *sample)
{
	struct overflows *overflows = context;

	overflows->records++;
	if (phased_ran(overflows->phased, sample->cpu, sample->record->pc))
		cpus_add(&overflows->resumed, sample->cpu);
}

static void judge_resumption(const struct overflows *overflows, struct result *result)
{
	struct cpus stopped = { 0 };
	bool restarted = false;
	int cpu;

	for_each_cpu(cpu, &overflows->phased->cpus) {
		if (!overflows->truncated_ns[cpu] || cpus_has(&overflows->resumed, cpu))
			continue;
		cpus_add(&stopped, cpu);
		restarted |= overflows->started_ns[cpu] > overflows->truncated_ns[cpu];
	}
	if (!cpus_count(&stopped))
		return;
	result_fail(
		result, DIAGNOSIS_STOPPED,
		SUSPECT_KERNEL | (restarted ? SUSPECT_HARDWARE : SUSPECT_PERF),
		"%s wrote no SPE record of the workload after the buffer overflowed and was drained",
		show_cpus(&stopped).text);
	result_note(
		result,
		restarted
			? "the kernel did start the event there again"
			: "the event was never started there again: perf did not enable it, or the kernel disabled it only afterwards");
	if (!restarted)
		result_defect(result, "aux-overrun-disable");
	result->samples = overflows->records;
	result_measure(result, "silent CPUs", cpus_count(&stopped), cpus_count(&stopped), 0);
	result_cpus(result, &stopped);
}

static void judge_overflows(const struct spe_stats *stats, struct result *result)
{
	const struct overflows *overflows = stats->knowledge.context;

	if (!overflows->phased->phases.is_filtered)
		judge_resumption(overflows, result);
	if (result->status != STATUS_FAIL)
		judge_mode(stats, stats->truncated, "aux_truncated", "truncated AUX records",
			   result);
}

static void judge(struct evidence *in, struct result *result)
{
	struct overflows *overflows = evidence_allocate(in, sizeof(*overflows));

	overflows->phased = phased_load(in);
	if (overflows->phased)
		spe_judge_stream(evidence_open(in, PERF_DATA),
				 &(struct spe_knowledge){ &overflows->phased->phases, take_record,
							  take_sample, overflows },
				 judge_overflows, result);
}

CASE(spe_truncation) = {
	.name = "spe-truncation",
	.claim = "SPE resumes after its buffer overflows, with right timestamps",
	.needs = PHASED_NEEDS,
	.witnesses = spe_witnesses,
	.reproduce = "perf record -m,2 -e arm_spe/ts_enable=1,period=16384/u -- ls -R /usr\n"
		     "perf script --ns --itrace=i1i -F cpu,time,ip",
	.wrong_output =
		"Where it is wrong, a CPU's samples end at the first full buffer, long before the command does, or their times go back.",
	.variant = &(const struct phased_shape){ .phases = 1536,
						 .mean_phase_ns = MODE_PHASE_NS,
						 .spacing_ns = MODE_SPACING_NS },
	.record = record,
	.judge = judge,
};
