// SPDX-License-Identifier: GPL-2.0
/*
 * The counter runs at the rate that CNTFRQ says, by a clock that does not depend on it. That clock
 * may be set at any moment, which spoils an interval or two between readings. A wrong rate shows in
 * every interval, and alike in each.
 */
#include <math.h>
#include <string.h>

#include "base/process.h"
#include "cases/counter/rows.h"
#include "live/machine.h"
#include "live/outside.h"

/* Two crystals of up to 100 ppm each, and the 500 ppm by which NTP lets a host's clock be off. */
#define TOLERANCE_PPM 700
/* The kernel lets adjtimex() change the tick by a tenth. */
#define SLEW_PPM 100000
/* A pass must tell usual crystals apart; the closest, 24 and 24.576 MHz, differ by 24,000 ppm. */
#define BOUND_PPM 10000
/* Setting an RTC one second on looks like a turn of its second, and so spoils two intervals. */
#define INTERVALS_TO_FAIL 3
#define LEAST_READINGS 5
#define MOST_READINGS 12

const struct table_type outside_table = { "outside", "before_ticks after_ticks outside_ns jumps?",
					  sizeof(struct outside_reading) };

struct readings {
	struct outside_reading items[MOST_READINGS];
	size_t count;
	double hz, tolerance_ppm;
};

/* By how much the counter is fast. Where the outside clock was set, it could be anything. */
struct rate {
	double low_ppm, high_ppm;
};

#define ANY_RATE ((struct rate){ -INFINITY, INFINITY })

static double width(struct rate rate)
{
	return rate.high_ppm - rate.low_ppm;
}

static bool is_known(struct rate rate)
{
	return isfinite(width(rate));
}

static bool is_wrong(const struct readings *readings, struct rate rate)
{
	return rate.low_ppm > readings->tolerance_ppm || rate.high_ppm < -readings->tolerance_ppm;
}

static bool meets_bound(struct rate rate)
{
	return fmax(rate.high_ppm, -rate.low_ppm) <= BOUND_PPM;
}

/* The outside clock's own rate may wander. */
static bool agree(struct rate a, struct rate b)
{
	return a.low_ppm <= b.high_ppm + TOLERANCE_PPM && b.low_ppm <= a.high_ppm + TOLERANCE_PPM;
}

static struct rate rate_between(const struct readings *readings, size_t first, size_t last)
{
	const struct outside_reading *from = &readings->items[first], *to = &readings->items[last];
	int64_t apart_ns = (int64_t)((uint64_t)to->outside_ns - (uint64_t)from->outside_ns);
	double due_ticks = (double)apart_ns * readings->hz / 1e9;

	if (due_ticks <= 0 || to->jumps)
		return ANY_RATE;
	return (struct rate){
		((double)(int64_t)(to->before_ticks - from->after_ticks) / due_ticks - 1) * 1e6,
		((double)(int64_t)(to->after_ticks - from->before_ticks) / due_ticks - 1) * 1e6
	};
}

/* Interval N ends at reading N. */
static struct rate interval(const struct readings *readings, size_t number)
{
	return rate_between(readings, number - 1, number);
}

static bool is_overwritten(const struct readings *readings, size_t number)
{
	struct rate rate = interval(readings, number);

	return !is_known(rate) || is_wrong(readings, rate);
}

static size_t count_overwritten(const struct readings *readings)
{
	size_t count = 0;

	for (size_t i = 1; i < readings->count; i++)
		count += is_overwritten(readings, i);
	return count;
}

/*
 * The most intervals that show one wrong rate, with none between them that contradicts it. The rate
 * spans the first few of them, since it is not known which the setting of the clock has spared.
 */
static size_t longest_wrong_rate(const struct readings *readings, struct rate *found)
{
	size_t most = 0;

	*found = ANY_RATE;
	for (size_t first = 1; first < readings->count; first++) {
		struct rate shared = interval(readings, first), span = shared;
		size_t count = 0;

		for (size_t i = first; i < readings->count; i++) {
			struct rate rate = interval(readings, i);

			if (!agree(shared, rate) || (i == first && !is_wrong(readings, rate)))
				break;
			if (!is_wrong(readings, rate))
				continue;
			shared = (struct rate){ fmax(shared.low_ppm, rate.low_ppm),
						fmin(shared.high_ppm, rate.high_ppm) };
			if (count++ < INTERVALS_TO_FAIL)
				span = (struct rate){ fmin(span.low_ppm, rate.low_ppm),
						      fmax(span.high_ppm, rate.high_ppm) };
		}
		if (count > most) {
			most = count;
			*found = span;
		}
	}
	return most;
}

/*
 * The narrowest rate between two readings after the last spoiled interval. One interval may look
 * right by chance where the clock is being set, so there it takes two.
 */
static struct rate latest_right_rate(const struct readings *readings)
{
	size_t start = 0, least = count_overwritten(readings) ? 2 : 1;
	struct rate best = ANY_RATE;

	for (size_t i = 1; i < readings->count; i++)
		if (is_overwritten(readings, i))
			start = i;
	for (size_t first = start; first + least < readings->count; first++) {
		for (size_t last = first + least; last < readings->count; last++) {
			struct rate rate = rate_between(readings, first, last);

			if (!is_wrong(readings, rate) && width(rate) < width(best))
				best = rate;
		}
	}
	return best;
}

static bool are_enough(const struct readings *readings)
{
	struct rate wrong;
	size_t count = longest_wrong_rate(readings, &wrong);

	return readings->count >= LEAST_READINGS &&
	       (count >= INTERVALS_TO_FAIL || meets_bound(latest_right_rate(readings)));
}

static int record(struct evidence *out, const struct plan *plan, struct error *error)
{
	struct table *table = table_create(out, &outside_table);
	struct readings readings = { .tolerance_ppm = TOLERANCE_PPM };

	/* CNTFRQ must come from the CPU whose counter is read. */
	if (pin_to_cpu(cpus_next(&plan->cpus, -1), error))
		return -1;
	readings.hz = (double)counter_hz();
	fact_set(out, "cntfrq_hz", (int64_t)counter_hz());
	fact_set_text(out, "outside_clock", outside_name());
	fact_set(out, "least_readings", LEAST_READINGS);
	for (; readings.count < MOST_READINGS && !are_enough(&readings); readings.count++) {
		struct outside_reading *next = &readings.items[readings.count];
		bool soaks = plan->duration_ns && readings.count == 1;

		sleep_ns(soaks ? plan->duration_ns : 0);
		if (outside_read(next, readings.count && !soaks ? next - 1 : NULL, error))
			return -1;
		table_add(table, next);
	}
	return 0;
}

/*
 * Older evidence mostly has one interval, so nothing can confirm it. A disagreement counts if it is
 * too small for the clock to have been set by whole seconds.
 */
static bool could_be_whole_seconds(const struct readings *readings)
{
	const struct outside_reading *from = readings->items, *to = from + readings->count - 1;

	return fabs((double)(int64_t)(to->after_ticks - from->after_ticks) / readings->hz -
		    ((double)to->outside_ns - (double)from->outside_ns) / 1e9) >= 0.5;
}

static void fail_for_rate(const struct readings *readings, const char *clock, struct rate rate,
			  struct result *result)
{
	result_fail(result, DIAGNOSIS_DRIFT, SUSPECT_HARDWARE | SUSPECT_FIRMWARE,
		    "by the %s the counter runs at %.0f to %.0f Hz, but CNTFRQ says %.0f", clock,
		    floor(readings->hz * (1 + rate.low_ppm / 1e6)),
		    ceil(readings->hz * (1 + rate.high_ppm / 1e6)), readings->hz);
	result_note(
		result,
		"the kernel and the mmap page both trust CNTFRQ, so all perf times agree with each other and are wrong by this ratio");
}

static void judge(struct evidence *in, struct result *result)
{
	struct table *table = table_open(in, &outside_table);
	const char *clock = fact_text(in, "outside_clock", "outside clock");
	/* Older evidence has the host's CLOCK_MONOTONIC, which a time daemon slews. */
	bool may_be_slewed = !strcmp(clock, "host");
	struct readings readings = { .hz = (double)fact(in, "cntfrq_hz"),
				     .tolerance_ppm = TOLERANCE_PPM };
	size_t wrong_count, overwritten;
	struct rate wrong, rate;
	bool is_confirmed, fails;

	while (readings.count < MOST_READINGS && table_next(table, &readings.items[readings.count]))
		readings.count++;
	result->samples = readings.count;
	overwritten = count_overwritten(&readings);
	wrong_count = longest_wrong_rate(&readings, &wrong);
	is_confirmed = wrong_count >= INTERVALS_TO_FAIL;
	fails = is_confirmed ||
		(wrong_count && wrong_count == readings.count - 1 &&
		 !fact_or(in, "least_readings", 0) && !could_be_whole_seconds(&readings));
	/* A clock that is a tenth slow makes the counter look a ninth fast. */
	if (may_be_slewed && wrong.high_ppm >= -SLEW_PPM - TOLERANCE_PPM &&
	    wrong.low_ppm <= SLEW_PPM / (1 - SLEW_PPM / 1e6) + 2 * TOLERANCE_PPM)
		fails = false;
	rate = fails || wrong_count > 1 ? wrong : latest_right_rate(&readings);
	if (is_known(rate))
		result_measure(result, "ppm", floor(rate.low_ppm), ceil(rate.high_ppm), BOUND_PPM);
	if (fails) {
		fail_for_rate(&readings, clock, rate, result);
		if (!is_confirmed)
			result_note(
				result,
				"there are too few readings to rule out that the %s was set by a fraction of a second; run the case again",
				clock);
	} else if (readings.hz <= 0) {
		result_anomaly(result, "CNTFRQ is 0, so there is no rate to check");
	} else if (overwritten && !strcmp(clock, OUTSIDE_HOST)) {
		result_anomaly(
			result,
			"the counter and the %s, which nothing sets, disagree in %zu of %zu intervals: the counter jumped, or one of the two machines was suspended",
			clock, overwritten, readings.count - 1);
	} else if (wrong_count > 1 || (overwritten && !is_known(rate))) {
		result_anomaly(
			result,
			"the counter and the %s disagree in %zu of %zu intervals, which the setting or slewing of that clock could also cause; run the case while nothing adjusts it",
			clock, overwritten, readings.count - 1);
	} else if (!is_known(rate)) {
		result_inconclusive(result,
				    "there are no two readings of the %s to compare with CNTFRQ",
				    clock);
	} else if (!meets_bound(rate)) {
		result_inconclusive(
			result,
			"the %s gives the rate only to within %+.0f to %+.0f ppm; a longer --duration would decide",
			clock, floor(rate.low_ppm), ceil(rate.high_ppm));
	} else if (!strcmp(clock, OUTSIDE_EFI_RTC)) {
		result_skip(
			result,
			"the counter agrees with the %s, but firmware may make that from this very counter; run through --target ssh:, where the host serves",
			clock);
	} else {
		result_pass(result, "by the %s the counter runs at CNTFRQ's %.0f Hz", clock,
			    readings.hz);
		if (overwritten)
			result_note(
				result,
				"in %zu of %zu intervals the %s or the counter jumped; the rate is from those after that",
				overwritten, readings.count - 1, clock);
	}
}

CASE(counter_rate) = {
	.name = "counter-rate",
	.claim = "the counter runs at CNTFRQ by an outside clock",
	.needs = NEED_ARM64 | NEED_OUTSIDE_CLOCK,
	.record = record,
	.judge = judge,
};
