/* SPE writes one record for each interval of operations, as the driver rounds that interval. */
#include <math.h>
#include <stdlib.h>

#include "cases/spe/file_checks.h"
#include "cases/spe/phased.h"

/*
 * The PMU counts instructions and SPE counts operations. The loop's two instructions may fuse into
 * one operation, and neither is more than two.
 */
#define OPERATIONS_FACTOR 2.0
/* The most that jitter adds to an interval. */
#define JITTER_OPERATIONS 255
#define MIN_EXPECTED 100

struct tally {
	const struct phased *phased;
	uint64_t records[MAX_CPUS], instructions[MAX_CPUS], phases[MAX_CPUS];
};

static void take_sample(void *context, const struct spe_sample *sample)
{
	struct tally *tally = context;

	if (spe_retired(sample->record) &&
	    phased_ran(tally->phased, sample->cpu, sample->record->pc))
		tally->records[sample->cpu]++;
}

static void judge_tally(const struct tally *tally, double interval, struct result *result)
{
	double least = INFINITY, most = 0;
	struct cpus affected = { 0 };
	bool enough = true;
	int cpu;

	for_each_cpu(cpu, &tally->phased->cpus) {
		double instructions = fmax((double)tally->instructions[cpu], 1);
		double records = (double)tally->records[cpu], phases = (double)tally->phases[cpu];
		/* Each phase begins and ends inside an interval, so it may gain or lose a record.
		 */
		double low = fmax(records - phases, 0) * interval / instructions;
		double high = (records + phases) * (interval + JITTER_OPERATIONS) / instructions;

		result->samples += tally->records[cpu];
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
			result, "scaled", SUSPECT_HARDWARE | SUSPECT_KERNEL | SUSPECT_PERF,
			"SPE wrote %.2f to %.2f times the records that an interval of %.0f calls for",
			least, most, interval);
	else if (!enough)
		result_inconclusive(result, "the interval of %.0f is too long for this workload",
				    interval);
	else
		result_pass(result, "SPE wrote %.2f to %.2f records for each %.0f instructions",
			    least, most, interval);
}

static void judge_rate(struct evidence *in, const struct analysis *analysis, struct result *result)
{
	struct table *table = table_open(in, &phase_table);
	struct phased *phased = phased_load(in);
	struct phase_row row;
	struct tally *tally;

	(void)analysis;
	if (!phased)
		return;
	tally = evidence_allocate(in, sizeof(*tally));
	tally->phased = phased;
	phased_walk(in, take_sample, tally);
	while (table_next(table, &row) && cpus_has(&phased->cpus, row.cpu)) {
		tally->instructions[row.cpu] += row.instructions;
		tally->phases[row.cpu]++;
	}
	if (phased_filtered(in))
		result_skip(result, "the filter in --spe-terms discards records");
	else
		judge_tally(tally, fmax((double)fact(in, "interval"), 1), result);
	/* The interval that perf passed on is in the recording. */
	if (phased->period == (uint64_t)fact(in, "interval"))
		result->suspects &= ~SUSPECT_PERF;
	phased_free(phased);
}

static void judge(struct evidence *in, struct result *result)
{
	judge_with_file_checks(in, judge_rate, CHECK_TRACE, result);
}

CASE(spe_rate) = {
	.name = "spe-rate",
	.claim = "SPE writes records at the rate that its interval sets",
	.needs = PHASED_NEEDS | NEED_INSTRUCTIONS,
	.variant = &(const struct phased_shape){ .phases = 8,
						 .mean_phase_ns = 2 * NS_PER_MS,
						 .spacing_ns = 50 * NS_PER_US,
						 .count_instructions = true },
	.record = record_phased,
	.judge = judge,
};
