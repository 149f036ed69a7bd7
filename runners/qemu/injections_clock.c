/* The faults and quirks of fixtures/model/clock. */
#include "runners/qemu/injection.h"

#define CLOCK(word, in_module, text) \
	.name = (word), .help = (text), .module = "clock", .parameter = (in_module)
#define VALUE(unit, usual, least, most) \
	.value_name = (unit), .default_value = (usual), .min = (least), .max = (most)
#define SHIFT(usual_ns) VALUE("NS", usual_ns, -3600 * NS_PER_S, 3600 * NS_PER_S)

FAULT(time_offset_epoch) = {
	CLOCK("time-offset-epoch", "offset_epoch",
	      "time_offset is -now, as on arm64 before Linux 5.9"),
};
FAULT(time_zero_skew) = {
	CLOCK("time-zero-skew", "zero_skew_ns", "time_zero is NS too high"),
	SHIFT(50 * NS_PER_US),
};
FAULT(time_zero_lost) = {
	CLOCK("time-zero-lost", "zero_lost", "time_zero is 0, so ticks are only scaled"),
};
FAULT(time_zero_absent) = {
	CLOCK("time-zero-absent", "zero_absent", "the page lacks cap_user_time_zero"),
};
FAULT(raw_ticks) = {
	CLOCK("raw-ticks", "raw_ticks", "the page, and so TIME_CONV, converts a tick to 1 ns"),
};
FAULT(time_mult_drift) = {
	CLOCK("time-mult-drift", "mult_ppm", "time_mult is PPM too high"),
	VALUE("PPM", 500, -500000, 500000),
};
FAULT(time_epoch_reread) = {
	CLOCK("time-epoch-reread", "reread_ns",
	      "each update of the page moves its epoch by up to NS"),
	VALUE("NS", 20 * NS_PER_US, 1, NS_PER_S),
};
FAULT(time_overflow) = {
	CLOCK("time-overflow", "overflow",
	      "times lose what ticks times time_mult loses past 64 bits"),
};
FAULT(time_short_counter) = {
	CLOCK("time-short-counter", "short_mask",
	      "converted time wraps as a counter of BITS would"),
	VALUE("BITS", 25, 8, 55),
};
FAULT(time_suspend) = {
	CLOCK("time-suspend", "suspend_ns",
	      "the kernel's epoch moves by NS, 400 ms after a page is mapped"),
	VALUE("NS", NS_PER_MS, 1, NS_PER_S),
};
FAULT(time_conv_skew) = {
	CLOCK("time-conv-skew", "conv_skew_ns", "the time_zero that perf reads is NS too high"),
	SHIFT(50 * NS_PER_US),
};
FAULT(time_running_skew) = {
	CLOCK("time-running-skew", "running_skew_ns", "the page's time_running is NS too high"),
	SHIFT(50 * NS_PER_US),
};
FAULT(time_stale_inactive) = {
	CLOCK("time-stale-inactive", "stale_inactive",
	      "a waiting event's page is not updated, as before Linux 5.15"),
};
FAULT(time_stale_sleep) = {
	CLOCK("time-stale-sleep", "stale_sleep", "no page is updated when its task runs again"),
};

FAULT(counter_low_bits) = {
	CLOCK("counter-low-bits", "low_bits",
	      "some reads have their low bits all 1 (Allwinner A64)"),
};
FAULT(counter_carry) = {
	CLOCK("counter-carry", "at_carry",
	      "the read at a carry of bit 32 is wrong (Cortex-A73 858921)"),
};
FAULT(counter_glitch) = {
	CLOCK("counter-glitch", "anywhere",
	      "some reads are wrong at any value (Freescale A-008585)"),
};
FAULT(counter_plus_32) = {
	CLOCK("counter-plus-32", "plus_32", "some reads are 32 ticks ahead (HiSilicon 161010101)"),
};
FAULT(counter_step_back) = {
	CLOCK("counter-step-back", "step_back", "the counter falls by TICKS once, and stays down"),
	VALUE("TICKS", 100000, 1, 10000000),
};
FAULT(counter_cpu_skew) = {
	CLOCK("counter-cpu-skew", "cpu_skew_ns",
	      "the last CPU's counter is NS ahead, as by its own CNTVOFF"),
	SHIFT(50 * NS_PER_US),
};
FAULT(counter_cpu_frequency) = {
	CLOCK("counter-cpu-frequency", "cpu_frequency_hz", "the last CPU's CNTFRQ reads HZ"),
	VALUE("HZ", 19200000, 1, UINT32_MAX),
};

QUIRK(counter_coarse) = {
	CLOCK("counter-coarse", "coarse_ticks",
	      "user space reads the counter through a trap, in steps of TICKS"),
	VALUE("TICKS", 42, 1, 156),
};
