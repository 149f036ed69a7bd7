/* A snapshot of a buffer that has wrapped holds whole records, in order and with right times. */
#include "cases/spe/modes.h"

#define BUFFER_BYTES (16 << 10)

static int record(struct evidence *out, const struct plan *plan, struct error *error)
{
	struct phased_shape shape = { .mean_phase_ns = MODE_PHASE_NS,
				      .spacing_ns = MODE_SPACING_NS };
	struct strlist options = { 0 };
	struct plan sized = *plan;
	int64_t lap_ns;
	int status;

	strlist_add(&options, "--snapshot=e");
	/* Two laps of the smallest records. With large pages that takes longer phases. */
	lap_ns =
		(int64_t)add_aux_buffer(&options, BUFFER_BYTES) / SMALLEST_RECORD * MODE_SPACING_NS;
	shape.phases = 640;
	shape.mean_phase_ns = MAX(MODE_PHASE_NS, 2 * lap_ns / shape.phases);
	sized.variant = &shape;
	status = record_phased_with(out, &sized, &options, &(struct strlist){ 0 }, error);
	strlist_free(&options);
	return status;
}

static void judge(struct evidence *in, struct result *result)
{
	judge_mode(in, "snapshot_wraps", "wraps of a snapshot buffer", result);
}

CASE(spe_snapshot) = {
	.name = "spe-snapshot",
	.claim = "a snapshot of a wrapped SPE buffer decodes, with right timestamps",
	.needs = PHASED_NEEDS,
	.reproduce =
		"perf record --snapshot=e -m,4 -e arm_spe/ts_enable=1,period=16384/u -- ls -R /usr\n"
		"perf script --ns --itrace=i1i -F cpu,time,ip",
	.record = record,
	.judge = judge,
};
