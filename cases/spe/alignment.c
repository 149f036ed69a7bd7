// SPDX-License-Identifier: GPL-2.0
/* Each SPE sample's time lies between the software events around the code that it sampled. */
#include "cases/spe/offset.h"
#include "cases/spe/phased.h"

#define REPRODUCE(terms)                                                                                                    \
	"perf record --sample-cpu -e arm_spe/ts_enable=1," terms                                                            \
	"period=16384/u -e page-faults/period=1/u -e minor-faults/period=1/u -- awk 'BEGIN { while (i++ < 20000) a[i] }'\n" \
	"perf script --ns --itrace=i1i -F cpu,time,event,ip"
#define WRONG_OUTPUT \
	"From a page-faults line to the minor-faults line that follows it, the CPU is in the kernel. Where it is wrong, instructions lines, which are SPE samples of user space, are printed between the two, or, if the error is longer than the command, before the first fault or long after the last."

static void judge(struct evidence *in, struct result *result)
{
	judge_phased(in, spe_judge_alignment, result);
}

CASE(spe_alignment) = {
	.name = "spe-alignment",
	.claim = "SPE timestamps line up with software events",
	.needs = PHASED_NEEDS,
	.witnesses = spe_witnesses,
	.reproduce = REPRODUCE(""),
	.wrong_output = WRONG_OUTPUT,
	.experiments = &spe_offset_experiments,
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
	.reproduce = REPRODUCE("pct_enable=1,"),
	.wrong_output = WRONG_OUTPUT,
	.experiments = &spe_offset_experiments,
	.variant = &(const struct phased_shape){ .phases = 384,
						 .mean_phase_ns = 40 * NS_PER_US,
						 .spacing_ns = 12 * NS_PER_US,
						 .terms = "pct_enable=1" },
	.record = record_phased,
	.judge = judge,
};
