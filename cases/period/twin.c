// SPDX-License-Identifier: GPL-2.0
/* A sampling event counts the same as a twin in its group that only counts. */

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
