// SPDX-License-Identifier: GPL-2.0
#include "tests/support/sim_pmu.h"

static bool chance(struct sim_pmu *pmu, uint64_t one_in)
{
	return one_in && !random_between(&pmu->random, 0, one_in - 1);
}

static void count(struct sim_pmu *pmu, int64_t events)
{
	pmu->count += events;
	pmu->left -= events;
}

static void rearm(struct sim_pmu *pmu)
{
	pmu->left = pmu->left <= -pmu->period ? pmu->period : pmu->left + pmu->period;
	pmu->armed = pmu->period;
}

struct count_sample sim_pmu_sample(struct sim_pmu *pmu)
{
	double scale = pmu->scale > 0 ? pmu->scale : 1;
	struct count_sample sample = { 0 };

	if (!pmu->armed)
		rearm(pmu);
	for (;;) {
		sample.events_no_sample += (int64_t)((double)pmu->left * scale);
		count(pmu, pmu->left + (int64_t)random_between(&pmu->random, 0, pmu->skid));
		if (chance(pmu, pmu->stall_one_in)) {
			int64_t stall = (int64_t)random_between(&pmu->random, 0, 10 * pmu->period);

			count(pmu, stall);
			sample.delay_ns += stall;
		}
		sample.period = pmu->armed;
		rearm(pmu);
		if (chance(pmu, pmu->switch_one_in))
			sample.sched_outs++;
		else if (!pmu->drop_one_in || ++pmu->overflows % pmu->drop_one_in)
			break;
	}
	if (pmu->lags)
		sample.period = pmu->armed;
	if (pmu->wanders)
		pmu->period = (int64_t)random_between(&pmu->random, 400000, 600000);
	sample.time_ns = pmu->count;
	sample.twin = pmu->count;
	sample.count = (int64_t)((double)pmu->count * scale);
	return sample;
}
