/* A sampling event keeps its own account as the sibling of another that samples. */

#include "cases/period/sampler.h"

static const struct drill drill = { &sampled_cycles, .period = USUAL_PERIOD,
				    .company = SAMPLING_LEADER };

CASE(period_group) = {
	.name = "period-group",
	.claim = "a sibling's sample periods add up to its count while its leader samples too",
	.needs = NEED_CYCLES,
	.variant = &drill,
	.record = sampler_record,
	.judge = postings_judge,
};
