// SPDX-License-Identifier: GPL-2.0
#include "cases/clock/timestamps.h"

#include <string.h>

#include "cases/clock/unusable.h"
#include "cases/facts.h"
#include "check/time/timing.h"
#include "check/time/timing_state.h"
#include "live/cpu_loop.h"
#include "live/event.h"
#include "live/workload/markers.h"

#define TIMESTAMPS_PER_ROUND 16
#define MARKERS (TIMESTAMPS_PER_ROUND + 1)
#define RING_BYTES (16 << 10)
#define MIN_TIMESTAMPS 32
/* The kernel moves its epoch once an hour, and drops a fraction of a nanosecond each time. */
#define EPOCH_LIFE_NS (3600 * NS_PER_S)

const struct table_type timestamp_table = {
	"stamps", "cpu ticks after_ns before_ns time_zero time_mult time_shift time_cycles",
	sizeof(struct timestamp_row)
};

static int open_fault_event(struct event *event, uint64_t config, struct error *error)
{
	struct perf_event_attr attr = event_attr(PERF_TYPE_SOFTWARE, config);

	attr.sample_period = 1;
	attr.sample_type = PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR;
	return event_open(event, &attr, NULL, error) ? -1 : event_map(event, RING_BYTES, error);
}

static void drain(struct event *event, const struct markers *markers, struct marker_time *times)
{
	const struct perf_event_header *header;

	while ((header = event_next(event))) {
		struct {
			uint64_t time_ns, address;
		} sample;

		if (header->type != PERF_RECORD_SAMPLE)
			continue;
		memcpy(&sample, header + 1, sizeof(sample));
		marker_seen(times, MARKERS, (uintptr_t)markers->base, markers->stride,
			    sample.address, sample.time_ns);
	}
}

static void run_on_cpu(struct table *table, int cpu, struct event events[2],
		       const struct markers *markers)
{
	struct marker_time times[MARKERS] = { 0 };
	struct page_time pages[TIMESTAMPS_PER_ROUND];

	markers_rearm(markers);
	marker_hit(markers, 0);
	for (size_t i = 0; i < TIMESTAMPS_PER_ROUND; i++) {
		event_page_time(&events[0], &pages[i]);
		marker_hit(markers, i + 1);
	}
	drain(&events[0], markers, times);
	drain(&events[1], markers, times);
	for (size_t i = 0; i < TIMESTAMPS_PER_ROUND; i++)
		table_add(table, &(struct timestamp_row){ cpu, pages[i].ticks, times[i].last_ns,
							  times[i + 1].first_ns, pages[i].conv.zero,
							  pages[i].conv.mult, pages[i].conv.shift,
							  pages[i].conv.cycles });
}

int record_timestamps(struct evidence *out, const struct plan *plan, int rounds,
		      int64_t duration_ns, struct error *error)
{
	struct cpu_loop loop = { .cpus = &plan->cpus,
				 .rounds = rounds,
				 .duration_ns = duration_ns };
	struct table *table = table_create(out, &timestamp_table);
	struct markers markers = { 0 };
	struct event events[2] = { 0 };
	int status = -1;

	fact_set_cpus(out, &plan->cpus);
	if (record_page_facts(out, error) || markers_map(&markers, MARKERS, error) ||
	    open_fault_event(&events[0], PERF_COUNT_SW_PAGE_FAULTS, error) ||
	    open_fault_event(&events[1], PERF_COUNT_SW_PAGE_FAULTS_MIN, error))
		goto out;
	while ((status = cpu_loop_next(&loop, error)) > 0)
		run_on_cpu(table, loop.cpu, events, &markers);
out:
	event_close(&events[0]);
	event_close(&events[1]);
	markers_unmap(&markers);
	return status;
}

void judge_timestamps(struct evidence *in, const char *subject, bool first_page,
		      struct result *result)
{
	struct table *table = table_open(in, &timestamp_table);
	int64_t allowance_ns = fact_allowance_ns(in);
	struct time_conv conv = fact_conv(in);
	struct timing *timing = timing_new();
	struct unusable_readings unusable = { 0 };
	uint64_t start_ns = 0;
	struct timestamp_row row;
	struct cpus cpus;

	fact_cpus(in, &cpus);
	while (table_next(table, &row)) {
		bool lacks_marker = !row.after_ns || !row.before_ns;
		uint64_t epochs = 0;

		/* A lost marker costs its own brackets, and no others. */
		unusable_count(&unusable, row.cpu, lacks_marker);
		if (lacks_marker)
			continue;
		start_ns = start_ns ? start_ns : row.after_ns;
		if (first_page) {
			epochs = 1 + (row.after_ns - MIN(start_ns, row.after_ns)) / EPOCH_LIFE_NS;
		} else {
			conv.zero = row.time_zero;
			conv.mult = row.time_mult;
			conv.shift = row.time_shift;
			conv.cycles = row.time_cycles;
		}
		timing_add(timing,
			   &(struct observation){ (int32_t)row.cpu, row.ticks,
						  ticks_to_ns(&conv, row.ticks), row.after_ns,
						  row.before_ns, allowance_ns + (int64_t)epochs });
	}
	timing_judge(timing,
		     &(struct timing_claim){ .subject = subject,
					     .conv = &conv,
					     .cpus = &cpus,
					     .min_samples = MIN_TIMESTAMPS,
					     .suspects = SUSPECT_KERNEL },
		     result);
	unusable_judge(&unusable,
		       "a page fault gave no sample with a time, though the ring had room", result);
	/* Both sides read the same counter, so only a single wrong read can be its fault. */
	if (result_is(result, DIAGNOSIS_SPIKE) || result_is(result, DIAGNOSIS_ZERO))
		result->suspects |= SUSPECT_HARDWARE;
	timing_free(timing);
}
