// SPDX-License-Identifier: GPL-2.0
/* The recording has a TIME_CONV record, and that can describe a real counter. */
#include <inttypes.h>
#include <stdlib.h>

#include "base/units.h"
#include "check/advice.h"
#include "check/check.h"

/* Slower than a watch crystal, or faster than any core's clock. */
#define MIN_COUNTER_HZ 3e4
#define MAX_COUNTER_HZ 2e10

struct clock_check {
	const struct recording *recording;
	uint64_t latest_ns; /* on perf's clock, of any record that came after TIME_CONV */
};

static void *begin(struct analysis *analysis)
{
	struct clock_check *check = xcalloc(1, sizeof(*check));

	check->recording = analysis->recording;
	return check;
}

static void note_time(void *state, const struct record *record)
{
	struct clock_check *check = state;

	if (record->type == RECORD_TIME_CONV)
		check->latest_ns = 0;
	else if (record->event && !record->event->attr.use_clockid)
		check->latest_ns = MAX(check->latest_ns, record->sample.time_ns);
}

static void judge(const struct clock_check *check, const struct time_conv *conv,
		  struct result *result)
{
	const unsigned int suspects = SUSPECT_KERNEL | SUSPECT_PERF;
	/* The kernel set the epoch before perf read it, and so before any later record. */
	int64_t epoch_ahead_ns = (int64_t)(ticks_to_ns(conv, conv->cycles) - check->latest_ns);
	double hz = conv->mult ? 1e9 / ns_per_tick(conv) : 0;

	if (!conv->mult) {
		result_fail(result, DIAGNOSIS_STUCK, suspects,
			    "time_mult is 0, so every tick converts to the same time");
	} else if (conv->shift > 63 || conv->mult > UINT32_MAX) {
		result_fail(result, DIAGNOSIS_INVALID, suspects,
			    "time_mult %" PRIu64 " and time_shift %" PRIu64
			    " are more than the mmap page can hold",
			    conv->mult, conv->shift);
	} else if (hz < MIN_COUNTER_HZ || hz > MAX_COUNTER_HZ) {
		result_fail(result, DIAGNOSIS_DRIFT, suspects | SUSPECT_FIRMWARE,
			    "time_mult and time_shift describe a counter of %.6g Hz", hz);
	} else if (conv->is_short && (!conv->mask || conv->mask & (conv->mask + 1))) {
		result_fail(result, DIAGNOSIS_INVALID, suspects,
			    "time_mask %#" PRIx64 " is not the mask of a counter", conv->mask);
	} else if (conv->is_short && check->latest_ns && epoch_ahead_ns > 0) {
		result_fail(result, DIAGNOSIS_OFFSET, suspects,
			    "time_cycles, a moment before the recording, converts to %s after its "
			    "last record",
			    show_ns(epoch_ahead_ns).text);
		result_note(result, "time_zero does not match the epoch of the kernel's clock");
	} else {
		result_pass(result, "TIME_CONV describes a %.6g MHz counter", hz / 1e6);
	}
}

static void finish(void *state, struct analysis *analysis)
{
	const struct recording *recording = analysis->recording;
	struct result *result = analysis_result(analysis, "clock-time-conv");

	analysis->time_conv = result;
	if (recording->conv_is_placeholder) {
		result_skip(result, "its TIME_CONV is a placeholder that describes no counter, so "
				    "there is no conversion of counter ticks");
		result_note(result,
			    "hiperf always writes one; perf record writes the kernel's own values");
		return;
	}
	if (!recording->time_conv_bytes || !recording->conv.has_zero) {
		result_skip(result,
			    "it has no TIME_CONV record, so counter ticks cannot be converted");
		result_note(result, "%s", advice(recording, WANT_TIME_CONV));
		return;
	}
	judge(state, &recording->conv, result);
}

CHECK(clock) = {
	.name = "clock-",
	.begin = begin,
	.record = note_time,
	.finish = finish,
	.release = free,
};
