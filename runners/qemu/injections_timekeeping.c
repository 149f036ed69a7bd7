/* The quirks of fixtures/model/timekeeping. */
#include "runners/qemu/injection.h"

/* The default is what `adjtimex -t 10020` does, and the limits are the kernel's. */
QUIRK(clock_slew) = {
	.name = "clock-slew",
	.help = "adjtimex() makes CLOCK_MONOTONIC run PPM fast, as chrony does",
	.module = "timekeeping",
	.parameter = "slew_ppm",
	.value_name = "PPM",
	.default_value = 2000,
	.min = -100000,
	.max = 100000,
};

QUIRK(rtc_step) = {
	.name = "rtc-step",
	.help = "the RTC is set SECONDS ahead while it is being read",
	.module = "timekeeping",
	.parameter = "rtc_step_s",
	.value_name = "SECONDS",
	.default_value = 3,
	.min = -100000000,
	.max = 100000000,
};
