// SPDX-License-Identifier: GPL-2.0
/* Every CPU of every SPE PMU writes records of the code that ran on it. */
#include "cases/spe/phased.h"

struct sampled_cpus {
	const struct phased *phased;
	struct cpus sampled;
	uint64_t records;
};

static void take_sample(void *context, const struct spe_sample *sample)
{
	struct sampled_cpus *seen = context;

	if (phased_ran(seen->phased, sample->cpu, sample->record->pc)) {
		cpus_add(&seen->sampled, sample->cpu);
		seen->records++;
	}
}

static void fail_silent(const struct phased *phased, const struct cpus *silent,
			struct result *result)
{
	struct cpus opened = *silent;
	unsigned int suspects = SUSPECT_HARDWARE | SUSPECT_FIRMWARE | SUSPECT_KERNEL;

	cpus_intersect(&opened, &phased->recorded);
	if (!cpus_count(&phased->recorded)) {
		suspects |= SUSPECT_PERF;
	} else if (!cpus_count(&opened)) {
		suspects = SUSPECT_PERF;
		result_note(
			result,
			"perf opened no SPE event there: it may have taken only the first of several PMUs");
	} else {
		result_note(result, "perf did open an SPE event there");
	}
	result_fail(result, DIAGNOSIS_MISSING, suspects,
		    "%s ran the workload but wrote no SPE record", show_cpus(silent).text);
	result_cpus(result, silent);
}

static void judge_coverage(const struct spe_stats *stats, struct result *result)
{
	const struct sampled_cpus *seen = stats->knowledge.context;
	const struct phased *phased = seen->phased;
	struct cpus silent = { 0 };
	int cpu;

	for_each_cpu(cpu, &phased->cpus)
		if (!cpus_has(&seen->sampled, cpu))
			cpus_add(&silent, cpu);
	result->samples = seen->records;
	result_measure(result, "silent CPUs", cpus_count(&silent), cpus_count(&silent), 0);
	if (!cpus_count(&silent))
		result_pass(result, "each of the %d CPUs with SPE wrote records",
			    cpus_count(&phased->cpus));
	else if (*fact_text(phased->evidence, "spe_terms", "") && !seen->records)
		result_inconclusive(result, "--spe-terms left no record of the workload");
	else
		fail_silent(phased, &silent, result);
}

static void judge(struct evidence *in, struct result *result)
{
	struct sampled_cpus seen = { .phased = phased_load(in) };

	if (seen.phased)
		spe_judge_stream(evidence_open(in, PERF_DATA),
				 &(struct spe_knowledge){ .sample = take_sample, .context = &seen },
				 judge_coverage, result);
	phased_note_idle(in, result);
}

CASE(spe_coverage) = {
	.name = "spe-coverage",
	.claim = "every CPU of every SPE PMU writes records",
	.needs = PHASED_NEEDS,
	.witnesses = spe_witnesses,
	.variant = &(const struct phased_shape){ .phases = 64,
						 .mean_phase_ns = 500 * NS_PER_US,
						 .spacing_ns = 50 * NS_PER_US },
	.record = record_phased,
	.judge = judge,
};
