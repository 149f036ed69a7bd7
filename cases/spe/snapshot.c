// SPDX-License-Identifier: GPL-2.0
/* A snapshot of a buffer that has wrapped is full, of whole records in order and with right times.
 */
#include "cases/recorded.h"
#include "cases/spe/modes.h"
#include "check/range.h"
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
	int64_t buffer_ns, buffer_bytes;
	int status;

	strlist_add(&options, "--snapshot=e");
	/* Over a bufferful of the smallest records. With large pages that takes longer phases. */
	buffer_bytes = (int64_t)add_aux_buffer(&options, BUFFER_BYTES);
	buffer_ns = buffer_bytes / SMALLEST_RECORD * SPACING_NS;
	fact_set(out, "buffer_bytes", buffer_bytes);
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

struct cpu_bytes {
	double written, taken;
};

static void count_bytes(void *context, const struct record *record)
{
	struct cpu_bytes *by_cpu = context;

	if (record->type == PERF_RECORD_AUX && (uint32_t)record->sample.cpu < MAX_CPUS)
		by_cpu[record->sample.cpu].written += (double)record->aux.size;
	if (record->type == RECORD_AUXTRACE && (uint32_t)record->auxtrace.cpu < MAX_CPUS)
		by_cpu[record->auxtrace.cpu].taken += (double)record->payload_size;
}

static void judge(struct evidence *in, struct result *result)
{
	struct cpu_bytes *by_cpu = evidence_allocate(in, MAX_CPUS * sizeof(*by_cpu));
	double buffer_bytes = (double)fact_or(in, "buffer_bytes", 0);

	reader_close(read_recorded(in, count_bytes, by_cpu));
	for (int cpu = 0; cpu < MAX_CPUS; cpu++)
		if (by_cpu[cpu].written > buffer_bytes)
			expect_within(result, by_cpu[cpu].taken,
				      (struct allowed){ buffer_bytes, INFINITY, "bytes",
							SUSPECT_KERNEL | SUSPECT_PERF },
				      "after %s bytes of trace on CPU %d, the size of its snapshot",
				      show_amount(by_cpu[cpu].written).text, cpu);
	if (result->status == STATUS_FAIL)
		return;
	result_reset(result);
	judge_phased(in, judge_wraps, result);
}

CASE(spe_snapshot) = {
	.name = "spe-snapshot",
	.claim = "a snapshot of a wrapped SPE buffer is full and decodes, with right timestamps",
	.needs = PHASED_NEEDS,
	.since_perf = SINCE_PERF,
	.witnesses = spe_witnesses,
	.reproduce =
		"perf record --snapshot=e -m,8 -e arm_spe/ts_enable=1,period=16384/u -- ls -R /usr\n"
		"perf script --ns --itrace=i1i -F cpu,time,ip",
	.wrong_output =
		"Where it is wrong, perf script prints no sample, prints some twice, or gives times that go back on one CPU or lie after the command's end.",
	.record = record,
	.judge = judge,
};
