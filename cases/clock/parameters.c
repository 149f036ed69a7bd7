// SPDX-License-Identifier: GPL-2.0
/* The mmap page's parameters agree with each other and with the counter's rate, on every CPU. */
#include <inttypes.h>
#include <math.h>

#include "api/case.h"
#include "cases/facts.h"
#include "live/cpu_loop.h"
#include "live/event.h"
#include "live/machine.h"

/* The architecture's narrowest counter, and the widest shift that the ABI's formula can take. */
#define LEAST_MASK ((UINT64_C(1) << 56) - 1)
#define MOST_SHIFT 32

struct page_row {
	int64_t cpu;
	uint64_t hz, ticks, has_time, is_short, mult, shift, cycles, mask;
};

static const struct table_type pages = {
	"pages",
	"cpu cntfrq_hz ticks cap_user_time cap_user_time_short time_mult time_shift time_cycles time_mask",
	sizeof(struct page_row)
};

static int record(struct evidence *out, const struct plan *plan, struct error *error)
{
	struct cpu_loop loop = { .cpus = &plan->cpus, .rounds = 1 };
	struct table *table = table_create(out, &pages);
	struct page_time page;
	int status;

	fact_set_cpus(out, &plan->cpus);
	while ((status = cpu_loop_next(&loop, error)) > 0) {
		if (fresh_page_time(&page, error))
			return -1;
		table_add(table,
			  &(struct page_row){ loop.cpu, counter_hz(), page.ticks, page.has_time,
					      page.conv.is_short, page.conv.mult, page.conv.shift,
					      page.conv.cycles, page.conv.mask });
	}
	return status;
}

static const char *contradiction(const struct page_row *row)
{
	if (!row->has_time)
		return "cap_user_time_zero is set without cap_user_time";
	if (!row->mult || row->shift > MOST_SHIFT)
		return "time_mult is 0, or time_shift is above 32";
	if (row->is_short && (row->mask & (row->mask + 1) || row->mask < LEAST_MASK))
		return "time_mask is not that of a counter of 56 to 64 bits";
	if (row->is_short && ((row->ticks - row->cycles) & row->mask) > row->mask / 2)
		return "time_cycles lies in the future";
	return NULL;
}

static void judge(struct evidence *in, struct result *result)
{
	struct table *table = table_open(in, &pages);
	double low_ppm = INFINITY, high_ppm = -INFINITY;
	struct cpus affected = { 0 }, seen = { 0 };
	struct page_row row;

	result_inconclusive(result, "no page was read");
	while (table_next(table, &row)) {
		const char *wrong = contradiction(&row);
		/* time_mult may be one from the ideal; the kernel gives it at least 20 bits. */
		double rounding_ppm = 1e6 / (double)MAX(row.mult, 1 << 20);
		double ppm =
			(ldexp((double)row.mult * (double)row.hz, -(int)(row.shift & 63)) / 1e9 -
			 1) *
			1e6;

		result->samples++;
		cpus_add(&seen, row.cpu);
		low_ppm = fmin(low_ppm, ppm);
		high_ppm = fmax(high_ppm, ppm);
		result_measure(result, "ppm", low_ppm, high_ppm, rounding_ppm);
		if (wrong)
			result_fail(result, DIAGNOSIS_INCONSISTENT, SUSPECT_KERNEL,
				    "on the mmap page, %s", wrong);
		else if (fabs(ppm) > rounding_ppm)
			result_fail(
				result, DIAGNOSIS_DRIFT, SUSPECT_FIRMWARE | SUSPECT_KERNEL,
				"time_mult and time_shift are for a counter of %.0f Hz, but CNTFRQ is %" PRIu64
				" Hz (%+.1f ppm)",
				(double)row.hz / (1 + ppm / 1e6), row.hz, ppm);
		if (wrong || fabs(ppm) > rounding_ppm)
			cpus_add(&affected, row.cpu);
	}
	result_cpus(result, &affected);
	if (!result->samples || result->status == STATUS_FAIL)
		return;
	if (!covers_recorded_cpus(in, &seen))
		result_inconclusive(result, "the page was not read on every CPU");
	else
		result_pass(result,
			    "the page's parameters are consistent, and its rate is CNTFRQ's");
}

CASE(clock_parameters) = {
	.name = "clock-parameters",
	.claim = "the page's parameters agree with each other and with CNTFRQ",
	.needs = NEED_TIME_ZERO,
	.record = record,
	.judge = judge,
};
