/* The counter runs at the rate that CNTFRQ says, by a clock that does not depend on it. */
#include <math.h>

#include "base/process.h"
#include "cases/counter/rows.h"
#include "live/machine.h"
#include "live/outside.h"

/* Two crystals of up to 100 ppm each, and the 500 ppm by which NTP may slew a host's clock. */
#define TOLERANCE_PPM 700
/* A pass must tell usual crystals apart; the closest, 24 and 24.576 MHz, differ by 24,000 ppm. */
#define BOUND_PPM 10000
#define MOST_READINGS 5
/* Each of two readings a second apart may be this uncertain, and still meet the bound. */
#define SHARP_NS (4 * NS_PER_MS)

const struct table_type outside_table = { "outside", "before_ticks after_ticks outside_ns",
					  sizeof(struct outside_reading) };

static int record(struct evidence *out, const struct plan *plan, struct error *error)
{
	struct table *table = table_create(out, &outside_table);
	struct outside_reading reading;
	uint64_t sharp_ticks;

	/* CNTFRQ must come from the CPU whose counter is read. */
	if (pin_to_cpu(cpus_next(&plan->cpus, -1), error))
		return -1;
	sharp_ticks = counter_hz() * SHARP_NS / NS_PER_S;
	fact_set(out, "cntfrq_hz", (int64_t)counter_hz());
	fact_set_text(out, "outside_clock", outside_name());
	for (int taken = 0, sharp = 0; sharp < 2 && taken < MOST_READINGS; taken++) {
		/* An RTC's next second comes within the rest of this one. */
		sleep_ns(taken ? MAX(taken == 1 ? plan->duration_ns : 0, 900 * NS_PER_MS) : 0);
		if (outside_read(&reading, error))
			return -1;
		table_add(table, &reading);
		sharp += reading.after_ticks - reading.before_ticks <= sharp_ticks;
	}
	return 0;
}

static double fast_by_ppm(uint64_t ticks, double hz, int64_t outside_ns)
{
	return ((double)(int64_t)ticks / hz * 1e9 / (double)outside_ns - 1) * 1e6;
}

static void judge(struct evidence *in, struct result *result)
{
	struct table *table = table_open(in, &outside_table);
	double hz = (double)fact(in, "cntfrq_hz"), low = -INFINITY, high = INFINITY;
	const char *clock = fact_text(in, "outside_clock", "outside clock");
	struct outside_reading readings[MOST_READINGS];
	size_t count = 0;

	while (hz > 0 && count < MOST_READINGS && table_next(table, &readings[count]))
		count++;
	/* The narrowest pair, not an intersection: the outside clock's own rate may wander. */
	for (const struct outside_reading *to = readings; to < readings + count; to++) {
		for (const struct outside_reading *from = readings; from < to; from++) {
			int64_t apart_ns = to->outside_ns - from->outside_ns;
			double least =
				fast_by_ppm(to->before_ticks - from->after_ticks, hz, apart_ns);
			double most =
				fast_by_ppm(to->after_ticks - from->before_ticks, hz, apart_ns);

			if (apart_ns > 0 && most - least < high - low) {
				low = least;
				high = most;
			}
		}
	}
	result->samples = count;
	if (isinf(low)) {
		result_inconclusive(result,
				    "there are no two readings of the %s to compare with CNTFRQ",
				    clock);
		return;
	}
	result_measure(result, "ppm", floor(low), ceil(high), BOUND_PPM);
	if (low > TOLERANCE_PPM || high < -TOLERANCE_PPM) {
		result_fail(result, "drift", SUSPECT_HARDWARE | SUSPECT_FIRMWARE,
			    "by the %s the counter runs at %.0f to %.0f Hz, but CNTFRQ says %.0f",
			    clock, floor(hz * (1 + low / 1e6)), ceil(hz * (1 + high / 1e6)), hz);
		result_note(
			result,
			"the kernel and the mmap page both trust CNTFRQ, so all perf times agree with each other and are wrong by this ratio");
	} else if (fmax(high, -low) > BOUND_PPM) {
		result_inconclusive(
			result,
			"the %s gives the rate only to within %+.0f to %+.0f ppm; a longer --duration would decide",
			clock, floor(low), ceil(high));
	} else {
		result_pass(result, "by the %s the counter runs at CNTFRQ's %.0f Hz", clock, hz);
	}
}

CASE(counter_rate) = {
	.name = "counter-rate",
	.claim = "the counter runs at CNTFRQ by an outside clock",
	.needs = NEED_OUTSIDE_CLOCK,
	.record = record,
	.judge = judge,
};
