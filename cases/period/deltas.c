// SPDX-License-Identifier: GPL-2.0
/* Each sample carries the period of its own interval, also while the period is changing. */

#include "cases/period/sampler.h"
#include "check/period/account_stats.h"

#define SLOW_HZ 500
#define SWING 8 /* times as fast */
#define SAMPLES_PER_SWING 12
#define MIN_CHANGES 8

/* The kernel moves the period an eighth of the way at each sample, so no two are alike. */
static int step(struct sampler *sampler, struct error *error)
{
	int64_t hz = sampler->config->hz * (sampler->samples / SAMPLES_PER_SWING % 2 ? SWING : 1);

	if (sampler->samples >= SAMPLES_PER_SWING && sampler->period != hz &&
	    sampler_set_period(sampler, hz, error))
		return -1;
	return sampler_work(sampler, error);
}

static const struct sampler_config config = { &sampled_cycles, .hz = SLOW_HZ,
					      .samples = 5 * SAMPLES_PER_SWING, .step = step };

static void judge(struct evidence *in, struct result *result)
{
	struct account *account = samples_account(in);

	account_judge(account, MIN_SAMPLES, result);
	require_seen(result, account_followed_changes(account), MIN_CHANGES,
		     "changes of period stood out from the skid");
	account_free(account);
}

CASE(period_deltas) = {
	.name = "period-deltas",
	.claim = "each sample's period is the count since the sample before it",
	.needs = NEED_CYCLES,
	.variant = &config,
	.record = sampler_record,
	.judge = judge,
};
