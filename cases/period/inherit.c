// SPDX-License-Identifier: GPL-2.0
/* The samples of threads and child processes add up to the count that they hand to their parent. */

#include <pthread.h>
#include <string.h>
#include <unistd.h>

#include "base/process.h"
#include "cases/period/sampler.h"
#include "check/period/totals.h"

#define PERIOD 4
#define FAULTS 600
#define CHILDREN 2 /* a thread and a process */

struct inherit_row {
	int64_t cpu, period, members, faults_made, samples, lost, count;
};

static const struct table_type families = { "families",
					    "cpu period members faults_made samples lost count",
					    sizeof(struct inherit_row) };

static void *run_thread(void *error)
{
	return fault_pages(FAULTS, error) ? error : NULL;
}

static int run_children(struct error *error)
{
	pthread_t thread;
	int status = pthread_create(&thread, NULL, run_thread, error);
	void *failed;
	pid_t pid;

	if (status)
		return fail(error, "cannot start a thread: %s", strerror(status));
	pthread_join(thread, &failed);
	if (failed)
		return -1;
	pid = process_fork(error);
	if (!pid)
		_exit(!!fault_pages(FAULTS, error));
	if (pid < 0 || process_wait(pid, 0, &status, error))
		return -1;
	return status ? fail(error, "a child process could not cause page faults") : 0;
}

static int run_on_cpu(void *table, int cpu, struct error *error)
{
	struct inherit_row row = { cpu, PERIOD, 1 + CHILDREN, CHILDREN * FAULTS, 0, 0, 0 };
	struct perf_event_attr attr = sampled_attr(&sampled_page_faults);
	const struct perf_event_header *header;
	struct event event;
	int status = 0;

	attr.sample_period = PERIOD;
	attr.inherit = 1;
	attr.disabled = 1;
	if (event_open_on(&event, &attr, 0, cpu, NULL, error))
		return -1;
	if (event_map(&event, 64 * 1024, error) ||
	    event_ioctl(&event, PERF_EVENT_IOC_ENABLE, 0, error) || run_children(error) ||
	    event_ioctl(&event, PERF_EVENT_IOC_DISABLE, 0, error) ||
	    event_read(&event, &row.count, sizeof(row.count), error))
		status = -1;
	while (!status && (header = event_next(&event))) {
		row.samples += header->type == PERF_RECORD_SAMPLE;
		if (header->type == PERF_RECORD_LOST)
			row.lost += ((const int64_t *)(header + 1))[1];
	}
	table_add(table, &row);
	event_close(&event);
	return status;
}

static int record(struct evidence *out, const struct plan *plan, struct error *error)
{
	return run_on_each_cpu(&plan->cpus, plan->duration_ns, run_on_cpu,
			       table_create(out, &families), error);
}

/* Each member may leave one period unfinished. */
static void judge(struct evidence *in, struct result *result)
{
	struct table *table = table_open(in, &families);
	struct period_totals all = { 0 };
	struct inherit_row row;

	while (table_next(table, &row)) {
		double period = (double)row.period, most = (double)row.members * (period - 1);
		double residue =
			(double)row.count - ((double)row.samples + (double)row.lost) * period;

		if (residue < 0 || residue > most || row.count < row.faults_made)
			cpus_add(&all.unbalanced, row.cpu);
		all.count += (double)row.count;
		all.samples += (double)row.samples;
		all.periods += (double)row.samples * period;
		all.lost.low = all.lost.high += (double)row.lost * period;
		all.caused += (double)row.faults_made;
		all.unfinished.high += most;
	}
	totals_judge(&all, "page-faults", SOURCE_SOFTWARE, result);
	require_seen(result, result->samples, MIN_SAMPLES, "samples came");
}

CASE(period_inherit) = {
	.name = "period-inherit",
	.claim = "the sample periods of inherited events add up to the parent's read()",
	.record = record,
	.judge = judge,
};
