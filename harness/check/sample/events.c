// SPDX-License-Identifier: GPL-2.0
#include "check/sample/events.h"

#include <time.h>

/* No core has reached 10 GHz, or retires 16 instructions in a cycle. */
#define MOST_CYCLES_PER_NS 10.0
#define MOST_INSTRUCTIONS_PER_CYCLE 16
/* Some events add up the entries of a queue in each cycle. */
#define MOST_EVENTS_PER_CYCLE 1024
/* Timers run on CLOCK_MONOTONIC, which adjtimex() can slew by 10.1%. */
#define MOST_SLEW 1.102
#define MOST_SLEW_OF_MONOTONIC 1.001
#define SHORTEST_TIMER_NS (10 * NS_PER_US)
/* A switch record and the switch itself can be this far apart. */
#define SWITCH_NS (2 * NS_PER_US)
/* perf inject gives an event that it makes from trace the first id of the trace, plus this. */
#define SYNTHESIZED_IDS 1000000000

static const char *clock_name(int32_t clockid)
{
	static const char *const names[] = { [CLOCK_REALTIME] = "CLOCK_REALTIME",
					     [CLOCK_MONOTONIC] = "CLOCK_MONOTONIC",
					     [CLOCK_MONOTONIC_RAW] = "CLOCK_MONOTONIC_RAW",
					     [CLOCK_BOOTTIME] = "CLOCK_BOOTTIME",
					     [CLOCK_TAI] = "CLOCK_TAI" };

	return (uint32_t)clockid < ARRAY_SIZE(names) && names[clockid] ? names[clockid]
								       : "an unknown clock";
}

static int32_t clockid_of(const struct recorded_event *event)
{
	return event->attr.use_clockid ? event->attr.clockid : -1;
}

struct sample_clock sample_clock(const struct recording *recording)
{
	int32_t clockid = recording->event_count ? clockid_of(recording->events[0]) : -1;
	struct sample_clock clock = { .name = "the perf clock (sched_clock)",
				      .skew_ns = CLOCK_STEP_NS + SWITCH_NS };

	if (clockid != -1) {
		clock.name = clock_name(clockid);
		clock.is_monotonic = clockid == CLOCK_MONOTONIC || clockid == CLOCK_BOOTTIME;
		clock.can_be_set = !clock.is_monotonic && clockid != CLOCK_MONOTONIC_RAW;
	} else if (!recording_is_arm(recording) && !recording->conv.has_zero) {
		/*
		 * Where sched_clock() may be unstable, each CPU's is only held within a tick of the
		 * last time that it read. The kernel offers no conversion then.
		 */
		clock.skew_ns = 2 * LONGEST_TICK_NS;
	}
	for (size_t i = 1; i < recording->event_count; i++)
		if (clockid_of(recording->events[i]) != clockid)
			return (struct sample_clock){ "several clocks", true, false,
						      clock.skew_ns };
	return clock;
}

static const char *why_unjudged(const struct recorded_event *event)
{
	const struct perf_event_attr *attr = &event->attr;

	if (!(attr->sample_type & PERF_SAMPLE_TIME))
		return "they have no timestamps (record with -T)";
	if (attr->write_backward)
		return "their ring buffer was written backwards, and overwritten";
	if (event->id_count == 1 && event->ids[0] > SYNTHESIZED_IDS)
		return "perf inject made them from trace";
	/* Those of --off-cpu have made-up times. */
	if (attr->type == PERF_TYPE_SOFTWARE && attr->config == PERF_COUNT_SW_BPF_OUTPUT)
		return "a BPF program or perf itself wrote them";
	return NULL;
}

static void describe_counter(struct sampled_event *sampled)
{
	const struct perf_event_attr *attr = &sampled->event->attr;
	/* The upper half of config may name a PMU. */
	uint32_t generic = attr->type == PERF_TYPE_HARDWARE ? (uint32_t)attr->config : UINT32_MAX;

	sampled->kind = SAMPLE_COUNTER;
	sampled->most_per_ns = MOST_CYCLES_PER_NS;
	if (generic == PERF_COUNT_HW_INSTRUCTIONS || generic == PERF_COUNT_HW_BRANCH_INSTRUCTIONS)
		sampled->most_per_ns *= MOST_INSTRUCTIONS_PER_CYCLE;
	else if (generic != PERF_COUNT_HW_CPU_CYCLES && generic != PERF_COUNT_HW_REF_CPU_CYCLES)
		sampled->most_per_ns *= MOST_EVENTS_PER_CYCLE;
	if (attr->freq)
		sampled->interval_ns = (int64_t)(NS_PER_S / attr->sample_freq);
}

static void describe_timer(struct sampled_event *sampled, const struct recording *recording)
{
	const struct perf_event_attr *attr = &sampled->event->attr;
	uint64_t period_ns = attr->freq ? NS_PER_S / attr->sample_freq : attr->sample_period;
	bool is_monotonic = attr->use_clockid && attr->clockid != CLOCK_MONOTONIC_RAW;

	sampled->kind = SAMPLE_TIMER;
	sampled->most_per_ns = is_monotonic ? MOST_SLEW_OF_MONOTONIC : MOST_SLEW;
	sampled->interval_ns = MAX((int64_t)MIN(period_ns, INT64_MAX / 8), SHORTEST_TIMER_NS);
	/* Before Linux 6.2 the context of hardware events ended first, with the EXIT record. */
	for (size_t i = 0; i < recording->event_count; i++)
		sampled->ends_at_exit &= !is_core_event(recording, recording->events[i]);
}

/* Some count by more than one, and the scheduler's also count on the event of the task they name.
 */
static void describe_software(struct sampled_event *sampled, const struct recording *recording)
{
	const struct perf_event_attr *attr = &sampled->event->attr;
	const char *name = sampled->event->name;

	sampled->kind = SAMPLE_SOFTWARE;
	sampled->ends_at_exit = false;
	/* simpleperf makes a sample in the kernel look like one of its caller in user space. */
	sampled->has_true_mode = recording_producer(recording) == PRODUCER_PERF;
	if (attr->type == PERF_TYPE_TRACEPOINT)
		sampled->can_repeat = attr->freq || !(attr->sample_type & PERF_SAMPLE_PERIOD) ||
				      (!sampled->is_cpu_wide &&
				       (starts_with(name, "sched:") || !strchr(name, ':')));
	else
		sampled->can_repeat = attr->type != PERF_TYPE_SOFTWARE;
}

/* perf gives a ring to each thread only for --per-thread, or for tasks that are there already. */
static bool has_rings_per_cpu(const struct recording *recording)
{
	return recording_producer(recording) == PRODUCER_PERF &&
	       strlist_has(&recording->command, "record") &&
	       !recording_has_option(recording, "--per", 'u') &&
	       !recording_has_option(recording, "--pid", 'p') &&
	       !recording_has_option(recording, "--tid", 't') &&
	       !recording_has_option(recording, "--uid", 0);
}

void sampled_event_describe(struct sampled_event *sampled, const struct recording *recording,
			    const struct recorded_event *event)
{
	const struct perf_event_attr *attr = &event->attr;
	const struct event_instance *place =
		event->id_count ? recording_instance(recording, event->ids[0]) : NULL;
	bool is_placed = place && place->is_placed;

	sampled->event = event;
	sampled->why_unjudged = why_unjudged(event);
	sampled->is_cpu_wide = is_placed && place->tid == -1;
	/* A CPU-wide event has always had the CPU in its samples. */
	sampled->ends_at_exit = is_placed ? place->tid > 0 : !(attr->sample_type & PERF_SAMPLE_CPU);
	sampled->has_rings_per_cpu = is_placed ? place->cpu >= 0 : has_rings_per_cpu(recording);
	sampled->has_true_mode = true;
	sampled->has_periods = !attr->freq || attr->sample_type & PERF_SAMPLE_PERIOD;
	if (sampled->why_unjudged)
		sampled->kind = SAMPLE_UNJUDGED;
	else if (attr->sample_period && is_core_event(recording, event))
		describe_counter(sampled);
	else if (attr->sample_period && attr->type == PERF_TYPE_SOFTWARE &&
		 attr->config <= PERF_COUNT_SW_TASK_CLOCK)
		describe_timer(sampled, recording);
	else
		describe_software(sampled, recording);
}
