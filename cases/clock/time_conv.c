// SPDX-License-Identifier: GPL-2.0
/* The TIME_CONV record that perf writes converts ticks as the mmap page does. */
#include "api/case.h"
#include "cases/facts.h"
#include "cases/recorded.h"
#include "check/time/timing.h"
#include "check/time/timing_state.h"
#include "live/machine.h"
#include "live/perf_tool.h"
#include "live/workload/workload.h"

/* Each is rounded, and the kernel may have moved its epoch between the two. */
#define ALLOWANCE_NS 2
#define POINTS 64

static int do_nothing(const struct strlist *arguments, struct error *error)
{
	(void)arguments, (void)error;
	return 0;
}

WORKLOAD(nothing) = { "nothing", do_nothing };

static int record(struct evidence *out, const struct plan *plan, struct error *error)
{
	AUTO_STRLIST struct strlist options = { 0 }, workload = { 0 };
	int status;

	strlist_add_all(&options, "-e", "dummy:u", "--per-thread", "-m", "1", NULL);
	strlist_add(&workload, "nothing");
	status = perf_record(out, plan, PERF_DATA, &options, &workload, error);
	if (status || record_page_facts(out, error))
		return -1;
	fact_set(out, "ticks", (int64_t)counter_read());
	fact_set(out, "cntfrq_hz", (int64_t)counter_hz());
	return 0;
}

/* Over the minute from now, so that a wrong rate shows as well as a wrong epoch. */
static void compare(struct evidence *in, const struct time_conv *written, struct result *result)
{
	struct time_conv page = fact_conv(in);
	struct timing *timing = timing_new();

	for (uint64_t i = 0; i < POINTS; i++) {
		uint64_t ticks = fact(in, "ticks") + i * fact(in, "cntfrq_hz");
		uint64_t true_ns = ticks_to_ns(&page, ticks);

		timing_add(timing, &(struct observation){ -1, ticks, ticks_to_ns(written, ticks),
							  true_ns, true_ns, ALLOWANCE_NS });
	}
	/* The page that perf read is not the one that we read, so the kernel stays a suspect. */
	timing_judge(timing,
		     &(struct timing_claim){ .subject = "time from perf's TIME_CONV",
					     .conv = &page,
					     .min_samples = POINTS,
					     .suspects = SUSPECT_KERNEL | SUSPECT_PERF },
		     result);
	timing_free(timing);
}

static void judge(struct evidence *in, struct result *result)
{
	AUTO_READER struct reader *reader = read_recorded(in, NULL, NULL);

	if (!reader)
		return;
	if (!reader_recording(reader)->time_conv_bytes)
		result_fail(
			result, DIAGNOSIS_MISSING, SUSPECT_PERF,
			"perf wrote no TIME_CONV, though the page offers one; it takes perf 5.10");
	else
		compare(in, &reader_recording(reader)->conv, result);
}

CASE(clock_time_conv) = {
	.name = "clock-time-conv",
	.claim = "perf's TIME_CONV record converts as the page does",
	.needs = NEED_TIME_ZERO | NEED_PERF_TOOL,
	.record = record,
	.judge = judge,
};
