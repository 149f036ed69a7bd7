/* The faults and quirks of fixtures/model/ete. */
#include "runners/qemu/injection.h"

#define IN_ETE(word, in_module, text) \
	.name = (word), .help = (text), .module = "ete", .parameter = (in_module)
#define NANOSECONDS(usual, least, most) \
	.value_name = "NS", .default_value = (usual), .min = (least), .max = (most)
/* A stamp cannot be earlier than the counter's zero, which is about a second before any case. */
#define SKEW(usual) NANOSECONDS(usual, -NS_PER_S / 2, NS_PER_S * 3600 * 24)

FAULT(etm_zero) = {
	IN_ETE("etm-zero", "zero", "every ETM timestamp is 0"),
};
FAULT(etm_cpu_zero) = {
	IN_ETE("etm-cpu-zero", "cpu_zero", "every ETM timestamp of the last CPU is 0"),
};
FAULT(etm_intermittent_zero) = {
	IN_ETE("etm-intermittent-zero", "zero_every",
	       "every ETM timestamp is 0 in one recording of N"),
	.value_name = "N",
	.default_value = 5,
	.min = 1,
	.max = 1000000,
};
FAULT(etm_stuck) = {
	IN_ETE("etm-stuck", "stuck", "ETM repeats a recording's first timestamp"),
};
FAULT(etm_skew) = {
	IN_ETE("etm-skew", "skew_ns", "ETM timestamps are late by NS on every CPU"),
	SKEW(200 * NS_PER_US),
};
FAULT(etm_cpu_skew) = {
	IN_ETE("etm-cpu-skew", "cpu_skew_ns", "ETM timestamps are late by NS on the last CPU"),
	SKEW(200 * NS_PER_US),
};
FAULT(etm_backwards) = {
	IN_ETE("etm-backwards", "backwards_ns", "one ETM timestamp in 100 falls back by NS"),
	NANOSECONDS(NS_PER_MS, 0, NS_PER_S / 2),
};
FAULT(etm_no_timestamps) = {
	IN_ETE("etm-no-timestamps", "no_timestamps", "ETM ignores the timestamp term"),
};
FAULT(etm_silent_cpu) = {
	IN_ETE("etm-silent-cpu", "silent_cpu", "no trace of the last CPU reaches its buffer"),
};

QUIRK(etm_repeats) = {
	IN_ETE("etm-repeats", "repeats", "an ETM timestamp comes up to 8 times in a row"),
	.on_by_default = true,
};
QUIRK(etm_timebase) = {
	IN_ETE("etm-timebase", "own_timebase",
	       "ETM stamps with a 19.2 MHz clock of its own, and ts_source is -1"),
};
QUIRK(etm_wraps) = {
	IN_ETE("etm-wraps", "wraps",
	       "ETM writes 25 times the trace, so that buffers wrap in mid-packet"),
};
QUIRK(etm_overflows) = {
	IN_ETE("etm-overflows", "overflows", "the trace unit often overflows and starts afresh"),
};
QUIRK(etm_slow_start) = {
	IN_ETE("etm-slow-start", "slow_start_ns",
	       "trace takes NS to start and to stop, as through funnels to a shared sink"),
	NANOSECONDS(100 * NS_PER_US, 0, NS_PER_MS),
};
