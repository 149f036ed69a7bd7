// SPDX-License-Identifier: GPL-2.0
/* With inherit_stat, each child that exits gives one READ record, which holds its own count. */
#include <inttypes.h>
#include <pthread.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "api/case.h"
#include "api/defect.h"
#include "base/process.h"
#include "check/range.h"
#include "live/event.h"
#include "live/machine.h"
#include "live/workload/known_work.h"

#define CHILDREN 4
#define FAULTS_STEP 500
/* After its last getrusage() a task touches its code, its stack, its robust list and its tid. */
#define EXIT_FAULTS 16
/* pthread_join() returns a moment before the thread's events have ended. */
#define PATIENCE_NS (100 * NS_PER_MS)

struct child_row {
	int64_t tid, known_faults, charged_faults;
	int64_t records, count, enabled_ns, running_ns, lifetime_ns;
};

static const struct table_type child_table = {
	"children",
	"tid known_faults charged_faults records count enabled_ns running_ns lifetime_ns",
	sizeof(struct child_row)
};

static void *be_child(void *context)
{
	struct child_row *row = context;
	struct error ignored;
	struct rusage usage;

	row->tid = gettid();
	if (fault_pages((unsigned int)row->known_faults, &ignored))
		row->known_faults = 0;
	getrusage(RUSAGE_THREAD, &usage);
	row->charged_faults = usage.ru_minflt + usage.ru_majflt;
	return NULL;
}

static int run_thread(struct child_row *row, struct error *error)
{
	pthread_t thread;
	int64_t end_ns = monotonic_ns() + PATIENCE_NS;

	if (pthread_create(&thread, NULL, be_child, row) || pthread_join(thread, NULL))
		return fail(error, "cannot start a thread");
	while (!tgkill(getpid(), (pid_t)row->tid, 0) && monotonic_ns() < end_ns)
		sleep_ns(NS_PER_MS);
	return 0;
}

static int run_process(struct child_row *row, struct error *error)
{
	pid_t pid = process_fork(error);
	struct rusage usage;
	int status;

	if (!pid)
		_exit(fault_pages((unsigned int)row->known_faults, error));
	if (pid < 0 || wait4(pid, &status, 0, &usage) < 0 || status)
		return fail(error, "a child process failed");
	row->tid = pid;
	row->charged_faults = usage.ru_minflt + usage.ru_majflt;
	return 0;
}

static void take_records(struct event *event, struct child_row *row)
{
	const struct perf_event_header *header;

	while ((header = event_next(event))) {
		const struct {
			uint32_t pid, tid;
			struct timed_count values;
		} *body = (const void *)(header + 1);

		if (header->type != PERF_RECORD_READ || body->tid != row->tid)
			continue;
		row->records++;
		row->count = body->values.count;
		row->enabled_ns = body->values.enabled_ns;
		row->running_ns = body->values.running_ns;
	}
}

static int record(struct evidence *out, const struct plan *plan, struct error *error)
{
	struct perf_event_attr attr = event_attr(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS);
	struct table *table = table_create(out, &child_table);
	AUTO(event_close) struct event event = { 0 }, apart = { 0 };
	int cpu = cpus_next(&plan->cpus, -1);

	/* Else the kernel swaps contexts, and a child that exits with its parent's gives no record.
	 */
	if (event_open(&apart, &attr, NULL, error))
		return -1;
	attr.inherit = attr.inherit_stat = 1;
	attr.read_format = READ_WITH_TIMES;
	/* Only an inherited event of one CPU can be mapped. */
	if (pin_to_cpu(cpu, error) || event_open_on(&event, &attr, 0, cpu, NULL, error) ||
	    event_map(&event, 1, error))
		return -1;
	for (int64_t i = 0; i < CHILDREN; i++) {
		struct child_row row = { .known_faults = (i + 1) * FAULTS_STEP };
		int64_t start_ns = clock_ns(CLOCK_MONOTONIC_RAW);

		if ((i % 2 ? run_process : run_thread)(&row, error))
			return -1;
		take_records(&event, &row);
		row.lifetime_ns = clock_ns(CLOCK_MONOTONIC_RAW) - start_ns;
		table_add(table, &row);
	}
	return 0;
}

static void judge(struct evidence *in, struct result *result)
{
	struct table *table = table_open(in, &child_table);
	uint64_t children = 0, silent = 0;
	struct child_row row;

	while (table_next(table, &row)) {
		children++;
		silent += !row.records;
		if (!expect_within(result, (double)row.records,
				   (struct allowed){ 1, 1, "records", SUSPECT_KERNEL },
				   "the number of READ records of task %" PRId64, row.tid))
			continue;
		expect_within(result, (double)row.count,
			      (struct allowed){ (double)row.known_faults,
						(double)row.charged_faults + EXIT_FAULTS, "events",
						SUSPECT_KERNEL },
			      "the page faults in the READ record of task %" PRId64, row.tid);
		expect_within(result, (double)row.enabled_ns,
			      (struct allowed){ 1, (double)row.lifetime_ns, "ns", SUSPECT_KERNEL },
			      "the time_enabled in the READ record of task %" PRId64, row.tid);
		expect_within(result, (double)row.running_ns,
			      (struct allowed){ 1, (double)row.enabled_ns, "ns", SUSPECT_KERNEL },
			      "the time_running in the READ record of task %" PRId64, row.tid);
	}
	if (children && silent == children) {
		result_fail(result, DIAGNOSIS_MISSING, SUSPECT_KERNEL,
			    "none of %" PRIu64 " children gave a READ record as it exited",
			    children);
		result_defect(result, "no-read-at-exit");
	}
	conclude_within(result,
			"%" PRIu64
			" threads and processes each gave one READ record, with their own count",
			children);
}

CASE(stat_read_records) = {
	.name = "stat-read-records",
	.claim =
		"with inherit_stat, each child that exits gives one READ record with its own count",
	.reproduce = "perf record -s -e page-faults -- sh -c 'ls; ls'\n"
		     "perf report -D | grep -c PERF_RECORD_READ",
	.wrong_output = "Where it is wrong, it counts no READ record, though two children exited.",
	.record = record,
	.judge = judge,
};
