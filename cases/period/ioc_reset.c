// SPDX-License-Identifier: GPL-2.0
/* PERF_EVENT_IOC_RESET clears the count, and leaves the unfinished period as it is. */

#include "base/units.h"
#include "cases/period/sampler.h"

#define SAMPLES_PER_RESET 6
#define POLLS_INTO_PERIOD 4

struct resets {
	int64_t count, left;
	unsigned int at_sample;
};

/* The event is stopped meanwhile, so that what the reset takes is known exactly. */
static int reset(struct sampler *sampler, struct resets *resets, struct error *error)
{
	int64_t before, after;

	if (event_ioctl(&sampler->event, PERF_EVENT_IOC_DISABLE, 0, error) ||
	    sampler_read(sampler, &before, error))
		return -1;
	sampler_drain(sampler);
	if (event_ioctl(&sampler->event, PERF_EVENT_IOC_RESET, 0, error) ||
	    sampler_read(sampler, &after, error))
		return -1;
	sampler->base += before - after;
	sampler->next.sched_outs++;
	resets->count++;
	if (after)
		resets->left = after;
	resets->at_sample = sampler->samples + SAMPLES_PER_RESET;
	return event_ioctl(&sampler->event, PERF_EVENT_IOC_ENABLE, 0, error);
}

static int step(struct sampler *sampler, struct error *error)
{
	struct resets *resets = sampler->config->state;

	if (!sampler->polls)
		resets->at_sample = SAMPLES_PER_RESET;
	if (sampler->samples >= resets->at_sample &&
	    sampler->no_sample.polls >= POLLS_INTO_PERIOD && reset(sampler, resets, error))
		return -1;
	return sampler_work(sampler, error);
}

static int record(struct evidence *out, const struct plan *plan, struct error *error)
{
	struct resets resets = { 0 };
	struct sampler_config config = { &sampled_cycles, .period = USUAL_PERIOD, .step = step,
					 .state = &resets };
	int status = sampler_run(out, plan, &config, error);

	fact_set(out, "resets", resets.count);
	fact_set(out, "count_after_reset", resets.left);
	return status;
}

static void judge(struct evidence *in, struct result *result)
{
	int64_t left = fact(in, "count_after_reset");

	samples_judge(in, result);
	if (left && result->status != STATUS_FAIL) {
		result_fail(result, DIAGNOSIS_DIVERGED, SUSPECT_KERNEL,
			    "read() of a stopped event gives %s after PERF_EVENT_IOC_RESET",
			    show_count(left).text);
		result_measure(result, "events", (double)left, (double)left, 0);
	}
	require_seen(result, fact(in, "resets"), 2, "resets were made");
}

CASE(period_ioc_reset) = {
	.name = "period-ioc-reset",
	.claim = "PERF_EVENT_IOC_RESET clears the count and does not disturb the periods",
	.needs = NEED_CYCLES,
	.record = record,
	.judge = judge,
};
