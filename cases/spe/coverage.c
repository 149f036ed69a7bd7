/* Every CPU of every SPE PMU writes records of the code that ran on it. */
#include <stdlib.h>

#include "cases/spe/file_checks.h"
#include "cases/spe/phased.h"

struct tally {
	const struct phased *phased;
	struct cpus heard;
	uint64_t records;
};

static void take_sample(void *context, const struct spe_sample *sample)
{
	struct tally *tally = context;

	if (phased_ran(tally->phased, sample->cpu, sample->record->pc)) {
		cpus_add(&tally->heard, sample->cpu);
		tally->records++;
	}
}

static void convict(const struct phased *phased, const struct cpus *silent, struct result *result)
{
	char *words = cpus_in_words(silent);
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
	result_fail(result, "missing", suspects, "%s ran the workload but wrote no SPE record",
		    words);
	result_cpus(result, silent);
	free(words);
}

static void judge_coverage(struct evidence *in, const struct analysis *analysis,
			   struct result *result)
{
	struct phased *phased = phased_load(in);
	struct tally tally = { .phased = phased };
	struct cpus silent = { 0 };
	int cpu;

	(void)analysis;
	if (!phased)
		return;
	phased_walk(in, take_sample, &tally);
	for_each_cpu(cpu, &phased->cpus)
		if (!cpus_has(&tally.heard, cpu))
			cpus_add(&silent, cpu);
	result->samples = tally.records;
	result_measure(result, "silent CPUs", cpus_count(&silent), cpus_count(&silent), 0);
	if (!cpus_count(&silent))
		result_pass(result, "each of the %d CPUs with SPE wrote records",
			    cpus_count(&phased->cpus));
	else if (*fact_text(in, "spe_terms", "") && !tally.records)
		result_inconclusive(result, "--spe-terms left no record of the workload");
	else
		convict(phased, &silent, result);
	phased_free(phased);
}

static void judge(struct evidence *in, struct result *result)
{
	judge_with_file_checks(in, judge_coverage, CHECK_TRACE, result);
}

CASE(spe_coverage) = {
	.name = "spe-coverage",
	.claim = "every CPU of every SPE PMU writes records",
	.needs = PHASED_NEEDS,
	.variant = &(const struct phased_shape){ .phases = 64,
						 .mean_phase_ns = 500 * NS_PER_US,
						 .spacing_ns = 50 * NS_PER_US },
	.record = record_phased,
	.judge = judge,
};
