// SPDX-License-Identifier: GPL-2.0
/* Constant-rate cycles (CNT_CYCLES, Armv8.4) have the counter's rate, whether sampled or counted.
 */
#include <math.h>

#include "base/files.h"
#include "cases/period/sampler.h"
#include "live/machine.h"

#define CNT_CYCLES 0x4004
/* So many that the steps of the event and of the counter stay within RATIO_BOUND. */
#define RATE_LOOPS 500000
#define RATE_TRIES 8

static const struct sampled constant_cycles = { "constant-rate cycles", SOURCE_COUNTER,
						PERF_TYPE_RAW, CNT_CYCLES, 0 };

/* The event's count over one stretch of work, and the counter's ticks around it. */
struct rate_row {
	int64_t cpu, count, ticks;
};

static const struct table_type rates_table = { "rates", "cpu count ticks",
					       sizeof(struct rate_row) };

/* A PMU accepts any number: one of Armv8.0 cuts it to 10 bits, and counts L1D_CACHE. */
static void find_cpus(const struct plan *plan, struct cpus *able)
{
	AUTO_FREE struct pmu *pmus = NULL;
	size_t count = core_pmus_find(&pmus);
	int cpu;

	*able = (struct cpus){ 0 };
	for (size_t i = 0; i < count; i++) {
		AUTO_FREE char *alias = xasprintf(PMU_DIR "/%s/events/cnt_cycles", pmus[i].name);

		if (!file_exists(alias))
			continue;
		for_each_cpu(cpu, &pmus[i].cpus)
			if (cpus_has(&plan->cpus, cpu))
				cpus_add(able, cpu);
	}
}

static int measure_rate(void *table, int cpu, struct error *error)
{
	struct perf_event_attr attr = sampled_attr(&constant_cycles);
	struct event event;
	int status;

	attr.pinned = 1;
	status = event_open_on(&event, &attr, 0, cpu, NULL, error);
	for (int i = 0; !status && i < RATE_TRIES; i++) {
		uint64_t start_ticks = counter_read();
		int64_t before = 0, after = 0;

		status = event_read(&event, &before, sizeof(before), error);
		busy_loop(RATE_LOOPS);
		status = status ?: event_read(&event, &after, sizeof(after), error);
		table_add(table, &(struct rate_row){ cpu, after - before,
						     (int64_t)(counter_read() - start_ticks) });
	}
	event_close(&event);
	return status;
}

static int record(struct evidence *out, const struct plan *plan, struct error *error)
{
	/* It counts at the rate of the generic timer, and the period must outlast skid. */
	struct sampler_config config = { &constant_cycles,
					 .period = MAX(counter_hz() / 1000, USUAL_PERIOD / 2),
					 .group_mode = COUNTING_TWIN };
	struct plan able = *plan;

	find_cpus(plan, &able.cpus);
	if (!cpus_count(&able.cpus))
		return record_skip(error,
				   "no PMU here counts CNT_CYCLES (event 0x4004, from Armv8.4)");
	return run_on_each_cpu(&able.cpus, 0, measure_rate, table_create(out, &rates_table), error)
		       ?: sampler_run(out, &able, &config, error);
}

/* Time in the kernel or in another task only lowers a ratio, so each CPU's highest is the best. */
static void judge_rate(struct evidence *in, struct result *result)
{
	double *best = evidence_allocate(in, MAX_CPUS * sizeof(*best)), low = INFINITY, high = 0;
	struct table *table = table_open(in, &rates_table);
	struct cpus seen = { 0 };
	struct rate_row row;
	int cpu;

	while (table_next(table, &row)) {
		cpus_add(&seen, row.cpu);
		if (cpus_has(&seen, row.cpu) && row.ticks > 0)
			best[row.cpu] = fmax(best[row.cpu], (double)row.count / (double)row.ticks);
	}
	for_each_cpu(cpu, &seen) {
		low = fmin(low, best[cpu]);
		high = fmax(high, best[cpu]);
	}
	if (high > 1 + RATIO_BOUND) {
		result_fail(result, DIAGNOSIS_SCALED, SUSPECT_HARDWARE | SUSPECT_KERNEL,
			    "constant-rate cycles count at least %.3f times as fast as the counter",
			    high);
		result_measure(result, "ratio", high, high, RATIO_BOUND);
	} else if (!cpus_count(&seen) || low < 1 - RATIO_BOUND) {
		result_anomaly(
			result,
			"constant-rate cycles reached only %.3f of the counter's rate: the event is slow, or the machine is busy",
			fmin(low, high));
	} else {
		result_note(result, "they count at %.3f to %.3f of the counter's rate", low, high);
	}
}

static void judge(struct evidence *in, struct result *result)
{
	samples_judge(in, result);
	/* Older evidence has no rates. */
	if (result->status == STATUS_PASS && evidence_has(in, "rates.tsv"))
		judge_rate(in, result);
}

CASE(period_sum_constant_cycles) = {
	.name = "period-sum-constant-cycles",
	.claim = "constant-rate cycles have the counter's rate, and their periods add up to read()",
	.needs = NEED_ARM64 | NEED_CYCLES,
	.record = record,
	.judge = judge,
};
