// SPDX-License-Identifier: GPL-2.0
/* Under steady work, frequency mode settles at the rate that was asked for. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "api/defect.h"
#include "base/process.h"
#include "cases/period/sampler.h"
#include "check/range.h"
#include "live/machine.h"

/* perf_adjust_period() goes an eighth of the way at each sample and tick: so 99.5% in these. */
#define SETTLING_ADJUSTMENTS 40
#define INTERVALS 24
#define FEWEST_INTERVALS 5
/* Where samples are rarer than ticks, the ticks alone adjust the period. */
#define LOW_HZ 80
/* Work is steady if it stays within this share, and so does the period, give or take an event. */
#define STEADY 0.1
/* Twice that, and what is left of the last change. */
#define MOST_RATIO 1.25
/* A phase ends after so many times what it should take, and a sample at each tick too. */
#define PATIENCE 8
/* Older kernels round a period's excess to no change, if it is below this. */
#define IGNORED_EXCESS 16

struct phase {
	int64_t hz;
	int64_t fault_ns; /* between two page faults, if those are counted */
};

struct frequency_config {
	const struct sampled *event;
	struct phase phases[4]; /* up to one that is zeroed */
};

struct rate_row {
	int64_t phase, hz, time_ns, period, count;
};

static const struct table_type rate_table = { "samples", "phase hz time_ns period count",
					      sizeof(struct rate_row) };

static int64_t intervals_at(int64_t hz)
{
	return hz > LOW_HZ ? INTERVALS : FEWEST_INTERVALS;
}

static int work_until(int64_t end_ns, const struct phase *phase, struct error *error)
{
	/* An emulator notices an overflow at once on a system call. */
	if (!phase->fault_ns) {
		busy_loop(8192);
		getppid();
		return 0;
	}
	while (monotonic_ns() < end_ns)
		busy_loop(256);
	return fault_pages(1, error);
}

static bool is_near(double value, double usual, double slack)
{
	return fabs(value - usual) <= STEADY * usual + slack;
}

static int run_phase(struct event *event, const struct phase *phase, struct rate_row row,
		     struct table *table, struct error *error)
{
	int64_t start_ns = monotonic_ns(), now_ns = start_ns, tick = tick_ns();
	int64_t most_ns =
		PATIENCE * (SETTLING_ADJUSTMENTS + INTERVALS) * MIN(NS_PER_S / row.hz, tick);
	int64_t settling = 0, settled = 0, first_period = 0;

	while (settled <= intervals_at(row.hz) && now_ns - start_ns < most_ns) {
		const struct perf_event_header *header;

		if (work_until(now_ns + phase->fault_ns, phase, error))
			return -1;
		now_ns = MAX(now_ns + phase->fault_ns, monotonic_ns() - phase->fault_ns);
		while ((header = event_next(event))) {
			const int64_t *field = (const int64_t *)(header + 1);

			if (header->type != PERF_RECORD_SAMPLE)
				continue;
			row.time_ns = field[0];
			row.period = field[1];
			row.count = field[2];
			table_add(table, &row);
			/* A counter's period may still be on its way. A software event's wanders.
			 */
			if (!phase->fault_ns &&
			    !is_near((double)row.period, (double)first_period, 1)) {
				first_period = row.period;
				settled = 0;
			}
			if (settling + (now_ns - start_ns) / tick < SETTLING_ADJUSTMENTS)
				settling++;
			else
				settled++;
		}
	}
	return 0;
}

/* This is the perf core's work, so one CPU will do. */
static int record(struct evidence *out, const struct plan *plan, struct error *error)
{
	const struct frequency_config *config = plan->variant;
	struct perf_event_attr attr = sampled_attr(config->event);
	struct table *table = table_create(out, &rate_table);
	AUTO(event_close) struct event event = { 0 };
	int cpu = cpus_next(&plan->cpus, -1);
	int64_t phase = 0;

	attr.disabled = 1;
	attr.freq = 1;
	attr.sample_freq = allowed_hz(config->phases->hz);
	attr.sample_type = PERF_SAMPLE_TIME | PERF_SAMPLE_PERIOD | PERF_SAMPLE_READ;
	attr.exclude_kernel = !may_count_kernel();
	if (pin_to_cpu(cpu, error) || event_open_on(&event, &attr, 0, cpu, NULL, error) ||
	    event_map(&event, 1 << 13, error))
		return -1;
	/* At a period of 1, a burst of our own page faults would send it far too high. */
	event.page->data_tail = 0;
	mlockall(MCL_CURRENT);
	munlockall();
	if (fault_pages(1, error) || event_ioctl(&event, PERF_EVENT_IOC_ENABLE, 0, error))
		return -1;
	for (; config->phases[phase].hz; phase++) {
		int64_t hz = allowed_hz(config->phases[phase].hz);

		if ((phase &&
		     event_ioctl(&event, PERF_EVENT_IOC_PERIOD, (unsigned long)&hz, error)) ||
		    run_phase(&event, &config->phases[phase], (struct rate_row){ phase, .hz = hz },
			      table, error))
			return -1;
	}
	fact_set_text(out, "event", config->event->name);
	fact_set(out, "source", config->event->source);
	fact_set(out, "phases", phase);
	return 0;
}

/* The last samples of a phase, oldest first. */
struct window {
	struct rate_row rows[INTERVALS + 1];
	size_t intervals;
};

static void load_window(struct evidence *in, int64_t phase, struct window *window)
{
	struct table *table = table_open(in, &rate_table);
	struct rate_row row;
	size_t count = 0;

	while (table_next(table, &row)) {
		if (row.phase != phase)
			continue;
		if (count > (size_t)intervals_at(row.hz))
			memmove(window->rows, window->rows + 1, --count * sizeof(row));
		window->rows[count++] = row;
	}
	window->intervals = count ? count - 1 : 0;
}

/*
 * Whether the kernel had every chance: the events came at one rate, the interrupts on time, and the
 * period has stopped moving. One interval in eight may be long, as a tick may restart the counter.
 */
static bool is_settled(const struct window *window, bool has_interrupts)
{
	const struct rate_row *first = window->rows, *last = first + window->intervals;
	double events_per_ns = ((double)last->count - (double)first->count) /
			       ((double)last->time_ns - (double)first->time_ns);
	size_t late = 0;

	for (const struct rate_row *row = first + 1; row <= last; row++) {
		double events = (double)row->count - (double)row[-1].count;

		if (!is_near(events,
			     events_per_ns * ((double)row->time_ns - (double)row[-1].time_ns), 1))
			return false;
		if (has_interrupts && !is_near(events, (double)row->period, 0) &&
		    (events < (double)row->period || ++late > window->intervals / 8))
			return false;
	}
	return is_near((double)first->period, (double)last->period, 1);
}

/* A late interrupt makes one interval long. A software event has none, but its period wanders. */
static double usual_interval_ns(const struct window *window, bool has_interrupts)
{
	const struct rate_row *rows = window->rows;
	double intervals_ns[INTERVALS], sum_ns = 0;

	for (size_t i = 0; i < window->intervals; i++)
		sum_ns += intervals_ns[i] = (double)rows[i + 1].time_ns - (double)rows[i].time_ns;
	qsort(intervals_ns, window->intervals, sizeof(*intervals_ns), compare_doubles);
	return fmax(has_interrupts ? intervals_ns[window->intervals / 2]
				   : sum_ns / (double)window->intervals,
		    1);
}

static void judge_phase(struct evidence *in, const struct window *window, struct result *result)
{
	const struct rate_row *last = &window->rows[window->intervals];
	const char *name = fact_text(in, "event", "the event");
	bool has_interrupts = fact(in, "source") != SOURCE_SOFTWARE;
	double ratio =
		NS_PER_S / usual_interval_ns(window, has_interrupts) / fmax((double)last->hz, 1);
	double events = fmax((double)last->count - (double)window->rows->count, 1);
	/* A period is a whole number of events. */
	double limit = MOST_RATIO * (1 + (double)window->intervals / events);

	result->samples += window->intervals;
	if (ratio <= limit && ratio >= 1 / limit) {
		result_measure(result, "ratio", fmin(result->measurement.low, ratio),
			       fmax(result->measurement.high, ratio), MOST_RATIO - 1);
	} else if (is_settled(window, has_interrupts)) {
		result_fail(
			result, DIAGNOSIS_SCALED, SUSPECT_KERNEL,
			"%s settles at %s samples a second and a period of %s, though %s Hz was asked for",
			name, show_amount(ratio * (double)last->hz).text,
			show_count(last->period).text, show_count(last->hz).text);
		result_measure(result, "ratio", ratio, ratio, 0);
		if (ratio < 1 && (double)last->period * (1 - ratio) < IGNORED_EXCESS)
			result_defect(result, "period-never-falls");
	} else {
		result_inconclusive(
			result,
			"at %s Hz the rate of %s was %.2f times that, but the work or the period was not steady",
			show_count(last->hz).text, name, ratio);
	}
}

static void judge(struct evidence *in, struct result *result)
{
	int64_t phases = MIN(fact(in, "phases"), 16);

	result_measure(result, "ratio", 1, 1, MOST_RATIO - 1);
	for (int64_t phase = 0; phase < phases && result->status != STATUS_FAIL; phase++) {
		struct window window;

		load_window(in, phase, &window);
		if (window.intervals >= FEWEST_INTERVALS)
			judge_phase(in, &window, result);
		else
			result_inconclusive(result,
					    "phase %" PRId64 " has too few samples to have a rate",
					    phase + 1);
	}
	conclude_within(result, "%s settles at %.2f to %.2f times the rate that was asked for",
			fact_text(in, "event", "the event"), result->measurement.low,
			result->measurement.high);
}

#define FREQUENCY_CASE(id, suffix, what, needed, ...)                                          \
	CASE(stat_frequency_##id) = {                                                          \
		.name = "stat-frequency-" suffix,                                              \
		.claim = "frequency mode reaches its rate for " what,                          \
		.needs = (needed),                                                             \
		.variant = &(const struct frequency_config){ &sampled_##id, { __VA_ARGS__ } }, \
		.record = record,                                                              \
		.judge = judge,                                                                \
	}

FREQUENCY_CASE(cycles, "cycles", "cycles, also a new one and one below the tick's", NEED_CYCLES,
	       { .hz = 1000 }, { .hz = 4000 }, { .hz = LOW_HZ });
/* The kernel turns a clock's frequency into a period, once. */
FREQUENCY_CASE(cpu_clock, "cpu-clock", "cpu-clock", 0, { .hz = 4000 });
FREQUENCY_CASE(page_faults, "page-faults", "page faults, also when they become rare", 0,
	       { 2000, 110 * NS_PER_US }, { 2000, 20 * NS_PER_US }, { 2000, 110 * NS_PER_US });
