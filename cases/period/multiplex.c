// SPDX-License-Identifier: GPL-2.0
/* The raw count of a multiplexed event still balances its periods and its twin. */

#include "cases/period/sampler.h"

/* A PMU has at most 31 counters and one for cycles. */
#define MOST_COUNTERS 32

struct filler_events {
	struct event events[MOST_COUNTERS];
	size_t count;
};

static void close_fillers(struct filler_events *fillers)
{
	while (fillers->count)
		event_close(&fillers->events[--fillers->count]);
}

/* The largest group that the PMU accepts, which can run only while ours does not. */
static int step(struct sampler *sampler, struct error *error)
{
	struct perf_event_attr attr = sampled_attr(&sampled_cycles);
	struct filler_events *fillers = sampler->config->state;
	struct error full;

	if (!sampler->polls) {
		close_fillers(fillers);
		if (event_open_on(fillers->events, &attr, 0, sampler->cpu, NULL, error))
			return -1;
		for (fillers->count = 1; fillers->count < MOST_COUNTERS; fillers->count++) {
			/* Each new member stops and restarts our event. */
			sampler_stopped(sampler);
			if (event_open_on(&fillers->events[fillers->count], &attr, 0, sampler->cpu,
					  fillers->events, &full))
				break;
		}
	}
	return sampler_work(sampler, error);
}

static int record(struct evidence *out, const struct plan *plan, struct error *error)
{
	struct filler_events fillers = { 0 };
	struct sampler_config config = {
		&sampled_cycles,     .period = USUAL_PERIOD, .group_mode = COUNTING_TWIN,
		.multiplexed = true, .step = step,	     .state = &fillers
	};
	int status = sampler_run(out, plan, &config, error);

	close_fillers(&fillers);
	return status;
}

static void judge(struct evidence *in, struct result *result)
{
	samples_judge(in, result);
	require_seen(result, samples_with(in, CAUSE_MULTIPLEXED), MIN_SAMPLES,
		     "samples came under multiplexing");
}

CASE(period_multiplex) = {
	.name = "period-multiplex",
	.claim = "under multiplexing the sample periods add up to the raw count",
	.needs = NEED_CYCLES,
	.record = record,
	.judge = judge,
};
