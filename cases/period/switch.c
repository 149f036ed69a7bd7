// SPDX-License-Identifier: GPL-2.0
/* An overflow gives a sample even if the task is switched out before the interrupt is taken. */

#include <sys/prctl.h>

#include "api/defect.h"
#include "base/process.h"
#include "cases/period/sampler.h"
#include "live/machine.h"

/* A nap that is too short ends before the task has slept. */
#define FIRST_NAP_NS (10 * NS_PER_US)
#define LONGEST_NAP_NS NS_PER_MS
#define TRIAL_NAPS 8
/* The workload vouches for a gap only if it polled several times within it. */
#define NAPS_PER_PERIOD 10
#define MIN_SWITCHES 200

struct naps {
	int64_t length_ns;
	int64_t least_events, last_count;
};

static int64_t nap_length_ns(void)
{
	int64_t length_ns;

	for (length_ns = FIRST_NAP_NS; length_ns < LONGEST_NAP_NS; length_ns *= 2) {
		int64_t before = own_switches();

		for (int i = 0; i < TRIAL_NAPS; i++)
			sleep_ns(length_ns);
		if (own_switches() - before >= TRIAL_NAPS)
			break;
	}
	return length_ns;
}

static int step(struct sampler *sampler, struct error *error)
{
	struct naps *naps = sampler->config->state;
	int64_t events = sampler->count - naps->last_count;

	naps->least_events = sampler->polls <= 1 ? INT32_MAX : MIN(naps->least_events, events);
	naps->last_count = sampler->count;
	if (sampler->polls == TRIAL_NAPS &&
	    NAPS_PER_PERIOD * naps->least_events > sampler->period &&
	    sampler_set_period(sampler, NAPS_PER_PERIOD * naps->least_events, error))
		return -1;
	sleep_ns(naps->length_ns);
	return 0;
}

static int record(struct evidence *out, const struct plan *plan, struct error *error)
{
	struct naps naps = { 0 };
	struct sampler_config config = { &sampled_cycles, .period = USUAL_PERIOD / 4,
					 .rules = RULE_OWNS_SCHED_OUTS, .step = step,
					 .state = &naps };

	prctl(PR_SET_TIMERSLACK, 1);
	naps.length_ns = nap_length_ns();
	return sampler_run(out, plan, &config, error);
}

static void judge(struct evidence *in, struct result *result)
{
	struct sample_row row;
	uint64_t switches = 0;
	struct table *table;

	samples_judge(in, result);
	table = table_open(in, &samples_table);
	/* A throttle would explain whatever vanished beside it. */
	while (table_next(table, &row))
		switches += row.sample.causes & CAUSE_UNTHROTTLE ? 0 : row.sample.sched_outs;
	require_seen(result, switches, MIN_SWITCHES,
		     "context switches happened outside a throttle");
	if (!result_is(result, DIAGNOSIS_DROPPED) || !result->samples)
		return;
	result_note(result, "the task slept at least %s times", show_unsigned(switches).text);
	result_defect(result, "overflow-lost-at-switch");
}

CASE(period_switch) = {
	.name = "period-switch",
	.claim = "no overflow vanishes when the task sleeps often",
	.needs = NEED_CYCLES | NEED_KERNEL_EVENTS,
	.reproduce =
		"perf record -e cycles:S --no-inherit -c 100000 -- perf bench sched pipe -l 20000\n"
		"perf report -D | grep value | cat -n | tail -n 1 # fewer samples than the count (in hex) / 100000",
	.wrong_output =
		"Where it is wrong, the line's number, which counts the samples, is well below its value (in hexadecimal) divided by 100000.",
	.record = record,
	.judge = judge,
};
