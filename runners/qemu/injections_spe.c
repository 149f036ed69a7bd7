/* The faults and quirks of fixtures/model/spe. */
#include "runners/qemu/injection.h"

#define YEAR_NS (NS_PER_S * 3600 * 24 * 365)
#define SWITCH(word, in_module, text) \
	.name = (word), .help = (text), .module = "spe", .parameter = (in_module)
#define TIME(default_ns) \
	.value_name = "NS", .default_value = (default_ns), .min = -YEAR_NS, .max = YEAR_NS

FAULT(spe_skew) = {
	SWITCH("spe-skew", "skew_ns", "SPE timestamps are late by NS on every CPU"),
	TIME(50 * NS_PER_US),
};
FAULT(spe_cpu_skew) = {
	SWITCH("spe-cpu-skew", "cpu_skew_ns", "SPE timestamps are late by NS on the last CPU"),
	TIME(200 * NS_PER_US),
};
FAULT(spe_drift) = {
	SWITCH("spe-drift", "drift_ppm", "SPE time runs fast by PPM from a recording's start"),
	.value_name = "PPM",
	.default_value = 500,
	.min = -1000000,
	.max = 1000000,
};
FAULT(spe_step) = {
	SWITCH("spe-step", "step_ns", "SPE time jumps by NS after a recording's 1,000th record"),
	TIME(NS_PER_MS),
};
FAULT(spe_spike) = {
	SWITCH("spe-spike", "spike_ns", "one SPE timestamp in 400 is late by NS"),
	TIME(NS_PER_MS),
};
FAULT(spe_physical) = {
	SWITCH("spe-physical", "physical_ns",
	       "SPE always stamps a physical counter, NS ahead of the virtual"),
	TIME(1500 * NS_PER_MS),
};
FAULT(spe_pct_skew) = {
	SWITCH("spe-pct-skew", "pct_skew_ns", "SPE timestamps are late by NS with pct_enable only"),
	TIME(50 * NS_PER_US),
};
FAULT(spe_rate) = {
	SWITCH("spe-rate", "rate_divisor", "SPE samples N times less often than its interval says"),
	.value_name = "N",
	.default_value = 4,
	.min = 2,
	.max = 1000,
};
FAULT(spe_zero) = {
	SWITCH("spe-zero", "zero", "every SPE timestamp is 0"),
};
FAULT(spe_stuck) = {
	SWITCH("spe-stuck", "stuck", "SPE repeats a recording's first timestamp"),
};
FAULT(spe_backwards) = {
	SWITCH("spe-backwards", "backwards", "SPE time runs backwards from a recording's start"),
};
FAULT(spe_no_timestamps) = {
	SWITCH("spe-no-timestamps", "no_timestamps", "SPE ignores ts_enable"),
};
FAULT(spe_wrong_context) = {
	SWITCH("spe-wrong-context", "wrong_context", "SPE context packets name the wrong task"),
};
FAULT(spe_silent_cpu) = {
	SWITCH("spe-silent-cpu", "silent_cpu", "the last CPU writes no SPE record"),
};
FAULT(spe_no_resume) = {
	SWITCH("spe-no-resume", "no_resume",
	       "the last CPU writes no more SPE records once its buffer has overflowed"),
};
FAULT(spe_no_probe) = {
	SWITCH("spe-no-probe", "no_probe",
	       "firmware keeps the SPE buffer, so the driver does not probe"),
};

QUIRK(spe_padding) = {
	SWITCH("spe-padding", "padding", "SPE records are padded to 64 bytes"),
	.on_by_default = true,
};
QUIRK(spe_unretired) = {
	SWITCH("spe-unretired", "unretired",
	       "one SPE sample in 10 never retires, and lies in code 16 to 64 bytes on"),
	.on_by_default = true,
};
QUIRK(spe_latency) = {
	SWITCH("spe-latency", "latency",
	       "operations take up to 2,000 cycles, and are stamped anywhere in them"),
	.on_by_default = true,
};
QUIRK(spe_collisions) = {
	SWITCH("spe-collisions", "collisions", "one SPE buffer in 8 loses a sample to a collision"),
	.on_by_default = true,
};
QUIRK(spe_layouts) = {
	SWITCH("spe-layouts", "layouts",
	       "SPE records vary in size, packet order, padding and events width"),
};
QUIRK(spe_extended_headers) = {
	SWITCH("spe-extended-headers", "extended_headers",
	       "the PC and latency packets have two-byte headers"),
};
QUIRK(spe_unknown_packets) = {
	SWITCH("spe-unknown-packets", "unknown_packets",
	       "SPE records hold an implementation-defined packet"),
};
QUIRK(spe_el2) = {
	SWITCH("spe-el2", "el2", "kernel PCs and context packets are of EL2, as under VHE"),
};
QUIRK(spe_zero_context) = {
	SWITCH("spe-zero-context", "zero_context", "SPE context packets hold 0"),
};
QUIRK(spe_absent_context) = {
	SWITCH("spe-absent-context", "absent_context", "SPE records have no context packet"),
};
QUIRK(spe_partial) = {
	SWITCH("spe-partial", "partial",
	       "half of the full SPE buffers end inside a record, with data lost"),
};
QUIRK(spe_masked_samples) = {
	SWITCH("spe-masked-samples", "masked_samples",
	       "SPE samples the kernel with interrupts masked, and in mid-switch"),
};
