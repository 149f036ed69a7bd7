// SPDX-License-Identifier: GPL-2.0
/* A snapshot of a buffer that has wrapped holds whole records, in order and with right times. */
#include "cases/spe/modes.h"
#include "live/perf_tool.h"

/* Half of it may be lost to a partial stop, and the rest must still hold enough records. */
#define BUFFER_BYTES (32 << 10)
#define SPACING_NS (25 * NS_PER_US)
#define PHASES 2048
#define SINCE_PERF "5.16"

static int record(struct evidence *out, const struct plan *plan, struct error *error)
{
	/* Only the last bufferful is judged, so it must hold many markers. */
	struct phased_shape shape = { .phases = PHASES,
				      .spacing_ns = SPACING_NS,
				      .keeps_few = true };
	AUTO_STRLIST struct strlist options = { 0 };
	struct plan sized = some_spe_cpus(plan, MANY_CPUS);
	int64_t buffer_ns;
	int status;

	strlist_add(&options, "--snapshot=e");
	/* Over a bufferful of the smallest records. With large pages that takes longer phases. */
	buffer_ns = (int64_t)add_aux_buffer(&options, BUFFER_BYTES) / SMALLEST_RECORD * SPACING_NS;
	shape.mean_phase_ns = buffer_ns * 3 / 2 / shape.phases;
	sized.variant = &shape;
	status = record_phased_with(out, &sized, &options, &(struct strlist){ 0 }, error);
	if (status < 0 && !perf_since(plan->perf, SINCE_PERF))
		return record_skip(error, "this perf cannot take SPE snapshots; use a newer one");
	return status;
}

static void judge_wraps(const struct spe_stats *stats, struct result *result)
{
	judge_mode(stats, stats->snapshot_wraps, "snapshot_wraps", "wraps of a snapshot buffer",
		   result);
}

static void judge(struct evidence *in, struct result *result)
{
	judge_phased(in, 0, judge_wraps, result);
}

CASE(spe_snapshot) = {
	.name = "spe-snapshot",
	.claim = "a snapshot of a wrapped SPE buffer decodes, with right timestamps",
	.needs = PHASED_NEEDS,
	.since_perf = SINCE_PERF,
	.witnesses = spe_witnesses,
	.reproduce =
		"perf record --snapshot=e -m,8 -e arm_spe/ts_enable=1,period=16384/u -- ls -R /usr\n"
		"perf script --ns --itrace=i1i -F cpu,time,ip",
	.record = record,
	.judge = judge,
};
