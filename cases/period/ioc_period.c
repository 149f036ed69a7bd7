// SPDX-License-Identifier: GPL-2.0
/* After PERF_EVENT_IOC_PERIOD samples come at the new period, and say so. */

#include "api/defect.h"
#include "cases/period/sampler.h"
#include "check/period/account_stats.h"

#define SAMPLES_BEFORE 8
#define FACTOR 4

static int step(struct sampler *sampler, struct error *error)
{
	bool changed = sampler->period >= FACTOR * sampler->config->period;

	/* Only the next interval tells a late sample from a dropped one, so leave that alone. */
	if (!changed && sampler->samples >= SAMPLES_BEFORE * (sampler->was_late ? 2 : 1) &&
	    sampler_set_period(sampler, FACTOR * sampler->period, error))
		return -1;
	return sampler_work(sampler, error);
}

static const struct sampler_config cycles = { &sampled_cycles, .period = USUAL_PERIOD,
					      .samples = 24, .step = step };
static const struct sampler_config cpu_clock = { &sampled_cpu_clock, .period = USUAL_PERIOD / 2,
						 .samples = 40, .step = step };

static void judge(struct evidence *in, struct result *result)
{
	samples_judge(in, result);
	require_seen(result, samples_with(in, CAUSE_NEW_PERIOD), 1, "changes of period were made");
}

static void judge_clock(struct evidence *in, struct result *result)
{
	struct account *account = samples_account(in);

	judge(in, result);
	if (result_is(result, DIAGNOSIS_SCALED) && account_has_stale_period(account))
		result_defect(result, "stale-clock-period");
	account_free(account);
}

CASE(period_ioc_period_cycles) = {
	.name = "period-ioc-period-cycles",
	.claim = "after PERF_EVENT_IOC_PERIOD samples of cycles have the new period",
	.needs = NEED_CYCLES,
	.variant = &cycles,
	.record = sampler_record,
	.judge = judge,
};

CASE(period_ioc_period_cpu_clock) = {
	.name = "period-ioc-period-cpu-clock",
	.claim = "after PERF_EVENT_IOC_PERIOD samples of cpu-clock have the new period",
	.variant = &cpu_clock,
	.record = sampler_record,
	.judge = judge_clock,
};
