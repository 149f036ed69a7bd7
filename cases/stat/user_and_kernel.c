// SPDX-License-Identifier: GPL-2.0
/* In one group, a count of user space and one of the kernel add up to one of both. */
#include "api/case.h"
#include "check/range.h"
#include "live/event.h"
#include "live/machine.h"
#include "live/spin.h"
#include "live/workload/known_work.h"

#define TRIES 5
#define LOOPS 200000
#define FAULTS 32
/* A flag that is ignored adds the whole of one side, and each side is more than this. */
#define MOST_ERROR 0.02

struct split_row {
	int64_t cpu, loops, both, user, kernel;
};

static const struct table_type split_table = { "counts", "cpu loops both user kernel",
					       sizeof(struct split_row) };

static int count_split(int cpu, struct table *table, struct error *error)
{
	struct perf_event_attr attr = event_attr(PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES);
	struct event events[3] = { 0 };
	int64_t values[1 + ARRAY_SIZE(events)];
	int status = 0;

	attr.read_format = PERF_FORMAT_GROUP;
	for (size_t i = 0; !status && i < ARRAY_SIZE(events); i++) {
		attr.disabled = attr.pinned = !i;
		attr.exclude_kernel = i == 1;
		attr.exclude_user = i == 2;
		status = event_open_on(&events[i], &attr, 0, cpu, i ? events : NULL, error);
	}
	status = status ?: event_ioctl(events, PERF_EVENT_IOC_ENABLE, 0, error);
	busy_loop(LOOPS);
	if (!status && !(status = fault_pages(FAULTS, error) ?: event_ioctl(events, PERF_EVENT_IOC_DISABLE, 0, error)
						    ?: event_read(events, values, sizeof(values), error)))
		table_add(table,
			  &(struct split_row){ cpu, LOOPS, values[1], values[2], values[3] });
	for (size_t i = 0; i < ARRAY_SIZE(events); i++)
		event_close(&events[i]);
	return status;
}

static int record(struct evidence *out, const struct plan *plan, struct error *error)
{
	struct table *table = table_create(out, &split_table);
	int cpu = cpus_next(&plan->cpus, -1), status = pin_to_cpu(cpu, error);

	if (!status && free_counters(cpu) < 3)
		return record_skip(error, "CPU %d has no PMU with three free counters", cpu);
	for (int try = 0; !status && try < TRIES; try++)
		status = count_split(cpu, table, error);
	return status;
}

static double error_of(const struct split_row *row)
{
	return fabs(((double)row->user + (double)row->kernel) / fmax((double)row->both, 1) - 1);
}

/* A hypervisor starts counters one by one, and may be held up between them. So the best try counts.
 */
static void judge(struct evidence *in, struct result *result)
{
	const unsigned int suspects = SUSPECT_HARDWARE | SUSPECT_KERNEL;
	struct table *table = table_open(in, &split_table);
	struct split_row row, best = { 0 };
	double both;

	while (table_next(table, &row))
		if (!best.loops || error_of(&row) < error_of(&best))
			best = row;
	both = (double)best.both;
	/* No core runs four iterations in a cycle. */
	expect_within(result, (double)best.user,
		      (struct allowed){ (double)best.loops / 4, INFINITY, "events", suspects },
		      "the count of cycles:u");
	expect_within(result, (double)best.kernel,
		      (struct allowed){ 1, INFINITY, "events", suspects }, "the count of cycles:k");
	expect_within(result, (double)best.user + (double)best.kernel,
		      (struct allowed){ both * (1 - MOST_ERROR), both * (1 + MOST_ERROR), "events",
					suspects },
		      "beside %s cycles in all, the sum of cycles:u and cycles:k",
		      show_count(best.both).text);
	conclude_within(result, "%s cycles:u and %s cycles:k add up to the %s of both, within %g%%",
			show_count(best.user).text, show_count(best.kernel).text,
			show_count(best.both).text, 100 * MOST_ERROR);
}

CASE(stat_user_and_kernel) = {
	.name = "stat-user-and-kernel",
	.claim = "cycles in user space and cycles in the kernel add up to all cycles",
	.needs = NEED_CYCLES | NEED_KERNEL_EVENTS,
	.reproduce = "perf stat -e '{cycles,cycles:u,cycles:k}' -- ls",
	.wrong_output =
		"Where it is wrong, the second and the third count do not add up to the first.",
	.record = record,
	.judge = judge,
};
