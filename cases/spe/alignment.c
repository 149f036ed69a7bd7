// SPDX-License-Identifier: GPL-2.0
/* Each SPE sample's time lies between the software events around the code that it sampled. */
#include "cases/spe/phased.h"

static void judge(struct evidence *in, struct result *result)
{
	judge_phased(in, 0, spe_judge_alignment, result);
}

/* The two counters differ by CNTVOFF, which firmware must clear where the kernel cannot. */
static void judge_physical(struct evidence *in, struct result *result)
{
	judge_phased(in, SUSPECT_FIRMWARE, spe_judge_alignment, result);
}

CASE(spe_alignment) = {
	.name = "spe-alignment",
	.claim = "SPE timestamps line up with software events",
	.needs = PHASED_NEEDS,
	.witnesses = spe_witnesses,
	.reproduce =
		"perf record -e arm_spe/ts_enable=1,period=16384/u -e page-faults/period=1/u -- ls\n"
		"perf script --ns --itrace=i1i -F cpu,time,event,ip",
	.variant = &(const struct phased_shape){ .phases = 512,
						 .mean_phase_ns = 40 * NS_PER_US,
						 .spacing_ns = 12 * NS_PER_US },
	.record = record_phased,
	.judge = judge,
};

CASE(spe_physical_time) = {
	.name = "spe-physical-time",
	.claim = "SPE timestamps line up with pct_enable too",
	.needs = PHASED_NEEDS | NEED_ROOT,
	.witnesses = spe_witnesses,
	.reproduce =
		"perf record -e arm_spe/ts_enable=1,pct_enable=1,period=16384/u -e page-faults/period=1/u -- ls\n"
		"perf script --ns --itrace=i1i -F cpu,time,event,ip",
	.variant = &(const struct phased_shape){ .phases = 384,
						 .mean_phase_ns = 40 * NS_PER_US,
						 .spacing_ns = 12 * NS_PER_US,
						 .terms = "pct_enable=1" },
	.record = record_phased,
	.judge = judge_physical,
};
