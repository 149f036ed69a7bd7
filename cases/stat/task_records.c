// SPDX-License-Identifier: GPL-2.0
/*
 * The records that perf script relies on to name a sample's task each come once, for the right
 * task and CPU, and at a time between two readings of the event's clock.
 */
#include <inttypes.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "api/case.h"
#include "base/process.h"
#include "check/range.h"
#include "live/event.h"
#include "live/machine.h"
#include "live/workload/markers.h"

/* The kernel's fast clocks round differently from clock_gettime(), and so may a slow counter. */
#define ALLOWANCE_NS NS_PER_US

struct task_record {
	int64_t records, pid, tid, parent_pid, cpu, time_ns;
};

struct record_row {
	int64_t clock, type, pid, parent_pid, cpu, after_ns, before_ns;
	struct task_record seen;
};

static const struct table_type record_table = {
	"records",
	"clock type pid parent_pid cpu after_ns before_ns records seen_pid seen_tid seen_parent_pid seen_cpu time_ns",
	sizeof(struct record_row)
};

static const uint32_t types[] = { PERF_RECORD_FORK, PERF_RECORD_COMM, PERF_RECORD_SAMPLE,
				  PERF_RECORD_EXIT };

/* It ends each record, and begins a sample, whose address then comes before the CPU. */
struct sample_id {
	int32_t pid, tid;
	int64_t time_ns;
	uint64_t rest[];
};

static void take_record(const struct perf_event_header *header, const struct markers *marker,
			struct record_row *row)
{
	const int32_t *ids = (const int32_t *)(header + 1);
	bool is_sample = header->type == PERF_RECORD_SAMPLE;
	bool has_parent = header->type == PERF_RECORD_FORK || header->type == PERF_RECORD_EXIT;
	const struct sample_id *id =
		is_sample ? (const void *)ids
			  : (const char *)header + header->size - 3 * sizeof(uint64_t);

	if (header->type != row->type || (is_sample && id->rest[0] != (uintptr_t)marker->base))
		return;
	row->seen = (struct task_record){
		row->seen.records + 1,	      ids[0],
		ids[has_parent ? 2 : 1],      has_parent ? ids[1] : row->parent_pid,
		(int32_t)id->rest[is_sample], id->time_ns
	};
}

static int record_child(struct table *table, clockid_t clock, int cpu, const struct markers *marker,
			struct error *error)
{
	struct perf_event_attr attr = event_attr(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS);
	struct record_row rows[ARRAY_SIZE(types)],
		row = { clock, .parent_pid = getpid(), .cpu = cpu };
	AUTO(event_close) struct event event = { 0 };
	const struct perf_event_header *header;

	attr.sample_period = 1;
	attr.sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR | PERF_SAMPLE_CPU;
	attr.inherit = attr.task = attr.comm = attr.sample_id_all = attr.use_clockid = 1;
	attr.clockid = clock;
	if (event_open_on(&event, &attr, 0, cpu, NULL, error) || event_map(&event, 1 << 16, error))
		return -1;
	row.after_ns = clock_ns(clock);
	row.pid = process_fork(error);
	if (!row.pid) {
		prctl(PR_SET_NAME, "pp-forked");
		marker_hit(marker, 0);
		_exit(0);
	}
	if (row.pid < 0 || waitpid((pid_t)row.pid, NULL, 0) < 0)
		return -1;
	row.before_ns = clock_ns(clock);
	for (size_t i = 0; i < ARRAY_SIZE(types); i++) {
		rows[i] = row;
		rows[i].type = types[i];
	}
	while ((header = event_next(&event)))
		for (size_t i = 0; i < ARRAY_SIZE(types); i++)
			take_record(header, marker, &rows[i]);
	for (size_t i = 0; i < ARRAY_SIZE(types); i++)
		table_add(table, &rows[i]);
	return 0;
}

/* A step of the time of day would put a right record outside its readings, so that is left out. */
static int record(struct evidence *out, const struct plan *plan, struct error *error)
{
	static const clockid_t clocks[] = { CLOCK_MONOTONIC, CLOCK_MONOTONIC_RAW, CLOCK_BOOTTIME };
	struct table *table = table_create(out, &record_table);
	AUTO(markers_unmap) struct markers marker = { 0 };
	struct cpus two = plan->cpus;
	int cpu;

	cpus_thin(&two, 2, plan->seed);
	if (markers_map(&marker, 1, error))
		return -1;
	for_each_cpu(cpu, &two)
		for (size_t i = 0; i < ARRAY_SIZE(clocks); i++)
			if (pin_to_cpu(cpu, error) ||
			    record_child(table, clocks[i], cpu, &marker, error))
				return -1;
	return 0;
}

static void expect_field(struct result *result, const char *field, const char *record, int64_t seen,
			 int64_t wanted)
{
	expect_within(result, (double)seen,
		      (struct allowed){ (double)wanted, (double)wanted, "ids", SUSPECT_KERNEL },
		      "the %s of a child's %s", field, record);
}

static void judge(struct evidence *in, struct result *result)
{
	struct table *table = table_open(in, &record_table);
	struct record_row row;

	while (table_next(table, &row)) {
		const char *name = row.type == PERF_RECORD_FORK	  ? "FORK record"
				   : row.type == PERF_RECORD_EXIT ? "EXIT record"
				   : row.type == PERF_RECORD_COMM ? "COMM record"
								  : "sample";

		expect_within(result, (double)row.seen.records,
			      (struct allowed){ 1, 1, "records", SUSPECT_KERNEL },
			      "for one child, the number of each %s", name);
		expect_field(result, "pid", name, row.seen.pid, row.pid);
		expect_field(result, "tid", name, row.seen.tid, row.pid);
		expect_field(result, "ppid", name, row.seen.parent_pid, row.parent_pid);
		expect_field(result, "CPU", name, row.seen.cpu, row.cpu);
		expect_within(result, (double)row.seen.time_ns - (double)row.after_ns,
			      (struct allowed){ -ALLOWANCE_NS,
						(double)row.before_ns - (double)row.after_ns +
							ALLOWANCE_NS,
						"ns", SUSPECT_KERNEL },
			      "by clock %" PRId64 ", the time from fork() to the child's %s",
			      row.clock, name);
	}
	conclude_within(result,
			"%" PRIu64 " fields of FORK, COMM, SAMPLE and EXIT records are right",
			result->samples);
}

CASE(stat_task_records) = {
	.name = "stat-task-records",
	.claim =
		"a child's FORK, COMM, SAMPLE and EXIT records have its ids, its CPU and the time of use_clockid",
	.reproduce =
		"perf record -k CLOCK_MONOTONIC -e page-faults -- sh -c 'ls; ls'\nperf script --show-task-events",
	.wrong_output =
		"Where it is wrong, a FORK or EXIT line does not name sh as the parent, or a child's lines are out of order in time.",
	.record = record,
	.judge = judge,
};
