// SPDX-License-Identifier: GPL-2.0
/* SPE time is right when whole CPUs are traced, across switches and in the kernel too. */
#include "cases/spe/modes.h"

static int record(struct evidence *out, const struct plan *plan, struct error *error)
{
	AUTO_STRLIST struct strlist options = { 0 };
	struct plan few = trace_whole_cpus(plan, &options);

	return record_phased_with(out, &few, &options, &(struct strlist){ 0 }, error);
}

static void judge_whole_cpus(const struct spe_stats *stats, struct result *result)
{
	judge_mode(stats, stats->kernel_records, "kernel_records", "records from the kernel",
		   result);
}

static void judge(struct evidence *in, struct result *result)
{
	judge_phased(in, judge_whole_cpus, result);
}

/* The run fits in half the buffer, since after a full one the trace may stay off. */
CASE(spe_system_wide) = {
	.name = "spe-system-wide",
	.claim = "SPE timestamps are right in a system-wide recording, kernel samples included",
	.needs = PHASED_NEEDS | NEED_SYSTEM_WIDE | NEED_KERNEL_EVENTS,
	.witnesses = spe_witnesses,
	.reproduce = "perf record -a -e arm_spe/ts_enable=1,period=16384/ -- ls\n"
		     "perf script --ns --itrace=i1i --show-switch-events -F cpu,time,ip",
	.wrong_output =
		"Where it is wrong, samples at a user address are printed between a CPU's switch to the idle task and its next switch, or long before the first switch or after the last.",
	.variant = &(const struct phased_shape){ .phases = 1024,
						 .mean_phase_ns = MODE_PHASE_NS,
						 .spacing_ns = MODE_SPACING_NS / 2,
						 .system_wide = true },
	.record = record,
	.judge = judge,
};
