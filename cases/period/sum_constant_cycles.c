// SPDX-License-Identifier: GPL-2.0
/* Constant-rate cycles (CNT_CYCLES, Armv8.4) have one scale, whether sampled or counted. */

#include "cases/period/sampler.h"
#include "live/machine.h"

#define CNT_CYCLES 0x4004
#define PROBE_LOOPS 1000000

static const struct sampled constant_cycles = { "constant-rate cycles", SOURCE_COUNTER,
						PERF_TYPE_RAW, CNT_CYCLES, 0 };

/* A PMU accepts any event number, and counts nothing for one that it lacks. */
static int probe(void *context, int cpu, struct error *error)
{
	struct perf_event_attr attr = sampled_attr(&constant_cycles);
	struct event event;
	uint64_t count = 0;
	int status;

	if (event_open_on(&event, &attr, 0, cpu, NULL, error))
		return 0;
	spin(0, PROBE_LOOPS);
	status = event_read(&event, &count, sizeof(count), error);
	event_close(&event);
	if (count)
		cpus_add(context, cpu);
	return status;
}

static int record(struct evidence *out, const struct plan *plan, struct error *error)
{
	/* It counts at the rate of the generic timer, and the period must outlast skid. */
	struct sampler_config config = { &constant_cycles,
					 .period = MAX(counter_hz() / 1000, USUAL_PERIOD / 2),
					 .group_mode = COUNTING_TWIN };
	struct plan able = *plan;

	able.cpus = (struct cpus){ 0 };
	if (run_on_each_cpu(&plan->cpus, 0, probe, &able.cpus, error))
		return -1;
	if (!cpus_count(&able.cpus))
		return record_skip(error,
				   "no PMU here counts CNT_CYCLES (event 0x4004, from Armv8.4)");
	return sampler_run(out, &able, &config, error);
}

CASE(period_sum_constant_cycles) = {
	.name = "period-sum-constant-cycles",
	.claim =
		"the sample periods of constant-rate cycles add up to read() and to a counting twin",
	.needs = NEED_CYCLES,
	.record = record,
	.judge = samples_judge,
};
