// SPDX-License-Identifier: GPL-2.0
#include "cases/period/sampler.h"

#include <errno.h>
#include <string.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "base/files.h"
#include "base/process.h"

#define USUAL_SAMPLES 48
#define MOST_EXTRA 3 /* times as many again, on a noisy machine */
/* What could hide in a run should stay below one part in so many: half of the default bound. */
#define RESOLUTION 200
#define MOST_SAMPLES 800
/* No period vouches for the time in which a counter is restarted. Where that is long, have fewer.
 */
#define LOWER_FREQUENCY 8
#define RING_BYTES (64 * 1024)
#define FEWEST_LOOPS 8192
#define MOST_LOOPS 65536
#define POLLS_PER_PERIOD 10
/* Beyond so many events, a run does not go on for the sake of its resolution. */
#define MOST_EVENTS INT64_C(2500000000)
/* Longer than a throttle or a round of multiplexing, on any machine. */
#define PATIENCE_POLLS 2000
#define PATIENCE_NS (NS_PER_S / 10)

const struct sampled sampled_cycles = { "cycles", SOURCE_COUNTER, PERF_TYPE_HARDWARE,
					PERF_COUNT_HW_CPU_CYCLES, 0 };
const struct sampled sampled_instructions = { "instructions", SOURCE_COUNTER, PERF_TYPE_HARDWARE,
					      PERF_COUNT_HW_INSTRUCTIONS, 0 };
const struct sampled sampled_cpu_clock = { "cpu-clock", SOURCE_TIMER, PERF_TYPE_SOFTWARE,
					   PERF_COUNT_SW_CPU_CLOCK, 0 };
const struct sampled sampled_task_clock = { "task-clock", SOURCE_TIMER, PERF_TYPE_SOFTWARE,
					    PERF_COUNT_SW_TASK_CLOCK, 0 };
const struct sampled sampled_page_faults = { "page-faults", SOURCE_SOFTWARE, PERF_TYPE_SOFTWARE,
					     PERF_COUNT_SW_PAGE_FAULTS, 0 };

struct sampler_run {
	const struct sampler_config *config;
	struct table *table;
	uint64_t random;
	bool kernel, no_polling;
};

/* What read() and a sample give. Every event is read as a group, of one or of two. */
struct group_values {
	uint64_t members, enabled_ns, running_ns, values[2];
};

static size_t values_size(const struct sampler *sampler)
{
	return sizeof(struct group_values) - (sampler->config->group_mode ? 0 : sizeof(uint64_t));
}

static int own_index(const struct sampler *sampler)
{
	return sampler->config->group_mode == SAMPLING_LEADER;
}

static void sampler_take_values(const struct sampler *sampler, const struct group_values *group,
				struct count_sample *sample)
{
	sample->count = sampler->base + (int64_t)group->values[own_index(sampler)];
	sample->running_ns = (int64_t)group->running_ns;
	if (sampler->config->event->source == SOURCE_TIMER)
		sample->twin = (int64_t)group->running_ns;
	else if (sampler->config->group_mode)
		sample->twin = (int64_t)group->values[!own_index(sampler)];
	if (sampler->config->multiplexed && group->running_ns < group->enabled_ns)
		sample->causes |= CAUSE_MULTIPLEXED;
}

static int sampler_read_group(struct sampler *sampler, struct group_values *group,
			      struct error *error)
{
	return event_read(&sampler->event, group, values_size(sampler), error);
}

int sampler_read(struct sampler *sampler, int64_t *count, struct error *error)
{
	struct group_values group = { 0 };

	if (sampler_read_group(sampler, &group, error))
		return -1;
	*count = (int64_t)group.values[own_index(sampler)];
	return 0;
}

static void sampler_post(struct sampler *sampler, enum row_kind kind)
{
	struct sample_row row = { kind, sampler->cpu, sampler->next };

	table_add(sampler->table, &row);
	sampler->next = (struct count_sample){ .requested_period =
						       sampler->config->hz ? 0 : sampler->period };
	memset(&sampler->no_sample, 0, sizeof(sampler->no_sample));
}

/* Roughly, and only to decide when to stop: was a long interval late, or short of a sample? */
static void count_long_interval(struct sampler *sampler)
{
	int64_t period = sampler->next.period, long_events = period + period / 2;
	int64_t start = MAX(sampler->sample_count, sampler->change_count);
	int64_t events = sampler->next.count - start;

	sampler->was_late = events > long_events;
	/* A clock that loses the gap of other throttles keeps it if its task is switched out. */
	if (period < STEADY_PERIOD || !sampler->was_late ||
	    (sampler->next.causes & CAUSE_UNTHROTTLE && !sampler->next.sched_outs))
		return;
	if (sampler->no_polling || sampler->no_sample.count - start > long_events)
		sampler->unsampled_events += events - period;
	else
		sampler->late_samples++;
}

static void take_sample(struct sampler *sampler, const uint64_t *field)
{
	struct group_values group = { 0 };

	sampler->next.time_ns = (int64_t)*field++;
	sampler->next.period = sampler->has_period ? (int64_t)*field++ : sampler->period;
	memcpy(&group, field, values_size(sampler));
	sampler_take_values(sampler, &group, &sampler->next);
	sampler->next.sched_outs += sampler->was_stopped;
	count_long_interval(sampler);
	sampler->sample_count = sampler->next.count;
	sampler_post(sampler, ROW_SAMPLE);
	sampler->samples++;
}

static void sampler_end_throttle(struct sampler *sampler, int64_t time_ns)
{
	if (sampler->throttle_ns)
		sampler->next.throttled_ns += time_ns - sampler->throttle_ns;
	sampler->throttle_ns = 0;
}

static void take_throttle(struct sampler *sampler, uint32_t type, int64_t time_ns, uint64_t id)
{
	/* Throttling a leader stops the PMU, and from 6.16 its siblings. */
	if (id != sampler->id) {
		sampler->next.sched_outs++;
	} else if (type == PERF_RECORD_THROTTLE) {
		sampler->next.causes |= CAUSE_THROTTLE;
		sampler->throttle_ns = time_ns;
	} else {
		sampler->next.causes |= CAUSE_UNTHROTTLE;
		sampler_end_throttle(sampler, time_ns);
	}
}

void sampler_drain(struct sampler *sampler)
{
	const struct perf_event_header *header;

	while ((header = event_next(&sampler->event))) {
		const uint64_t *body = (const uint64_t *)(header + 1);

		/* A leader's samples are empty. */
		if (header->type == PERF_RECORD_THROTTLE || header->type == PERF_RECORD_UNTHROTTLE)
			take_throttle(sampler, header->type, (int64_t)body[0], body[1]);
		else if (header->type == PERF_RECORD_SAMPLE && header->size > sizeof(*header))
			take_sample(sampler, body);
		else if (header->type == PERF_RECORD_LOST)
			sampler->next.lost += (int64_t)body[1];
		else if (header->type == PERF_RECORD_SWITCH)
			sampler->next.sched_outs += !!(header->misc & PERF_RECORD_MISC_SWITCH_OUT);
	}
}

void sampler_stopped(struct sampler *sampler)
{
	sampler->was_stopped = true;
	sampler_drain(sampler);
	sampler->was_stopped = false;
	sampler->next.sched_outs++;
}
struct perf_event_attr sampled_attr(const struct sampled *event)
{
	struct perf_event_attr attr = event_attr(event->type, event->config);

	attr.config1 = event->config1;
	return attr;
}

int64_t allowed_hz(int64_t hz)
{
	return MIN(hz, file_number(hz, "/proc/sys/kernel/perf_event_max_sample_rate"));
}

/* A sample that is in the ring by the end of the call may be from before it or after. */
int sampler_set_period(struct sampler *sampler, int64_t value, struct error *error)
{
	uint64_t argument = sampler->config->hz ? allowed_hz(value) : value;

	if (event_ioctl(&sampler->event, PERF_EVENT_IOC_PERIOD, (unsigned long)&argument, error))
		return -1;
	sampler->period = 0;
	sampler->next.requested_period = 0;
	sampler->next.causes |= CAUSE_NEW_PERIOD;
	sampler_drain(sampler);
	sampler->period = value;
	sampler->change_count = sampler->count;
	sampler->next.requested_period = sampler->config->hz ? 0 : value;
	sampler->next.causes |= CAUSE_NEW_PERIOD;
	return 0;
}

int sampler_work(struct sampler *sampler, struct error *error)
{
	if (sampler->config->event->source == SOURCE_SOFTWARE)
		return fault_pages(1, error);
	busy_loop(sampler->loops);
	return 0;
}

static bool timer_expired(const struct sampler *sampler)
{
	uint64_t expiries;

	return sampler->timer >= 0 && read(sampler->timer, &expiries, sizeof(expiries)) > 0;
}

/* In frequency mode, for an event a nanosecond. */
static int64_t usual_period(const struct sampler *sampler)
{
	const struct sampler_config *config = sampler->config;

	return config->hz ? MAX(NS_PER_S / config->hz, USUAL_PERIOD) : config->period;
}

/* More polls than this would show nothing more, and fill the evidence. */
static void pace(struct sampler *sampler, int64_t events)
{
	int64_t period = usual_period(sampler);

	if (events > 0 && events < period / POLLS_PER_PERIOD &&
	    sampler->loops < MAX(MOST_LOOPS, (uint64_t)period / 32) && !sampler->throttle_ns &&
	    !sampler->config->multiplexed)
		sampler->loops += sampler->loops / 8;
}

static int poll_once(struct sampler *sampler, struct error *error)
{
	struct sample_row row = { .kind = ROW_POLL, .cpu = sampler->cpu };
	unsigned int samples = sampler->samples;
	uint64_t off_ns = sampler->off_ns;

	if (!sampler->no_polling) {
		struct group_values group = { 0 };

		if (sampler_read_group(sampler, &group, error))
			return -1;
		sampler_take_values(sampler, &group, &row.sample);
		pace(sampler, row.sample.count - sampler->count);
		sampler->count = row.sample.count;
		sampler->twin = row.sample.twin;
		sampler->off_ns = group.enabled_ns - group.running_ns;
	}
	/* Reading the timer sets it again, and it vouches only for the time before that. */
	row.sample.time_ns = monotonic_ns();
	row.sample.causes = timer_expired(sampler) ? CAUSE_TIMER : 0;
	if (sampler->config->multiplexed && sampler->off_ns != off_ns)
		row.sample.causes |= CAUSE_MULTIPLEXED;
	table_add(sampler->table, &row);
	sampler_drain(sampler);
	sampler->polls++;
	if (sampler->samples != samples)
		return 0;
	sampler->no_sample.count = sampler->count;
	if (!sampler->no_sample.polls++)
		sampler->no_sample.since_ns = row.sample.time_ns;
	return 0;
}

/*
 * A late sample is no evidence, and nor is the one after it. The last skid, the unfinished period
 * and the events with no sample should be a small part of the count. They are weighed as events,
 * because periods differ widely in frequency mode. The run ends early only if it would be
 * inconclusive at its longest.
 */
static bool has_enough(const struct sampler *sampler)
{
	uint64_t wanted = sampler->config->samples ? sampler->config->samples : USUAL_SAMPLES;
	uint64_t extra = MIN(UINT64_C(3) * sampler->late_samples / 2, MOST_EXTRA * wanted);
	int64_t most = MIN(MOST_SAMPLES, MOST_EVENTS / usual_period(sampler));
	int64_t resolved = sampler->sample_count / RESOLUTION;

	if (sampler->done || sampler->samples < wanted + (wanted > 1 ? extra : 0))
		return sampler->done;
	if (sampler->config->event->source == SOURCE_SOFTWARE)
		return sampler->samples >= RESOLUTION;
	if (sampler->samples >= most ||
	    sampler->unsampled_events > 2 * resolved * most / sampler->samples)
		return true;
	return resolved >= MAX(2 * SKID_EVENTS, sampler->unsampled_events);
}

static int work_and_poll(struct sampler *sampler, struct error *error)
{
	const struct sampler_config *config = sampler->config;

	while (!has_enough(sampler)) {
		if ((config->step ? config->step : sampler_work)(sampler, error) ||
		    poll_once(sampler, error))
			return -1;
		if (sampler->no_sample.polls > PATIENCE_POLLS &&
		    monotonic_ns() - sampler->no_sample.since_ns > PATIENCE_NS)
			break;
	}
	return 0;
}

/* Makes the work between polls at least as long as a poll. */
static int calibrate(struct sampler *sampler, struct error *error)
{
	int64_t read_ns = INT64_MAX, spin_ns = INT64_MAX, count;

	for (int i = 0; i < 8; i++) {
		int64_t begin_ns = monotonic_ns(), middle_ns;

		if (sampler_read(sampler, &count, error))
			return -1;
		middle_ns = monotonic_ns();
		busy_loop(FEWEST_LOOPS);
		read_ns = MIN(read_ns, middle_ns - begin_ns);
		spin_ns = MIN(spin_ns, monotonic_ns() - middle_ns);
	}
	sampler->loops = FEWEST_LOOPS * (1 + read_ns / MAX(spin_ns, 1));
	return 0;
}

/* An event that names its CPU goes to that CPU's own PMU, whichever kind of core it is. */
static int open_events(struct sampler *sampler, const struct sampler_run *run, struct error *error)
{
	const struct sampler_config *config = sampler->config;
	bool is_software = config->event->source == SOURCE_SOFTWARE;
	struct perf_event_attr attr = sampled_attr(config->event), other;
	struct perf_event_attr *leader = config->group_mode == SAMPLING_LEADER ? &other : &attr;
	int pid = config->cpu_wide ? -1 : 0, cpu = sampler->cpu;

	attr.exclude_kernel = !run->kernel;
	attr.use_clockid = 1;
	attr.clockid = CLOCK_MONOTONIC;
	other = attr;
	/* With PERF_SAMPLE_PERIOD a software event ignores a fixed period. */
	sampler->has_period = !is_software || config->hz;
	attr.sample_type = PERF_SAMPLE_TIME | PERF_SAMPLE_READ |
			   (sampler->has_period ? PERF_SAMPLE_PERIOD : 0);
	attr.read_format =
		PERF_FORMAT_GROUP | PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
	attr.freq = config->hz != 0;
	attr.sample_period = config->hz ? allowed_hz(config->hz) : sampler->period;
	attr.context_switch = !is_software && !config->cpu_wide;
	leader->disabled = 1;
	leader->pinned = !config->multiplexed;

	if (config->group_mode == SAMPLING_LEADER) {
		other.sample_period = sampler->period * 5 / 3;
		if (event_open_on(&sampler->other, &other, pid, cpu, NULL, error))
			return -1;
		return event_open_on(&sampler->event, &attr, pid, cpu, &sampler->other, error);
	}
	if (event_open_on(&sampler->event, &attr, pid, cpu, NULL, error))
		return -1;
	if (config->group_mode == COUNTING_TWIN)
		return event_open_on(&sampler->other, &other, pid, cpu, &sampler->event, error);
	return 0;
}

static int start_timer(struct sampler *sampler, const struct sampler_run *run, struct error *error)
{
	struct timespec interval = { 0, USUAL_PERIOD / 16 };
	struct itimerspec setting = { interval, interval };

	/* Reading it is a system call, in which a clock with exclude_kernel has no sample. */
	if (sampler->config->event->source != SOURCE_TIMER || !run->kernel)
		return 0;
	sampler->timer = timerfd_create(CLOCK_MONOTONIC, TFD_NONBLOCK | TFD_CLOEXEC);
	if (sampler->timer < 0 || timerfd_settime(sampler->timer, 0, &setting, NULL))
		return fail_errno(error, "cannot start a timer");
	return 0;
}

/* CLOCK_MONOTONIC_RAW less CLOCK_MONOTONIC, from the closest of a few pairs of readings. */
static int64_t clock_slew_ns(void)
{
	int64_t closest_ns = INT64_MAX, slew_ns = 0;

	for (int i = 0; i < 4; i++) {
		int64_t before_ns = monotonic_ns();
		int64_t raw_ns = clock_ns(CLOCK_MONOTONIC_RAW);
		int64_t took_ns = monotonic_ns() - before_ns;

		if (took_ns < closest_ns)
			slew_ns = raw_ns - before_ns;
		closest_ns = MIN(closest_ns, took_ns);
	}
	return slew_ns;
}

static int sample(struct sampler *sampler, const struct sampler_run *run, struct error *error)
{
	const struct sampler_config *config = sampler->config;
	struct event *leader =
		config->group_mode == SAMPLING_LEADER ? &sampler->other : &sampler->event;
	struct group_values group = { 0 };

	if (event_map(&sampler->event, config->small_ring ? 1 : RING_BYTES, error) ||
	    calibrate(sampler, error) || start_timer(sampler, run, error))
		return -1;
	if (event_ioctl(&sampler->event, PERF_EVENT_IOC_ID, (unsigned long)&sampler->id, error))
		return -1;
	if (leader != &sampler->event &&
	    event_ioctl(leader, PERF_EVENT_IOC_SET_OUTPUT, sampler->event.fd, error))
		return -1;
	/* Frequency mode starts at period 1, but a clock turns it into a fixed period. */
	sampler->next.period = config->hz ? 1 : sampler->period;
	sampler->next.slew_ns = clock_slew_ns();
	sampler->next.time_ns = monotonic_ns();
	sampler_post(sampler, ROW_OPEN);
	if (event_ioctl(leader, PERF_EVENT_IOC_ENABLE, 0, error) || work_and_poll(sampler, error) ||
	    event_ioctl(leader, PERF_EVENT_IOC_DISABLE, 0, error) ||
	    sampler_read_group(sampler, &group, error))
		return -1;
	sampler_drain(sampler);
	sampler_take_values(sampler, &group, &sampler->next);
	sampler->next.time_ns = monotonic_ns();
	sampler->next.slew_ns = clock_slew_ns();
	sampler_end_throttle(sampler, sampler->next.time_ns);
	sampler_post(sampler, ROW_CLOSE);
	return 0;
}

static int run_on_cpu(void *context, int cpu, struct error *error)
{
	struct sampler_run *run = context;
	const struct sampler_config *config = run->config;
	struct sampler sampler = { .config = config, .table = run->table, .cpu = cpu, .timer = -1 };
	int status;

	sampler.no_polling = run->no_polling;
	sampler.period = config->period +
			 (int64_t)random_between(&run->random, 0, MIN(config->period / 16, 65536));
	status = open_events(&sampler, run, error);
	/* Firmware may leave one kind of core without a PMU. */
	if (status && errno == ENOENT)
		status = record_skip(error, "CPU %d cannot count %s; leave it out with --cpus", cpu,
				     config->event->name);
	if (!status)
		status = sample(&sampler, run, error);
	fd_close(&sampler.timer);
	event_close(&sampler.other);
	event_close(&sampler.event);
	return status;
}

/* A counter that is stopped at every tick loses the same share of its overflows at any period. */
static bool gains_by_longer_period(const struct sampler_config *config)
{
	if (config->hz)
		return config->event->source == SOURCE_TIMER;
	return config->period == USUAL_PERIOD && !config->multiplexed;
}

int sampler_run(struct evidence *out, const struct plan *plan,
		const struct sampler_config *requested_period, struct error *error)
{
	struct sampler_config longer = *requested_period, *config = &longer;
	struct sampler_run run = { .config = config,
				   .random = plan->seed,
				   .kernel = may_count_kernel() };
	unsigned int rules = config->rules | RULE_SCHED_OUTS_KNOWN | RULE_POLLS | RULE_RUNNING |
			     RULE_THROTTLE_TIMES;

	if (gains_by_longer_period(config) && is_often_held_up()) {
		config->period *= LONGER_PERIOD;
		config->hz /= LONGER_PERIOD;
	} else if (config->held_up_samples && is_often_held_up()) {
		config->samples = config->held_up_samples;
	} else if (config->hz && config->event->source == SOURCE_COUNTER && pmu_is_slow()) {
		config->hz /= LOWER_FREQUENCY;
	}

	/* A clock that leaves out the kernel gives no sample when its timer expires in a read(). */
	run.no_polling =
		config->no_polling || (!run.kernel && config->event->source == SOURCE_TIMER);
	rules |= run.no_polling ? 0 : RULE_READ_POLLS;
	rules |= run.kernel ? 0 : RULE_USER_ONLY;
	if (config->event->source == SOURCE_TIMER || config->group_mode == COUNTING_TWIN)
		rules |= RULE_TWIN;
	if (config->hz && config->event->source != SOURCE_TIMER)
		rules |= RULE_FREQUENCY;
	run.table = samples_create(out, config->event->name, config->event->source, rules);
	return run_on_each_cpu(&plan->cpus, plan->duration_ns, run_on_cpu, &run, error);
}

int sampler_record(struct evidence *out, const struct plan *plan, struct error *error)
{
	return sampler_run(out, plan, plan->variant, error);
}
