// SPDX-License-Identifier: GPL-2.0
/*
 * A thread runs a loop of its own, and then another in a KVM guest. With exclude_guest it counts
 * the instructions of the first alone, and with exclude_host those of the second. Both run at EL0,
 * where no filter bit tells them apart, so KVM must switch the counter at each entry and exit.
 */
#include <errno.h>
#include <math.h>

#include "api/case.h"
#include "base/units.h"
#include "cases/facts.h"
#include "live/cpu_loop.h"
#include "live/event.h"
#include "live/kvm.h"
#include "live/spin.h"

#define STEPS 3 /* on each CPU */
#define LEAST_LOOPS 4000000
/* The code around the loops has under 200 instructions. */
#define OWN_INSTRUCTIONS 1000
/* An exception may count as an instruction or take one away. No machine takes one this often. */
#define INSTRUCTIONS_PER_EXCEPTION 1000

/*
 * An emulator adds its other CPUs' instructions to a count. A leak is told from that by its size:
 * every count on a CPU holds this much of the other side's loop. Less can only cost the pass.
 */
#define LEAKED_SHARE 0.1

struct step_row {
	int64_t cpu, host, guest, count; /* the instructions of the two loops, and read() */
};

static const struct table_type steps_table = { "steps", "cpu host guest count",
					       sizeof(struct step_row) };

static int count_step(struct kvm_guest *guest, const struct event *event, uint64_t *seed,
		      struct step_row *row, struct error *error)
{
	uint64_t host_loops = random_between(seed, LEAST_LOOPS, 2 * LEAST_LOOPS);
	uint64_t guest_loops = random_between(seed, LEAST_LOOPS, 2 * LEAST_LOOPS);
	int64_t before, after;

	if (event_read(event, &before, sizeof(before), error))
		return -1;
	busy_loop(host_loops / 2);
	if (kvm_guest_loop(guest, guest_loops, error))
		return -1;
	busy_loop(host_loops - host_loops / 2);
	if (event_read(event, &after, sizeof(after), error))
		return -1;
	row->host = (int64_t)host_loops * BUSY_LOOP_INSTRUCTIONS;
	row->guest = (int64_t)guest_loops * KVM_LOOP_INSTRUCTIONS;
	row->count = after - before;
	return 0;
}

struct exclude_run {
	struct kvm_guest guest;
	struct perf_event_attr attr;
	struct table *table;
	uint64_t seed;
};

static int count_on_cpu(void *context, int cpu, struct error *error)
{
	struct exclude_run *run = context;
	struct step_row row = { .cpu = cpu };
	struct event event;
	int status = event_open_on(&event, &run->attr, 0, cpu, NULL, error);

	if (status && errno == EOPNOTSUPP && !run->attr.exclude_guest)
		return record_skip(error, "the PMU of CPU %d cannot count a guest", cpu);
	for (int i = 0; !status && i < STEPS; i++) {
		status = count_step(&run->guest, &event, &run->seed, &row, error);
		if (!status)
			table_add(run->table, &row);
	}
	event_close(&event);
	return status;
}

static int record(struct evidence *out, const struct plan *plan, struct error *error)
{
	const bool *exclude_host = plan->variant;
	struct exclude_run run = {
		.attr = event_attr(PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS),
		.table = table_create(out, &steps_table),
		.seed = plan->seed,
	};
	int status = kvm_guest_open(&run.guest, error);

	run.attr.pinned = 1;
	run.attr.exclude_host = *exclude_host;
	run.attr.exclude_guest = !*exclude_host;
	fact_set(out, "exclude_host", *exclude_host);
	fact_set_cpus(out, &plan->cpus);
	if (!status)
		status = run_on_each_cpu(&plan->cpus, plan->duration_ns, count_on_cpu, &run, error);
	kvm_guest_close(&run.guest);
	return status;
}

static void judge(struct evidence *in, struct result *result)
{
	bool exclude_host = fact(in, "exclude_host");
	const char *bit = exclude_host ? "exclude_host" : "exclude_guest";
	const char *side = exclude_host ? "guest" : "host";
	struct table *table = table_open(in, &steps_table);
	double low = INFINITY, high = -INFINITY, least_due = INFINITY;
	struct cpus seen = { 0 }, right = { 0 }, wrong = { 0 };
	struct step_row row, worst = { 0 };
	int cpu;

	while (table_next(table, &row)) {
		double due = (double)(exclude_host ? row.guest : row.host);
		double allowance = OWN_INSTRUCTIONS + due / INSTRUCTIONS_PER_EXCEPTION;
		double error = (double)row.count - due;

		if (!result->samples++ || fabs(error) > fmax(-low, high))
			worst = row;
		cpus_add(&seen, row.cpu);
		low = fmin(low, error);
		high = fmax(high, error);
		least_due = fmin(least_due, due);
		if (error <= (double)(exclude_host ? row.host : row.guest) * LEAKED_SHARE)
			cpus_add(error < -allowance ? &wrong : &right, row.cpu);
	}
	for_each_cpu(cpu, &seen)
		if (!cpus_has(&right, cpu) && result->samples >= STEPS)
			cpus_add(&wrong, cpu);
	if (result->samples)
		result_measure(result, "events", low, high, least_due * result->count_bound);
	if (cpus_count(&wrong)) {
		result_fail(
			result, DIAGNOSIS_DIVERGED, SUSPECT_HARDWARE | SUSPECT_KERNEL,
			"with %s, the counts on %s are not the %s's: the worst is %s instructions, where the host ran %s and the guest %s",
			bit, show_cpus(&wrong).text, side, show_count(worst.count).text,
			show_count(worst.host).text, show_count(worst.guest).text);
		result_note(
			result,
			"see armv8pmu_set_event_filter(), and the switching of events in arch/arm64/kvm/pmu.c");
		result_cpus(result, &wrong);
	} else if (result->samples < STEPS || !covers_recorded_cpus(in, &seen)) {
		result_inconclusive(result, "too few counts were taken");
	} else if (fmax(-low, high) > result->measurement.bound) {
		result_inconclusive(
			result,
			"with %s, one count is %s instructions, where the host ran %s and the guest %s; other work may have added to it",
			bit, show_count(worst.count).text, show_count(worst.host).text,
			show_count(worst.guest).text);
	} else {
		result_pass(result, "with %s, each of %s counts is the %s's instructions alone",
			    bit, show_unsigned(result->samples).text, side);
	}
}

CASE(stat_exclude_guest) = {
	.name = "stat-exclude-guest",
	.claim = "with exclude_guest an event counts the host and none of a KVM guest",
	.needs = NEED_KVM | NEED_INSTRUCTIONS,
	.variant = &(const bool){ false },
	.record = record,
	.judge = judge,
};

CASE(stat_exclude_host) = {
	.name = "stat-exclude-host",
	.claim = "with exclude_host an event counts a KVM guest and none of the host",
	.needs = NEED_KVM | NEED_INSTRUCTIONS,
	.variant = &(const bool){ true },
	.record = record,
	.judge = judge,
};
