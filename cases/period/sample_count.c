// SPDX-License-Identifier: GPL-2.0
/*
 * The account lets each sleep, new period and throttle discard events, and so cannot object if all
 * of them do. These cases put a floor and a ceiling on the number of samples that remain.
 */
#include "api/defect.h"
#include "base/files.h"
#include "base/process.h"
#include "cases/period/sampler.h"
#include "check/range.h"
#include "live/machine.h"

#define STEP_NS (100 * NS_PER_US)
#define STEPS_PER_PERIOD 4
#define PERIODS 12
#define TICKS 8
#define STEPS_PER_NAP 64
#define ENDLESS_PERIOD (UINT64_C(1) << 40)
#define RATE_FILE "/proc/sys/kernel/perf_event_max_sample_rate"
/* A clock event's timer follows CLOCK_MONOTONIC, which adjtimex(2) can speed up by 10%. */
#define TIMER_RATE_LIMIT 1.125

/* The values of both are stored in evidence. */
enum upset {
	BY_SLEEPS,
	BY_DISABLES,
	BY_NEW_PERIOD, /* an endless one is replaced while the event runs */
	BY_NEW_PERIOD_WHILE_OFF,
	BY_RATE_BELOW_LIMIT,
	BY_RATE_ABOVE_LIMIT,
	UPSET_COUNT
};

static const struct sampled *const subjects[] = { &sampled_cycles, &sampled_page_faults,
						  &sampled_cpu_clock, &sampled_task_clock };

/* A bit for each of those. */
#define CYCLES 1U
#define PAGE_FAULTS 2U
#define CLOCKS 12U

static const char *const upset_names[UPSET_COUNT] = {
	"with several sleeps in each period",
	"with several disables in each period",
	"after an endless period was replaced",
	"after an endless period was replaced in a disabled event",
	"at one overflow a tick",
	"above perf_event_max_sample_rate",
};

/* A step ends when a timer of our own has expired, so no interrupt is still owed. */
struct step_row {
	int64_t upset, subject, period, took_ns, events, samples, throttles, switches, unthrottles;
};

static const struct table_type step_table = {
	"steps", "upset subject period took_ns events samples throttles switches unthrottles",
	sizeof(struct step_row)
};

struct run {
	struct event event;
	struct step_row step;
	int64_t count, time_ns, switches;
};

static int take_step(struct run *run, struct error *error)
{
	int64_t count, now_ns, switches = own_switches();
	const struct perf_event_header *header;

	if ((subjects[run->step.subject]->source == SOURCE_SOFTWARE
		     ? fault_pages(1, error)
		     : spin_until_timer(STEP_NS, error)) ||
	    event_read(&run->event, &count, sizeof(count), error))
		return -1;
	run->step.samples = run->step.throttles = run->step.unthrottles = 0;
	while ((header = event_next(&run->event))) {
		run->step.samples += header->type == PERF_RECORD_SAMPLE;
		run->step.throttles += header->type == PERF_RECORD_THROTTLE;
		run->step.unthrottles += header->type == PERF_RECORD_UNTHROTTLE;
	}
	now_ns = monotonic_ns();
	run->step.took_ns = now_ns - run->time_ns;
	run->step.events = count - run->count;
	run->step.switches = switches - run->switches;
	run->count = count;
	run->time_ns = now_ns;
	run->switches = switches;
	return 0;
}

static int upset_step(const struct run *run, struct error *error)
{
	if (run->step.upset == BY_SLEEPS)
		sleep_ns(STEP_NS);
	if (run->step.upset != BY_DISABLES)
		return 0;
	return event_ioctl(&run->event, PERF_EVENT_IOC_DISABLE, 0, error)
		       ?: event_ioctl(&run->event, PERF_EVENT_IOC_ENABLE, 0, error);
}

static int open_subject(struct run *run, int cpu, uint64_t period, struct error *error)
{
	const struct sampled *subject = subjects[run->step.subject];
	struct perf_event_attr attr = sampled_attr(subject);

	/* A counter's overflow can vanish in a switch, and a clock takes no sample that it
	 * excludes. */
	attr.exclude_kernel = subject->source != SOURCE_TIMER;
	attr.sample_period = period;
	event_close(&run->event);
	run->count = 0;
	run->time_ns = monotonic_ns();
	run->switches = own_switches();
	return event_open_on(&run->event, &attr, 0, cpu, NULL, error)
		       ?: event_map(&run->event, 1 << 15, error);
}

/* From the least that a few steps count, and the shortest of them. */
static int choose_period(struct run *run, int cpu, struct error *error)
{
	int64_t events = INT64_MAX, took_ns = INT64_MAX;
	int status = open_subject(run, cpu, ENDLESS_PERIOD, error);

	for (int i = 0; !status && i < STEPS_PER_PERIOD; i++) {
		status = upset_step(run, error) ?: take_step(run, error);
		events = MIN(events, MAX(run->step.events, 1));
		took_ns = MIN(took_ns, MAX(run->step.took_ns, 1));
	}
	run->step.period = run->step.upset == BY_RATE_ABOVE_LIMIT ? events / 2 + 1
			   : run->step.upset == BY_RATE_BELOW_LIMIT
				   ? events * tick_ns() / took_ns + 1
				   : events * STEPS_PER_PERIOD;
	return status;
}

static int start(struct run *run, int cpu, struct error *error)
{
	bool is_off = run->step.upset == BY_NEW_PERIOD_WHILE_OFF;

	if (!is_off && run->step.upset != BY_NEW_PERIOD)
		return open_subject(run, cpu, run->step.period, error);
	if ((is_off && event_ioctl(&run->event, PERF_EVENT_IOC_DISABLE, 0, error)) ||
	    event_ioctl(&run->event, PERF_EVENT_IOC_PERIOD, (unsigned long)&run->step.period,
			error))
		return -1;
	return is_off ? event_ioctl(&run->event, PERF_EVENT_IOC_ENABLE, 0, error) : 0;
}

static int record_run(struct table *table, struct step_row first, int cpu, struct error *error)
{
	int64_t steps = first.upset >= BY_RATE_BELOW_LIMIT ? TICKS * tick_ns() / STEP_NS
							   : PERIODS * STEPS_PER_PERIOD;
	struct run run = { .step = first };
	int status = choose_period(&run, cpu, error) ?: start(&run, cpu, error);

	while (!status && steps--) {
		/* A switch ends a throttle too. */
		if (first.upset == BY_RATE_ABOVE_LIMIT && steps % STEPS_PER_NAP == 0)
			sleep_ns(STEP_NS);
		status = upset_step(&run, error) ?: take_step(&run, error);
		table_add(table, &run.step);
	}
	event_close(&run.event);
	return status;
}

/* A case's variant. */
struct selection {
	enum upset first; /* of two */
	unsigned int subjects;
};

/* This is the perf core's work, so one CPU will do. */
static int record(struct evidence *out, const struct plan *plan, struct error *error)
{
	const struct selection *selection = plan->variant;
	unsigned int chosen = selection->subjects;
	struct table *table = table_create(out, &step_table);
	int cpu = cpus_next(&plan->cpus, -1);
	int status = pin_to_cpu(cpu, error);

	chosen &= free_counters(cpu) ? ~0U : ~CYCLES;
	if (!status && !chosen)
		return record_skip(error, "CPU %d has no free counter", cpu);
	fact_set(out, "tick_ns", tick_ns());
	fact_set(out, "max_sample_rate", file_number(0, RATE_FILE));
	for (int64_t upset = selection->first; upset < selection->first + 2; upset++)
		for (size_t i = 0; !status && i < ARRAY_SIZE(subjects); i++)
			if (chosen >> i & 1)
				status = record_run(
					table, (struct step_row){ upset, .subject = (int64_t)i },
					cpu, error);
	return status;
}

struct totals {
	double events, samples, throttles, unthrottles, switches, took_ns;
	/* A step that was held up had one interrupt, so it counts for no more than that. */
	double timely_events, timely_ns;
	double period, longest_ns;
};

static void judge_run(struct evidence *in, enum upset upset, const char *name,
		      const struct totals *run, struct result *result)
{
	double tick_ns = fmax((double)fact(in, "tick_ns"), 1);
	double per_tick = ceil((double)fact(in, "max_sample_rate") * tick_ns / NS_PER_S);
	/* Half is left for the overflows that vanish and the timers that restart. */
	struct allowed range = { floor(run->timely_events / run->period / 2),
				 TIMER_RATE_LIMIT * run->events / run->period + 2, "samples",
				 SUSPECT_KERNEL |
					 (name == sampled_cycles.name ? SUSPECT_HARDWARE : 0) };

	/* Each tick and each switch ends a throttle, and allows that many samples or one more. */
	if (upset == BY_RATE_ABOVE_LIMIT) {
		range.low =
			floor(fmin(per_tick, tick_ns / STEP_NS / 2) * run->timely_ns / tick_ns / 2);
		range.high = (per_tick + 1) * (run->took_ns / tick_ns + run->switches + 2);
	}
	/* The kernel may have lowered its limit so far that it throttles these too. */
	if (upset < BY_RATE_BELOW_LIMIT && run->throttles && per_tick * STEP_NS < tick_ns)
		result_inconclusive(
			result, "perf_event_max_sample_rate is so low that %s was throttled", name);
	else
		expect_within(result, run->samples, range, "%s, the number of samples of %s",
			      upset_names[upset], name);
	expect_within(
		result, run->unthrottles,
		(struct allowed){ run->throttles - 1, run->throttles, "records", SUSPECT_KERNEL },
		"for %.0f THROTTLE records, the number of UNTHROTTLE records", run->throttles);
	if (upset == BY_RATE_BELOW_LIMIT && run->longest_ns < tick_ns)
		expect_within(result, run->throttles,
			      (struct allowed){ 0, 0, "throttles", SUSPECT_KERNEL },
			      "%s, the number of THROTTLE records", upset_names[upset]);
	if (!result_has_verdict(result) && range.low < 2)
		result_inconclusive(result, "%s, too few periods of %s passed", upset_names[upset],
				    name);
}

static void judge(struct evidence *in, struct result *result)
{
	struct totals totals[UPSET_COUNT][ARRAY_SIZE(subjects)] = { 0 };
	struct table *table = table_open(in, &step_table);
	struct step_row step;
	double samples = 0;

	while (table_next(table, &step)) {
		struct totals *run;

		if ((uint64_t)step.upset >= UPSET_COUNT ||
		    (uint64_t)step.subject >= ARRAY_SIZE(subjects) || step.period < 1) {
			evidence_complain(in, "steps.tsv has a step that cannot be");
			return;
		}
		run = &totals[step.upset][step.subject];
		run->period = (double)step.period;
		run->events += (double)step.events;
		run->timely_events += (double)MIN(step.events, step.period / 2 + 1);
		run->took_ns += (double)step.took_ns;
		run->timely_ns += (double)MIN(step.took_ns, 2 * STEP_NS);
		run->longest_ns = fmax(run->longest_ns, (double)step.took_ns);
		run->samples += (double)step.samples;
		run->throttles += (double)step.throttles;
		run->unthrottles += (double)step.unthrottles;
		run->switches += (double)step.switches;
		samples += (double)step.samples;
	}
	for (enum upset upset = 0; upset < UPSET_COUNT; upset++)
		for (size_t i = 0; i < ARRAY_SIZE(subjects); i++)
			if (totals[upset][i].period && result->status != STATUS_FAIL)
				judge_run(in, upset, subjects[i]->name, &totals[upset][i], result);
	conclude_within(result, "%s samples came, and in each run as many as its periods call for",
			show_amount(samples).text);
}

CASE(period_carry_over) = {
	.name = "period-carry-over",
	.claim = "the rest of a period is carried over a sleep and over a disable",
	.needs = NEED_KERNEL_EVENTS,
	.variant = &(const struct selection){ BY_SLEEPS, CYCLES | PAGE_FAULTS | CLOCKS },
	.record = record,
	.judge = judge,
};

CASE(period_ioc_period_at_once) = {
	.name = "period-ioc-period-at-once",
	.claim = "PERF_EVENT_IOC_PERIOD does not wait for the old period to end",
	.needs = NEED_KERNEL_EVENTS,
	.variant = &(const struct selection){ BY_NEW_PERIOD, CYCLES | CLOCKS },
	.record = record,
	.judge = judge,
};

/* The defect allows one sample, and then sets the old period again. */
static void judge_page_faults(struct evidence *in, struct result *result)
{
	struct table *table = table_open(in, &step_table);
	struct step_row step;
	int64_t samples = 0;

	while (table_next(table, &step))
		samples += step.upset == BY_NEW_PERIOD && step.samples;
	judge(in, result);
	if (result_is(result, DIAGNOSIS_TOO_LOW) && samples == 1)
		result_defect(result, "stale-software-period");
}

CASE(period_ioc_period_page_faults) = {
	.name = "period-ioc-period-page-faults",
	.claim = "PERF_EVENT_IOC_PERIOD does not wait for the old period of page faults to end",
	.variant = &(const struct selection){ BY_NEW_PERIOD, PAGE_FAULTS },
	.record = record,
	.judge = judge_page_faults,
};

CASE(period_throttle_rate) = {
	.name = "period-throttle-rate",
	.claim = "throttling begins at perf_event_max_sample_rate, and holds an event to that rate",
	.needs = NEED_CYCLES,
	.sysctls = RATE_LIMIT("4000"),
	.variant = &(const struct selection){ BY_RATE_BELOW_LIMIT, CYCLES },
	.record = record,
	.judge = judge,
};
