/* The faults and quirks of fixtures/model/count. */
#include "runners/qemu/injection.h"

#define COUNT(word, in_module, text) \
	.name = (word), .help = (text), .module = "count", .parameter = (in_module)
#define NUMBER(word, usual, least, most) \
	.value_name = (word), .default_value = (usual), .min = (least), .max = (most)

FAULT(count_scale) = {
	COUNT("count-scale", "scale", "the count of a sampling event is multiplied by N"),
	NUMBER("N", 4, 2, 1000),
};
FAULT(count_twin_scale) = {
	COUNT("count-twin-scale", "twin_scale",
	      "the count of a hardware event that does not sample is multiplied by N"),
	NUMBER("N", 4, 2, 1000),
};
FAULT(count_jump) = {
	COUNT("count-jump", "jump", "at one overflow in 30, the count jumps by EVENTS"),
	NUMBER("EVENTS", 5000000, -1000000000, 1000000000),
};
FAULT(count_final_read) = {
	COUNT("count-final-read", "final_read",
	      "once a sampling event is disabled, read() is wrong by EVENTS"),
	NUMBER("EVENTS", 5000000, -1000000000, 1000000000),
};
FAULT(count_cut_32) = {
	COUNT("count-cut-32", "cut_32", "the driver's read of a 64-bit counter is cut to 32 bits"),
};
FAULT(count_wrap_32) = {
	COUNT("count-wrap-32", "wrap_32", "the count of a sampling event is kept in 32 bits"),
};
FAULT(count_pmc_width) = {
	COUNT("count-pmc-width", "wrong_width",
	      "the mmap page gives pmc_width 64 for 32, and 32 for 64"),
};
FAULT(count_no_reset) = {
	COUNT("count-no-reset", "ignore_reset", "PERF_EVENT_IOC_RESET leaves the count as it was"),
};
FAULT(period_lag) = {
	COUNT("period-lag", "lag",
	      "a sample of a hardware event carries the next interval's period"),
};
FAULT(period_drop) = {
	COUNT("period-drop", "drop_one_in", "one sample in N is discarded, with no LOST record"),
	NUMBER("N", 10, 2, 1000000),
};
FAULT(period_no_interrupt) = {
	COUNT("period-no-interrupt", "no_interrupt",
	      "the PMU counts, but its interrupt is not wired"),
};

QUIRK(period_skid) = {
	COUNT("period-skid", "skid", "each overflow interrupt skids by up to EVENTS, at random"),
	NUMBER("EVENTS", 20000, 0, 40000),
};
QUIRK(period_late) = {
	COUNT("period-late", "late_one_in",
	      "after one sample in N, interrupts stay masked for 1 to 2 ms"),
	NUMBER("N", 16, 0, 1000000),
};
QUIRK(period_keep_overflows) = {
	COUNT("period-keep-overflows", "keep_overflows",
	      "the driver keeps an overflow that is pending at a context switch"),
};
QUIRK(count_constant_cycles) = {
	COUNT("count-constant-cycles", "constant_cycles", "the PMU has the CNT_CYCLES event"),
};
