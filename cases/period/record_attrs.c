// SPDX-License-Identifier: GPL-2.0
/* An event's own terms win over perf record's options, which win over its defaults. */
#include <time.h>

#include "cases/attrs.h"

#define CPU_CLOCK .type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_CPU_CLOCK
#define TASK_CLOCK .type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_TASK_CLOCK
#define FAULTS .type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_PAGE_FAULTS
#define MINOR_FAULTS .type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_PAGE_FAULTS_MIN

#define HAS_PERIOD(event, period)                     \
	{ event, ATTR_FLAG(freq, 0) },                \
	{                                             \
		event, ATTR_IS(sample_period, period) \
	}
#define HAS_FREQUENCY(event, hz)                \
	{ event, ATTR_FLAG(freq, 1) },          \
	{                                       \
		event, ATTR_IS(sample_freq, hz) \
	}
#define SAMPLES(bit) ATTR_BITS(sample_type, bit, true)

#define MOST_DEMANDS 24

/* The frequencies are low, as perf keeps to perf_event_max_sample_rate. */
static const struct {
	const char *options;
	struct attr_demand demands[MOST_DEMANDS];
} commands[] = {
	{ "--no-inherit -c 700001 -e {cpu-clock,page-faults/period=13/,task-clock,minor-faults/freq=29/}:uS",
	  {
		  HAS_PERIOD(CPU_CLOCK, 700001),
		  { CPU_CLOCK, SAMPLES(PERF_SAMPLE_READ) },
		  { CPU_CLOCK, ATTR_BITS(read_format, PERF_FORMAT_GROUP, true) },
		  { CPU_CLOCK, ATTR_BITS(read_format, PERF_FORMAT_ID, true) },
		  { CPU_CLOCK, ATTR_FLAG(inherit, 0) },
		  HAS_PERIOD(FAULTS, 13),
		  HAS_PERIOD(TASK_CLOCK, 0),
		  HAS_FREQUENCY(MINOR_FAULTS, 29),
		  { TASK_CLOCK, ATTR_FLAG(disabled, 0) },
		  { TASK_CLOCK, ATTR_FLAG(exclude_kernel, 1) },
	  } },
	{ "-F 97 --data --sample-cpu --stat -k CLOCK_MONOTONIC_RAW -e cpu-clock:uD -e page-faults/period=11,no-inherit/u -e task-clock/freq=31/u",
	  {
		  HAS_FREQUENCY(CPU_CLOCK, 97),
		  { CPU_CLOCK, SAMPLES(PERF_SAMPLE_PERIOD) },
		  { CPU_CLOCK, SAMPLES(PERF_SAMPLE_TIME) },
		  { CPU_CLOCK, SAMPLES(PERF_SAMPLE_CPU) },
		  { CPU_CLOCK, ATTR_FLAG(pinned, 1) },
		  { CPU_CLOCK, ATTR_FLAG(inherit, 1) },
		  { CPU_CLOCK, ATTR_FLAG(inherit_stat, 1) },
		  { CPU_CLOCK, ATTR_FLAG(enable_on_exec, 1) },
		  { CPU_CLOCK, ATTR_FLAG(exclude_user, 0) },
		  { CPU_CLOCK, ATTR_FLAG(use_clockid, 1) },
		  { CPU_CLOCK, ATTR_IS(clockid, CLOCK_MONOTONIC_RAW) },
		  HAS_PERIOD(FAULTS, 11),
		  { FAULTS, SAMPLES(PERF_SAMPLE_ADDR) },
		  { FAULTS, ATTR_FLAG(inherit, 0) },
		  { FAULTS, ATTR_FLAG(pinned, 0) },
		  HAS_FREQUENCY(TASK_CLOCK, 31),
		  { TASK_CLOCK, SAMPLES(PERF_SAMPLE_PERIOD) },
	  } },
	{ "--all-user -c 17 -g -e page-faults -e cpu-clock/freq=53,call-graph=no/ -e {task-clock/period=900001/,minor-faults}",
	  {
		  HAS_PERIOD(FAULTS, 17),
		  { FAULTS, SAMPLES(PERF_SAMPLE_CALLCHAIN) },
		  /* With this, the kernel would sample every page fault. */
		  { FAULTS, ATTR_BITS(sample_type, PERF_SAMPLE_PERIOD, false) },
		  { FAULTS, ATTR_FLAG(exclude_kernel, 1) },
		  { FAULTS, ATTR_FLAG(exclude_user, 0) },
		  HAS_FREQUENCY(CPU_CLOCK, 53),
		  { CPU_CLOCK, SAMPLES(PERF_SAMPLE_PERIOD) },
		  { CPU_CLOCK, ATTR_BITS(sample_type, PERF_SAMPLE_CALLCHAIN, false) },
		  HAS_PERIOD(TASK_CLOCK, 900001),
		  HAS_PERIOD(MINOR_FAULTS, 17),
	  } },
};

static int record(struct evidence *out, const struct plan *plan, struct error *error)
{
	struct attr_recorder recorder = { out, .plan = plan };

	for (size_t i = 0; i < ARRAY_SIZE(commands); i++) {
		if (attrs_record(&recorder, commands[i].options, error))
			return -1;
		for (size_t j = 0; j < MOST_DEMANDS && commands[i].demands[j].field; j++)
			attrs_demand(&recorder, &commands[i].demands[j]);
	}
	return 0;
}

CASE(period_record_attrs) = {
	.name = "period-record-attrs",
	.claim =
		"perf record opens each event with the period, frequency and flags that were asked for",
	.needs = NEED_PERF_TOOL,
	.reproduce =
		"perf record -c 700001 -e '{cpu-clock,page-faults/period=13/}:S' --no-inherit -- true\n"
		"perf evlist -v",
	.wrong_output =
		"Where it is wrong, cpu-clock has another sample_period than 700001, or an event's sample_type lacks READ.",
	.record = record,
	.judge = judge_attrs,
};
