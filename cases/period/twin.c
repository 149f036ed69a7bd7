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
	double compared = 0, parted = 0, drift = 0, last_gap = NAN;
	struct sample_row row;
	struct table *table;

	judge(in, result);
	if (result->status != STATUS_PASS)
		return;
	table = table_open(in, &samples_table);
	while (table_next(table, &row)) {
		double gap = (double)row.sample.count - (double)row.sample.twin;

		if (row.kind == ROW_SAMPLE && !isnan(last_gap) && !row.sample.sched_outs) {
			compared++;
			parted += gap != last_gap;
			drift += gap - last_gap;
		}
		last_gap = row.kind == ROW_SAMPLE ? gap : row.kind == ROW_POLL ? last_gap : NAN;
	}
	if (compared < MIN_SAMPLES) {
		result_inconclusive(result, "only %.0f samples came without a switch", compared);
	} else if (parted > compared / 2) {
		/* Only the account limits what the intervals that were not compared add. */
		double most =
			fmax(fmax(-result->measurement.low, result->measurement.high), fabs(drift));

		result_fail(
			result, DIAGNOSIS_DIVERGED, SUSPECT_HARDWARE | SUSPECT_KERNEL,
			"a sampling event and its twin part at %.0f of %.0f overflows, by %s instructions in all",
			parted, compared, show_amount(drift).text);
		result_measure(result, "events", drift < 0 ? -most : drift,
			       drift < 0 ? drift : most, 0);
	} else {
		result_note(result, "the twins stay exactly level through %.0f of %.0f overflows",
			    compared - parted, compared);
	}
}

CASE(period_twin_exact) = {
	.name = "period-twin-exact",
	.claim = "an overflow costs a sampling event none of the instructions that its twin counts",
	.needs = NEED_ARM64 | NEED_INSTRUCTIONS | NEED_KERNEL_EVENTS,
	.record = record_exact,
	.judge = judge_exact,
};
