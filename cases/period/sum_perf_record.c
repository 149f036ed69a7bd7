// SPDX-License-Identifier: GPL-2.0
/* In what perf record writes, the periods of cycles add up to the counts in the same samples. */

#include <unistd.h>

#include "base/process.h"
#include "base/units.h"
#include "cases/period/sampler.h"
#include "check/period/period.h"
#include "live/perf_tool.h"
#include "live/workload/workload.h"

/* Together these keep a few overflows that vanish at a switch within the bound. */
#define RUN_NS (60 * NS_PER_MS)
#define PERIOD (USUAL_PERIOD / 2)

/* An iteration that is shorter cannot have kept an interrupt waiting for a period, on a core of 4
 * GHz. */
#define SHORTEST_STALL_NS (PERIOD / 4)

struct busy {
	struct table *stalls;
	int64_t run_ns;
};

/* An emulator notices an overflow at once on a system call, and otherwise when its host lets it. */
static int keep_busy(void *context, int cpu, struct error *error)
{
	const struct busy *busy = context;
	int64_t left_ns = busy->run_ns, last_ns = monotonic_ns();

	(void)cpu, (void)error;
	while (left_ns > 0) {
		int64_t now_ns;

		busy_loop(8192);
		getppid();
		now_ns = monotonic_ns();
		if (now_ns - last_ns >= SHORTEST_STALL_NS)
			table_add(busy->stalls, &(struct stall){ last_ns, now_ns });
		/* Time for which we did not run gives no samples. */
		left_ns -= MIN(now_ns - last_ns, NS_PER_MS / 4);
		last_ns = now_ns;
	}
	return 0;
}

static int run_busy(const struct strlist *arguments, struct error *error)
{
	struct busy busy = { .run_ns = RUN_NS };
	int64_t duration_ns;
	struct evidence *out;
	struct cpus cpus;
	int status;

	if (arguments->count != 2 && arguments->count != 4)
		return fail(error, "usage: perfproof workload busy CPUS DURATION_NS [CPU_NS DIR]");
	if (cpus_parse(arguments->items[0], &cpus, error) ||
	    parse_integer(arguments->items[1], 0, INT64_MAX / 2, &duration_ns, error) ||
	    (arguments->count == 4 &&
	     parse_integer(arguments->items[2], 0, INT64_MAX / 2, &busy.run_ns, error)))
		return -1;
	out = arguments->count == 4 ? evidence_in_dir(arguments->items[3]) : evidence_in_memory();
	busy.stalls = table_create(out, &stall_table);
	status = run_on_each_cpu(&cpus, duration_ns, keep_busy, &busy, error);
	if (!status)
		status = evidence_finish(out, error);
	evidence_free(out);
	return status;
}

WORKLOAD(busy) = { .name = "busy", .run = run_busy };

static int record(struct evidence *out, const struct plan *plan, struct error *error)
{
	AUTO_STRLIST struct strlist options = { 0 }, workload = { 0 };
	AUTO_FREE char *cpus = cpus_format(&plan->cpus);
	AUTO_FREE char *dir = evidence_path(out, ".");
	bool is_held_up = is_often_held_up();

	/*
	 * Before 6.12 an inherited event cannot put its count in a sample. "cycles" is also an
	 * event of some uncore PMUs, which perf would open too. H is exclude_guest.
	 */
	strlist_add_all(&options, "-e", "cpu-cycles:SH", "--no-inherit", "--switch-events",
			"--period", "--sample-cpu", "--running-time", "-k", "CLOCK_MONOTONIC", "-c",
			NULL);
	strlist_addf(&options, "%d", is_held_up ? USUAL_PERIOD * LONGER_PERIOD : PERIOD);
	strlist_add_all(&workload, "busy", cpus, NULL);
	strlist_addf(&workload, "%lld", (long long)plan->duration_ns);
	strlist_addf(&workload, "%lld", (long long)RUN_NS * (is_held_up ? LONGER_PERIOD : 1));
	strlist_add(&workload, dir);
	return perf_record(out, plan, PERF_DATA, &options, &workload, error);
}

static void judge(struct evidence *in, struct result *result)
{
	period_judge_stream(evidence_open(in, PERF_DATA), stalls_load(in), result);
}

CASE(period_sum_perf_record) = {
	.name = "period-sum-perf-record",
	.claim = "in perf record's file the sample periods of cycles add up to the count",
	.needs = NEED_CYCLES | NEED_PERF_TOOL,
	.reproduce = "perf record -e cycles:S --no-inherit -c 500000 -- timeout 1 yes >/dev/null\n"
		     "perf report -D | grep -E 'period:|value'",
	.wrong_output =
		"Where it is wrong, the value grows from one sample to the next by far more or less than the period beside it.",
	.record = record,
	.judge = judge,
};
