// SPDX-License-Identifier: GPL-2.0
/* A count and a period go past 2^32 on a counter that is 32 bits wide. */

#include "base/process.h"
#include "cases/period/sampler.h"
#include "check/period/account_stats.h"
#include "live/machine.h"

#define PERIOD ((INT64_C(1) << 32) + (1 << 20))
#define STEP_NS (20 * NS_PER_MS)
/* A minute: enough for a core of 75 MHz. */
#define MOST_STEPS 3000

struct idling {
	bool is_counted;
	int64_t twin; /* before the last step */
};

/*
 * Where cycles count on while the CPU is idle, as in an emulator, sleeping is far cheaper. Other
 * work can make it look so for a while, so every step must show it.
 */
static int step(struct sampler *sampler, struct error *error)
{
	struct idling *idling = sampler->config->state;
	int64_t end_ns = monotonic_ns() + STEP_NS;

	(void)error;
	if (sampler->polls)
		idling->is_counted &= sampler->twin - idling->twin >= STEP_NS / 2;
	else
		idling->is_counted = sampler->config->cpu_wide;
	idling->twin = sampler->twin;
	sampler->done = sampler->polls >= MOST_STEPS || sampler->twin > 5 * PERIOD / 2;
	if (idling->is_counted)
		sleep_ns(STEP_NS);
	while (monotonic_ns() < end_ns)
		busy_loop(100000);
	return 0;
}

static bool may_count_cpu(int cpu)
{
	struct perf_event_attr attr = sampled_attr(&sampled_cycles);
	struct error ignored;
	struct event event;

	if (event_open_on(&event, &attr, -1, cpu, NULL, &ignored))
		return false;
	event_close(&event);
	return true;
}

/* It takes seconds, and the arithmetic is the driver's: one CPU of each PMU will do. */
static int record(struct evidence *out, const struct plan *plan, struct error *error)
{
	struct idling idling = { 0 };
	struct sampler_config config = { &sampled_cycles, .period = PERIOD,
					 .samples = 1,	  .group_mode = COUNTING_TWIN,
					 .step = step,	  .state = &idling };
	struct plan few = *plan;
	AUTO_FREE struct pmu *pmus = NULL;
	size_t pmu_count = core_pmus_find(&pmus);

	few.cpus = (struct cpus){ 0 };
	for (size_t i = 0; i < pmu_count; i++) {
		cpus_intersect(&pmus[i].cpus, &plan->cpus);
		cpus_add(&few.cpus, cpus_next(&pmus[i].cpus, -1));
	}
	if (!cpus_count(&few.cpus))
		cpus_add(&few.cpus, cpus_next(&plan->cpus, -1));
	config.cpu_wide = may_count_cpu(cpus_next(&few.cpus, -1));
	return sampler_run(out, &few, &config, error);
}

static void judge(struct evidence *in, struct result *result)
{
	struct account *account = samples_account(in);

	account_judge(account, 1, result);
	account_free(account);
}

CASE(period_wrap) = {
	.name = "period-wrap",
	.claim = "a count and a period longer than 32 bits are kept whole",
	.needs = NEED_CYCLES,
	.record = record,
	.judge = judge,
};
