// SPDX-License-Identifier: GPL-2.0
/* A trace event and a counter in one group run together, or neither does. */
#include <sys/ioctl.h>

#include "api/defect.h"
#include "cases/etm/traced.h"
#include "cases/spe/modes.h"
#include "check/range.h"
#include "live/event.h"
#include "live/spe_setup.h"
#include "live/spin.h"

#define AUX_PAGES 16
#define STEPS 8
#define STEP_NS (100 * NS_PER_US)
#define LOOPS 20000
/* Less than a page, which is the least that SPE and TRBE can be given. */
#define LITTLE_ROOM 128

struct group_row {
	int64_t trace_leads, has_room, loops;
	struct timed_count counter, trace;
	int64_t aux_head, announced_bytes;
};

static const struct table_type group_table = {
	"groups",
	"trace_leads has_room loops count enabled_ns running_ns trace_count trace_enabled_ns trace_running_ns aux_head announced_bytes",
	sizeof(struct group_row)
};

struct tracer {
	struct perf_event_attr attr;
	int cpu;
	uint64_t too_little; /* room in its buffer for it to start */
};

static int open_group(const struct tracer *tracer, bool trace_leads, struct event *trace,
		      struct event *counter, struct error *error)
{
	struct perf_event_attr attrs[] = { event_attr(PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES),
					   tracer->attr };
	struct event *members[] = { counter, trace };

	attrs[0].read_format = attrs[1].read_format = READ_WITH_TIMES;
	attrs[trace_leads].disabled = 1;
	return event_open_on(members[trace_leads], &attrs[trace_leads], 0, tracer->cpu, NULL,
			     error) ||
			       event_open_on(members[!trace_leads], &attrs[!trace_leads], 0,
					     tracer->cpu, members[trace_leads], error) ||
			       event_map(trace, 1 << 14, error) ||
			       event_map_aux(trace, AUX_PAGES, error)
		       ? -1
		       : 0;
}

static int run_group(const struct tracer *tracer, struct group_row *row, struct error *error)
{
	AUTO(event_close) struct event trace = { 0 }, counter = { 0 };
	const struct event *leader = row->trace_leads ? &trace : &counter;
	const struct perf_event_header *header;
	int status = open_group(tracer, row->trace_leads, &trace, &counter, error);

	if (status)
		return status;
	/* As if the reader had fallen that far behind. */
	if (!row->has_room)
		trace.page->aux_tail = tracer->too_little - trace.page->aux_size;
	status = event_ioctl(leader, PERF_EVENT_IOC_ENABLE, 0, error);
	for (int step = 0; !status && step < STEPS; step++) {
		busy_loop(LOOPS);
		row->loops += LOOPS;
		status = spin_until_timer(STEP_NS, error);
	}
	if (status || event_ioctl(leader, PERF_EVENT_IOC_DISABLE, 0, error) ||
	    event_read(&counter, &row->counter, sizeof(row->counter), error) ||
	    event_read(&trace, &row->trace, sizeof(row->trace), error))
		return -1;
	row->aux_head = (int64_t)trace.page->aux_head;
	while ((header = event_next(&trace)))
		row->announced_bytes +=
			header->type == PERF_RECORD_AUX ? ((const int64_t *)(header + 1))[1] : 0;
	return 0;
}

static int record_groups(struct evidence *out, const struct tracer *tracer, struct error *error)
{
	struct table *table = table_create(out, &group_table);

	if (pin_to_cpu(tracer->cpu, error))
		return -1;
	if (!free_counters(tracer->cpu))
		return record_skip(error, "CPU %d has no free counter", tracer->cpu);
	for (int64_t i = 0; i < 4; i++) {
		struct group_row row = { .trace_leads = i % 2, .has_room = i < 2 };

		if (run_group(tracer, &row, error))
			return -1;
		table_add(table, &row);
	}
	return 0;
}

static int record_spe(struct evidence *out, const struct plan *plan, struct error *error)
{
	struct plan one = some_spe_cpus(plan, 1);
	AUTO_FREE struct pmu *pmus = NULL;
	struct tracer tracer = { .cpu = cpus_next(&one.cpus, -1), .too_little = LITTLE_ROOM };

	if (!spe_pmus(&one, &pmus))
		return record_skip(error, "no usable CPU has SPE");
	tracer.attr = event_attr(pmus->type, 0);
	tracer.attr.sample_period = spe_interval(&one, STEP_NS / 8);
	return record_groups(out, &tracer, error);
}

static int record_with_etm(struct evidence *out, const struct plan *plan, struct error *error)
{
	struct tracer tracer;
	struct etm_setup setup;
	int status = choose_traced_cpus(plan, 1, &setup, error);

	if (status)
		return status;
	tracer.cpu = cpus_next(&setup.cpus, -1);
	tracer.attr = etm_attr(&setup);
	/* A shared sink has a buffer of its own, and copies what fits. */
	tracer.too_little = setup.has_trbe ? LITTLE_ROOM : 0;
	return record_groups(out, &tracer, error);
}

static void judge_running(const struct group_row *row, const char *order, struct result *result)
{
	double running_ns = (double)row->trace.running_ns;

	expect_within(result, (double)row->counter.running_ns,
		      (struct allowed){ running_ns, running_ns, "ns", SUSPECT_KERNEL },
		      "%s, the counter's time_running beside the trace's", order);
	/* No core runs four iterations in a cycle. */
	expect_within(result, (double)row->counter.count,
		      (struct allowed){ (double)row->loops / 4, INFINITY, "events",
					SUSPECT_KERNEL | SUSPECT_HARDWARE },
		      "%s, the count of cycles", order);
	if (row->aux_head)
		expect_within(result, (double)row->announced_bytes,
			      (struct allowed){ 1, (double)row->aux_head, "bytes", SUSPECT_KERNEL },
			      "%s, the size that AUX records give for %s bytes of trace", order,
			      show_count(row->aux_head).text);
	else if (!result_has_verdict(result))
		result_inconclusive(result, "%s, the work left no trace", order);
}

/* Gives whether it failed only where the trace had no room. */
static bool judge_groups(struct evidence *in, struct result *result)
{
	struct table *table = table_open(in, &group_table);
	struct group_row row;

	while (result->status != STATUS_FAIL && table_next(table, &row)) {
		const char *order =
			row.trace_leads ? "with the trace as leader" : "with the counter as leader";

		if (row.has_room)
			judge_running(&row, order, result);
		else if (!expect_within(result, (double)row.counter.running_ns,
					(struct allowed){ 0, 0, "ns", SUSPECT_KERNEL },
					"%s and no room for trace, the counter's time_running",
					order))
			return true;
	}
	conclude_within(
		result,
		"the counter runs exactly as long as the trace, and not at all where that cannot start");
	return false;
}

static void judge_spe(struct evidence *in, struct result *result)
{
	if (judge_groups(in, result))
		result_defect(result, "spe-starts-without-room");
}

static void judge_etm(struct evidence *in, struct result *result)
{
	judge_groups(in, result);
}

CASE(spe_group) = {
	.name = "spe-group",
	.claim = "SPE and a counter in one group run together, or neither does",
	.needs = NEED_SPE | NEED_CYCLES,
	.record = record_spe,
	.judge = judge_spe,
};

CASE(etm_group) = {
	.name = "etm-group",
	.claim = "ETM and a counter in one group run together, or neither does",
	.needs = NEED_ETM | NEED_CYCLES,
	.record = record_with_etm,
	.judge = judge_etm,
};
