// SPDX-License-Identifier: GPL-2.0
/* SPE writes one record for each interval of operations, as the driver rounds that interval. */
#include <math.h>

#include "cases/spe/modes.h"
#include "live/spe_setup.h"

/*
 * The PMU counts instructions and SPE counts operations. The loop's two instructions may fuse into
 * one operation, and neither is more than two.
 */
#define OPERATIONS_FACTOR 2.0
/* The most that jitter adds to an interval. */
#define JITTER_OPERATIONS 255
#define MIN_EXPECTED 100
/* The architecture's. From Linux 6.17 the driver takes it, and before that min_interval. */
#define SHORTEST_INTERVAL 256

struct rate_counts {
	const struct phased *phased;
	uint64_t records[MAX_CPUS], instructions[MAX_CPUS], phases[MAX_CPUS];
};

static void take_sample(void *context, const struct spe_sample *sample)
{
	struct rate_counts *counts = context;

	if (spe_retired(sample->record) &&
	    phased_ran(counts->phased, sample->cpu, sample->record->pc))
		counts->records[sample->cpu]++;
}

static void judge_counts(const struct rate_counts *counts, double interval, struct result *result)
{
	const char *terms = fact_text(counts->phased->evidence, "spe_terms", "");
	double jitter = strstr(terms, "jitter") ? JITTER_OPERATIONS : 0;
	double least = INFINITY, most = 0;
	struct cpus affected = { 0 };
	bool enough = true;
	int cpu;

	for_each_cpu(cpu, &counts->phased->cpus) {
		double instructions = fmax((double)counts->instructions[cpu], 1);
		double records = (double)counts->records[cpu], phases = (double)counts->phases[cpu];
		/* A phase begins and ends in mid-interval, so it may gain or lose a record. */
		double low = fmax(records - phases, 0) * interval / instructions;
		double high = (records + phases) * (interval + jitter) / instructions;

		result->samples += counts->records[cpu];
		enough = enough && instructions / interval >= MIN_EXPECTED;
		least = fmin(least, low);
		most = fmax(most, high);
		if (instructions / interval >= MIN_EXPECTED &&
		    (high < 1 / OPERATIONS_FACTOR || low > OPERATIONS_FACTOR))
			cpus_add(&affected, cpu);
	}
	result_measure(result, "ratio", least, most, OPERATIONS_FACTOR - 1);
	result_cpus(result, &affected);
	if (cpus_count(&affected))
		result_fail(
			result, DIAGNOSIS_SCALED, SUSPECT_HARDWARE | SUSPECT_KERNEL | SUSPECT_PERF,
			"SPE wrote %.2f to %.2f times the records that an interval of %.0f calls for",
			least, most, interval);
	else if (!enough)
		result_inconclusive(result, "the interval of %.0f is too long for this workload",
				    interval);
	else
		result_pass(
			result,
			"SPE wrote %.2f to %.2f records for each %.0f instructions, which is within a factor of %g of one",
			least, most, interval, (double)OPERATIONS_FACTOR);
}

static void judge_rate(const struct spe_stats *stats, struct result *result)
{
	const struct rate_counts *counts = stats->knowledge.context;
	int64_t interval = fact(counts->phased->evidence, "interval");

	if (counts->phased->phases.is_filtered)
		result_skip(result, "the filter in --spe-terms discards records");
	else if (stats->truncated > stats->partial)
		result_inconclusive(result, "the buffer overflowed, so records were lost");
	else
		judge_counts(counts, fmax((double)interval, 1), result);
	/* The interval that perf passed on is in the recording. */
	if (counts->phased->period == (uint64_t)interval)
		result->suspects &= ~SUSPECT_PERF;
}

static void judge(struct evidence *in, struct result *result)
{
	struct rate_counts *counts = evidence_allocate(in, sizeof(*counts));
	struct table *table = table_open(in, &phase_table);
	struct phase_row row;

	counts->phased = phased_load(in);
	if (!counts->phased)
		return;
	while (table_next(table, &row)) {
		counts->instructions[row.cpu] += row.instructions;
		counts->phases[row.cpu]++;
	}
	spe_judge_stream(evidence_open(in, PERF_DATA),
			 &(struct spe_knowledge){ .sample = take_sample, .context = counts },
			 judge_rate, result);
}

/* So short an interval fills any buffer soon, so only one CPU gets one. */
static int record_shortest(struct evidence *out, const struct plan *plan, struct error *error)
{
	struct phased_shape shape = { .phases = 8,
				      .mean_phase_ns = 50 * NS_PER_US,
				      .count_instructions = true };
	AUTO_STRLIST struct strlist options = { 0 };
	struct plan one = some_spe_cpus(plan, 1);

	if (plan->spe_terms && strstr(plan->spe_terms, "period="))
		return record_skip(error, "--spe-terms sets the interval");
	shape.interval = kernel_is_since("6.17") ? SHORTEST_INTERVAL : spe_interval(&one, 0);
	one.variant = &shape;
	strlist_add_words(&options, "-C %d", cpus_next(&one.cpus, -1));
	add_aux_buffer(&options, 16 << 20);
	return record_phased_with(out, &one, &options, &(struct strlist){ 0 }, error);
}

CASE(spe_rate_shortest) = {
	.name = "spe-rate-shortest",
	.claim = "SPE writes records at the rate of the shortest interval that the driver takes",
	.needs = PHASED_NEEDS | NEED_INSTRUCTIONS | NEED_SYSTEM_WIDE | NEED_ROOT,
	.witnesses = spe_witnesses,
	.record = record_shortest,
	.judge = judge,
};

CASE(spe_rate) = {
	.name = "spe-rate",
	.claim = "SPE writes records at the rate that its interval sets",
	.needs = PHASED_NEEDS | NEED_INSTRUCTIONS,
	.witnesses = spe_witnesses,
	.variant = &(const struct phased_shape){ .phases = 8,
						 .mean_phase_ns = 2 * NS_PER_MS,
						 .spacing_ns = 50 * NS_PER_US,
						 .count_instructions = true },
	.record = record_phased,
	.judge = judge,
};
