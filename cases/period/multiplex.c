/* The raw count of a multiplexed event still balances its periods and its twin. */

#include "cases/period/sampler.h"

/* A PMU has at most 31 counters and one for cycles. */
#define MOST_COUNTERS 32

struct crowd {
	struct event events[MOST_COUNTERS];
	size_t count;
};

static void disperse(struct crowd *crowd)
{
	while (crowd->count)
		event_close(&crowd->events[--crowd->count]);
}

/* The largest group that the PMU accepts, which can run only while ours does not. */
static int step(struct sampler *sampler, struct error *error)
{
	struct perf_event_attr attr = sampled_attr(&sampled_cycles);
	struct crowd *crowd = sampler->drill->state;
	struct error full;

	if (!sampler->polls) {
		disperse(crowd);
		if (event_open_on(crowd->events, &attr, 0, sampler->cpu, NULL, error))
			return -1;
		for (crowd->count = 1; crowd->count < MOST_COUNTERS; crowd->count++) {
			/* Each new member stops and restarts our event. */
			sampler_stopped(sampler);
			if (event_open_on(&crowd->events[crowd->count], &attr, 0, sampler->cpu,
					  crowd->events, &full))
				break;
		}
	}
	return sampler_work(sampler, error);
}

static int record(struct evidence *out, const struct plan *plan, struct error *error)
{
	struct crowd crowd = { 0 };
	struct drill drill = {
		&sampled_cycles,     .period = USUAL_PERIOD, .company = COUNTING_TWIN,
		.multiplexed = true, .step = step,	     .state = &crowd
	};
	int status = sampler_run(out, plan, &drill, error);

	disperse(&crowd);
	return status;
}

static void judge(struct evidence *in, struct result *result)
{
	postings_judge(in, result);
	require_seen(result, postings_with(in, CAUSE_MULTIPLEXED), MIN_SAMPLES,
		     "samples came under multiplexing");
}

CASE(period_multiplex) = {
	.name = "period-multiplex",
	.claim = "under multiplexing the sample periods add up to the raw count",
	.needs = NEED_CYCLES,
	.record = record,
	.judge = judge,
};
