// SPDX-License-Identifier: GPL-2.0
/*
 * Throttling withholds samples and says so. It may stop the count too, but it never adds to the
 * count, and never stops only a part of a group.
 */

#include "api/defect.h"
#include "cases/period/sampler.h"
#include "check/period/account_stats.h"

/* On a core of 1 GHz, 2.5 times the rate that the sysctl allows; and room for some polls. */
#define PERIOD 200000
#define SAMPLES 64
#define MIN_THROTTLES 4
/*
 * Each interrupt and each throttle leaves some doubt in a count that is to pass, so those cases
 * have as few of them as will do: 1.5 times the rate that is allowed, or twice half of that.
 */
#define CLOCK_PERIOD 330000
#define LONG_PERIOD 480000

#define LOW_RATE RATE_LIMIT("2000")
#define LOWER_RATE                                     \
	"sysctl kernel.perf_cpu_time_max_percent=25\n" \
	"sysctl kernel.perf_event_max_sample_rate=2000\n"

static const struct sampler_config cycles = { &sampled_cycles, .period = LONG_PERIOD,
					      .samples = 2 * SAMPLES,
					      .held_up_samples = 12 * SAMPLES };
static const struct sampler_config group = { &sampled_cycles, .period = PERIOD,
					     .samples = 2 * SAMPLES, .group_mode = COUNTING_TWIN,
					     .rules = RULE_OWNS_THROTTLE };
/* A read() brings the context's time up to date, which would hide a stale one. */
static const struct sampler_config cpu_clock = {
	&sampled_cpu_clock,	     .period = CLOCK_PERIOD,
	.samples = 2 * SAMPLES,	     .held_up_samples = 12 * SAMPLES,
	.rules = RULE_OWNS_THROTTLE, .no_polling = true
};
static const struct sampler_config task_clock = { &sampled_task_clock, .period = PERIOD,
						  .samples = 2 * SAMPLES,
						  .rules = RULE_OWNS_THROTTLE, .no_polling = true };

static void judge_throttled(struct evidence *in, struct result *result, const char *defect)
{
	struct account *account = samples_account(in);
	bool owned = fact(in, "rules") & RULE_OWNS_THROTTLE;
	struct span ratio;

	account_judge(account, MIN_SAMPLES, result);
	require_seen(result, samples_with(in, CAUSE_UNTHROTTLE), owned ? MIN_RATIOS : MIN_THROTTLES,
		     "throttles happened");
	if (owned && fact(in, "source") == SOURCE_COUNTER)
		require_twin(result, account, true);
	if (defect && result_is(result, DIAGNOSIS_DIVERGED) &&
	    account_twin_ratio(account, true, &ratio) && span_is_off(ratio, RATIO_BOUND))
		result_defect(result, defect);
	account_free(account);
}

static void judge(struct evidence *in, struct result *result)
{
	judge_throttled(in, result, NULL);
}

static void judge_group(struct evidence *in, struct result *result)
{
	judge_throttled(in, result, "throttled-group");
}

static void judge_task_clock(struct evidence *in, struct result *result)
{
	judge_throttled(in, result, "throttled-task-clock");
}

CASE(period_throttle_cycles) = {
	.name = "period-throttle-cycles",
	.claim = "the sample periods of throttled cycles add up to read()",
	.needs = NEED_CYCLES,
	.sysctls = RATE_LIMIT("1000"),
	.variant = &cycles,
	.record = sampler_record,
	.judge = judge,
};

CASE(period_throttle_group) = {
	.name = "period-throttle-group",
	.claim = "a throttled leader and its sibling stop and start together",
	.needs = NEED_CYCLES,
	.sysctls = LOW_RATE,
	.reproduce = LOWER_RATE
	"perf record -e '{cycles,cycles}:S' -c 100000 -- timeout 1 yes >/dev/null\n"
	"perf report -D | grep value | tail -n 2",
	.wrong_output =
		"The last two lines are the counts of the two events, in hexadecimal. Where it is wrong, the second is several times the first.",
	.variant = &group,
	.record = sampler_record,
	.judge = judge_group,
};

/* Throttling a clock event hung some kernels of 2025. */
CASE(period_throttle_cpu_clock) = {
	.name = "period-throttle-cpu-clock",
	.claim = "a throttled cpu-clock counts no more than the time that passed",
	.needs = NEED_INTRUSIVE,
	.sysctls = LOW_RATE,
	.variant = &cpu_clock,
	.record = sampler_record,
	.judge = judge,
};

CASE(period_throttle_task_clock) = {
	.name = "period-throttle-task-clock",
	.claim = "a throttled task-clock counts no more than the time that passed",
	.needs = NEED_INTRUSIVE,
	.sysctls = LOW_RATE,
	.reproduce = LOWER_RATE
	"perf record -e task-clock:S --no-inherit -c 100000 -- sh -c "
	"'i=0; while [ $i -lt 100000 ]; do i=$((i+1)); done'\n"
	"perf report -D | grep value | tail -n 1 # more nanoseconds than the command took",
	.wrong_output =
		"The value is the count in nanoseconds, in hexadecimal. Where it is wrong, it is more than the command took.",
	.variant = &task_clock,
	.record = sampler_record,
	.judge = judge_task_clock,
};
