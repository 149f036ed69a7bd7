// SPDX-License-Identifier: GPL-2.0
/* Firmware set CNTFRQ, and to the same value on every CPU. */
#include <inttypes.h>

#include "cases/counter/rows.h"
#include "cases/facts.h"
#include "live/cpu_loop.h"
#include "live/machine.h"

const struct table_type frequency_table = { "frequencies", "cpu cntfrq_hz",
					    sizeof(struct frequency_row) };

static int record(struct evidence *out, const struct plan *plan, struct error *error)
{
	struct table *table = table_create(out, &frequency_table);
	struct cpu_loop loop = { .cpus = &plan->cpus, .rounds = 1 };
	int status;

	fact_set_cpus(out, &plan->cpus);
	while ((status = cpu_loop_next(&loop, error)) > 0)
		table_add(table, &(struct frequency_row){ loop.cpu, counter_hz() });
	return status;
}

static void judge(struct evidence *in, struct result *result)
{
	struct table *table = table_open(in, &frequency_table);
	struct frequency_row row, first = { 0 }, odd = { 0 };
	uint64_t least_hz = UINT64_MAX, most_hz = 0;
	struct cpus differing = { 0 }, seen = { 0 };

	while (table_next(table, &row)) {
		first = result->samples++ ? first : row;
		cpus_add(&seen, row.cpu);
		least_hz = MIN(least_hz, row.cntfrq_hz);
		most_hz = MAX(most_hz, row.cntfrq_hz);
		if (row.cntfrq_hz != first.cntfrq_hz) {
			cpus_add(&differing, row.cpu);
			odd = row;
		}
	}
	result_cpus(result, &differing);
	if (!result->samples) {
		result_inconclusive(result, "CNTFRQ was not read");
		return;
	}
	result_measure(result, "Hz", 0, (double)(most_hz - least_hz), 0);
	if (least_hz != most_hz)
		result_fail(result, DIAGNOSIS_DIVERGED, SUSPECT_FIRMWARE,
			    "CNTFRQ is %" PRIu64 " Hz on CPU %" PRId64 " but %" PRIu64
			    " Hz on CPU %" PRId64,
			    first.cntfrq_hz, first.cpu, odd.cntfrq_hz, odd.cpu);
	else if (!most_hz)
		result_fail(result, DIAGNOSIS_ZERO, SUSPECT_FIRMWARE, "CNTFRQ was never set");
	else if (!covers_recorded_cpus(in, &seen))
		result_inconclusive(result, "CNTFRQ was read only on %s", show_cpus(&seen).text);
	else
		result_pass(result, "CNTFRQ is %" PRIu64 " Hz on %s", most_hz,
			    show_cpus(&seen).text);
}

CASE(counter_frequency) = {
	.name = "counter-frequency",
	.claim = "CNTFRQ is set, and equal on all CPUs",
	.needs = NEED_ARM64,
	.record = record,
	.judge = judge,
};
