// SPDX-License-Identifier: GPL-2.0
/* A sampling event keeps its own account as the sibling of another that samples. */

#include "cases/period/sampler.h"

static const struct sampler_config config = { &sampled_cycles, .period = USUAL_PERIOD,
					      .group_mode = SAMPLING_LEADER };

CASE(period_group) = {
	.name = "period-group",
	.claim = "a sibling's sample periods add up to its count while its leader samples too",
	.needs = NEED_CYCLES,
	.variant = &config,
	.record = sampler_record,
	.judge = samples_judge,
};
