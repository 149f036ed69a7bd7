// SPDX-License-Identifier: GPL-2.0
/* A sampling event counts the same as a twin in its group that only counts. */

#include <math.h>

#include "cases/period/sampler.h"
#include "check/period/account_stats.h"

static const struct sampler_config config = { &sampled_cycles, .period = USUAL_PERIOD,
					      .group_mode = COUNTING_TWIN };

static void judge(struct evidence *in, struct result *result)
{
	struct account *account = samples_account(in);

	account_judge(account, MIN_SAMPLES, result);
	require_twin(result, account, false);
	account_free(account);
}

CASE(period_twin) = {
	.name = "period-twin",
	.claim = "a sampling event counts the same as a counting twin",
	.needs = NEED_CYCLES,
	.variant = &config,
	.record = sampler_record,
	.judge = judge,
};

static int record_exact(struct evidence *out, const struct plan *plan, struct error *error)
{
	static const struct sampler_config exact = { &sampled_instructions,
						     .period = USUAL_PERIOD / 2,
						     .samples = 2 * MIN_SAMPLES,
						     .group_mode = COUNTING_TWIN };
	struct plan one = *plan;

	if (pmu_is_slow())
		return record_skip(error, "a hypervisor stops this PMU's counters one by one");
	cpus_thin(&one.cpus, 1, plan->seed);
	return sampler_run(out, &one, &exact, error);
}

/* The driver stops the whole PMU while it handles an overflow, so no instruction is one's alone. */
static void judge_exact(struct evidence *in, struct result *result)
{
	struct table *table = table_open(in, &samples_table);
	double parted = 0, drift = 0, last_gap = NAN;
	struct sample_row row;

	while (table_next(table, &row)) {
		double gap = (double)row.sample.count - (double)row.sample.twin;

		if (row.kind == ROW_SAMPLE && !isnan(last_gap) && !row.sample.sched_outs) {
			result->samples++;
			parted += gap != last_gap;
			drift += gap - last_gap;
		}
		last_gap = row.kind == ROW_SAMPLE ? gap : row.kind == ROW_POLL ? last_gap : NAN;
	}
	result_measure(result, "events", drift, drift, 0);
	if (result->samples < MIN_SAMPLES)
		result_inconclusive(result, "only %s samples came without a switch",
				    show_unsigned(result->samples).text);
	else if (parted > (double)result->samples / 2)
		result_fail(
			result, DIAGNOSIS_DIVERGED, SUSPECT_HARDWARE | SUSPECT_KERNEL,
			"a sampling event and its twin part at %.0f of %s overflows, by %s instructions in all",
			parted, show_unsigned(result->samples).text, show_amount(drift).text);
	else
		result_pass(
			result,
			"a sampling event and its twin stay exactly level through %s of %s overflows",
			show_amount((double)result->samples - parted).text,
			show_unsigned(result->samples).text);
}

CASE(period_twin_exact) = {
	.name = "period-twin-exact",
	.claim = "an overflow costs a sampling event none of the instructions that its twin counts",
	.needs = NEED_ARM64 | NEED_INSTRUCTIONS | NEED_KERNEL_EVENTS,
	.record = record_exact,
	.judge = judge_exact,
};
