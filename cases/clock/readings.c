// SPDX-License-Identifier: GPL-2.0
#include "cases/clock/readings.h"

#include <signal.h>
#include <sys/wait.h>

#include "api/defect.h"
#include "base/files.h"
#include "base/process.h"
#include "base/units.h"
#include "cases/clock/unusable.h"
#include "cases/facts.h"
#include "check/time/timing.h"
#include "check/time/timing_state.h"
#include "explore/calls/cgroups.h"
#include "live/cpu_loop.h"
#include "live/event.h"
#include "live/machine.h"
#include "live/spin.h"

#define ROUNDS 8
#define BURSTS_PER_ROUND 2
#define READINGS_PER_BURST 4
#define MIN_READINGS 32
#define MIN_ON_A_COUNTER 8
#define NAP_NS (200 * NS_PER_US)
/* Over the rounds, long enough for the kernel to rotate the events a few times. */
#define BUSY_NS NS_PER_MS
/*
 * PMUv3 has at most 33 counters. The events that have one are neighbours, so with four counters or
 * more a watched event is always among them.
 */
#define EVENT_COUNT 36
#define WATCH_EVERY 4
#define ARMV8_CPU_CYCLES 0x11

#define READING_COLUMNS                                                                \
	"cpu ticks page_enabled_ns page_running_ns first_enabled_ns first_running_ns " \
	"second_enabled_ns second_running_ns time_offset? time_mult? time_shift? time_cycles?"

const struct table_type reading_table = { "readings", READING_COLUMNS, sizeof(struct reading_row) };

/* Older evidence lacks the page's fields, and has the time since its update in their place. */
struct stored_row {
	struct reading_row reading;
	uint64_t delta_ns;
};

static const struct table_type stored_table = { "readings", READING_COLUMNS " delta_ns?",
						sizeof(struct stored_row) };

static int take_readings(struct table *table, int cpu, const struct event *event,
			 struct error *error)
{
	struct {
		uint64_t count, enabled_ns, running_ns;
	} reads[READINGS_PER_BURST + 1];
	struct page_time pages[READINGS_PER_BURST];

	for (size_t i = 0; i <= READINGS_PER_BURST; i++) {
		if (event_read(event, &reads[i], sizeof(reads[i]), error))
			return -1;
		if (i < READINGS_PER_BURST)
			event_page_time(event, &pages[i]);
	}
	for (size_t i = 0; i < READINGS_PER_BURST; i++)
		table_add(table,
			  &(struct reading_row){
				  cpu, pages[i].ticks, pages[i].enabled_ns, pages[i].running_ns,
				  reads[i].enabled_ns, reads[i].running_ns, reads[i + 1].enabled_ns,
				  reads[i + 1].running_ns, pages[i].offset, pages[i].conv.mult,
				  pages[i].conv.shift, pages[i].conv.cycles });
	return 0;
}

static int run_on_cpu(struct table *table, int cpu, const struct event *opened, size_t count,
		      const struct reading_conditions *conditions, struct error *error)
{
	if (conditions->multiplexed)
		spin(0, spin_loops_for(BUSY_NS));
	for (int burst = 0; burst < BURSTS_PER_ROUND; burst++) {
		if (conditions->sleeps)
			sleep_ns(NAP_NS);
		for (size_t i = 0; i < count; i += WATCH_EVERY)
			if (take_readings(table, cpu, &opened[i], error))
				return -1;
	}
	return 0;
}

static int loop_with(struct table *table, const struct plan *plan, struct cpu_loop *loop,
		     struct perf_event_attr attr, struct error *error)
{
	const struct reading_conditions *conditions = plan->variant;
	size_t count = conditions->multiplexed ? EVENT_COUNT : 1;
	struct event opened[EVENT_COUNT] = { 0 };
	int status = pin_to_cpus(loop->cpus, error);

	attr.read_format = READ_WITH_TIMES;
	for (size_t i = 0; !status && i < count; i++) {
		status = event_open(&opened[i], &attr, NULL, error);
		if (!status && i % WATCH_EVERY == 0)
			status = event_map(&opened[i], 0, error);
	}
	while (!status && (status = cpu_loop_next(loop, error)) > 0)
		status = run_on_cpu(table, loop->cpu, opened, count, conditions, error);
	for (size_t i = 0; i < count; i++)
		event_close(&opened[i]);
	return status;
}

/* Each kind of core counts with a PMU of its own. */
static int loop_over_pmus(struct evidence *out, struct table *table, const struct plan *plan,
			  struct error *error)
{
	struct cpus covered = { 0 };
	AUTO_FREE struct pmu *pmus = NULL;
	size_t count = core_pmus_find(&pmus);
	int status = 0, cpu;

	for (size_t i = 0; !status && i < count; i++) {
		struct cpu_loop loop = { .cpus = &pmus[i].cpus,
					 .rounds = ROUNDS,
					 .duration_ns = plan->duration_ns / (int64_t)count };

		cpus_intersect(&pmus[i].cpus, &plan->cpus);
		for_each_cpu(cpu, &pmus[i].cpus)
			cpus_add(&covered, cpu);
		if (cpus_count(&pmus[i].cpus))
			status = loop_with(table, plan, &loop,
					   event_attr(pmus[i].type, ARMV8_CPU_CYCLES), error);
	}
	if (!cpus_count(&covered))
		return record_skip(error, "no usable CPU has a PMU");
	fact_set_cpus(out, &covered);
	return status;
}

/* It has stopped before the event starts, so it adds no time. */
static pid_t start_sleeper(struct error *error)
{
	pid_t child = process_fork(error);

	if (!child)
		for (;;)
			raise(SIGSTOP);
	if (child > 0)
		waitpid(child, NULL, WUNTRACED);
	return child;
}

/* Only an event of one CPU can be mapped, unless it is the task's alone. */
static int visit_with_own_event(struct table *table, int cpu, int cgroup,
				const struct reading_conditions *conditions, struct error *error)
{
	struct perf_event_attr attr = event_attr(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY);
	AUTO(event_close) struct event event = { 0 }, apart = { 0 };
	bool is_inherited = conditions->owner == OWNER_FAMILY;
	pid_t child = 0;
	int status;

	attr.read_format = READ_WITH_TIMES;
	attr.disabled = 1;
	/* An event that is not inherited keeps the kernel from swapping the two contexts. */
	if (is_inherited && event_open(&apart, &attr, NULL, error))
		return -1;
	attr.inherit = is_inherited;
	status = cgroup >= 0
			 ? event_open_in_cgroup(&event, &attr, cgroup, cpu, error)
			 : event_open_on(&event, &attr, is_inherited ? 0 : -1, cpu, NULL, error);
	if (!status && is_inherited)
		status = (child = start_sleeper(error)) < 0 ? -1 : 0;
	status = status ?: event_map(&event, 0, error)
				   ?: event_ioctl(&event, PERF_EVENT_IOC_ENABLE, 0, error);
	if (!status && cgroup >= 0 && enter_cgroup(1))
		status = fail_errno(error, "cannot enter a cgroup");
	status = status ?: run_on_cpu(table, cpu, &event, 1, conditions, error);
	if (cgroup >= 0)
		enter_cgroup(0);
	if (child > 0 && !kill(child, SIGKILL))
		waitpid(child, NULL, 0);
	return status;
}

static int loop_with_owner(struct table *table, const struct reading_conditions *conditions,
			   struct cpu_loop *loop, struct error *error)
{
	bool has_cgroup = conditions->owner == OWNER_CGROUP;
	AUTO_FD int cgroup = has_cgroup && !make_cgroups() ? cgroup_fd(1) : -1;
	int status = has_cgroup && cgroup < 0 ? fail_errno(error, "cannot make a cgroup") : 0;

	while (!status && (status = cpu_loop_next(loop, error)) > 0)
		status = visit_with_own_event(table, loop->cpu, cgroup, conditions, error);
	if (has_cgroup)
		remove_cgroups();
	return status;
}

int record_readings(struct evidence *out, const struct plan *plan, struct error *error)
{
	struct cpu_loop loop = { .cpus = &plan->cpus,
				 .rounds = ROUNDS,
				 .duration_ns = plan->duration_ns };
	const struct reading_conditions *conditions = plan->variant;
	struct table *table = table_create(out, &reading_table);

	fact_set(out, "multiplexed", conditions->multiplexed);
	if (record_page_facts(out, error))
		return -1;
	if (conditions->multiplexed)
		return loop_over_pmus(out, table, plan, error);
	fact_set_cpus(out, &plan->cpus);
	if (conditions->owner != OWNER_TASK)
		return loop_with_owner(table, conditions, &loop, error);
	return loop_with(table, plan, &loop, event_attr(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY),
			 error);
}

/* The formula in perf_event_mmap_page's comment, with the fields that were read with the ticks. */
static uint64_t since_update_ns(const struct stored_row *stored, struct time_conv conv)
{
	const struct reading_row *row = &stored->reading;

	if (stored->delta_ns)
		return stored->delta_ns;
	conv.mult = row->time_mult;
	conv.shift = row->time_shift;
	conv.cycles = row->time_cycles;
	return row->time_offset + ticks_scaled(&conv, row->ticks);
}

enum counter_state {
	ON_A_COUNTER,
	WAITING,
	SWITCHED,
	NOT_KNOWN
};

/*
 * Running time grows only while the event is on a counter. The page's index would say when, but on
 * arm64 it is 0 unless user access is on. The two read()s say it instead, unless they fall within
 * one step of the counter. A software event never waits.
 */
static enum counter_state state_between_reads(const struct reading_row *row, bool multiplexed)
{
	uint64_t enabled_ns = row->second_enabled_ns - row->first_enabled_ns;
	uint64_t running_ns = row->second_running_ns - row->first_running_ns;

	if (running_ns == enabled_ns)
		return enabled_ns || !multiplexed ? ON_A_COUNTER : NOT_KNOWN;
	return !running_ns && multiplexed ? WAITING : SWITCHED;
}

/* Puts running time on the axis of enabled time, which never stands still or reads 0. */
static void observe_running(const struct reading_row *row, uint64_t delta_ns,
			    struct observation *seen)
{
	seen->time_ns =
		row->page_running_ns + delta_ns + (row->first_enabled_ns - row->first_running_ns);
	seen->before_ns = seen->after_ns + (row->second_running_ns - row->first_running_ns);
}

/*
 * The running time of an event that waits is bracketed exactly, and most events wait. That must not
 * make a pass look finer than it is for those on a counter, so these give its figures.
 */
static void judge_on_a_counter(const struct timing *timing, struct timing_claim claim,
			       struct result *result)
{
	struct result all = *result;

	result_init_like(result, &all);
	claim.subject = "running time of events on a PMU counter";
	claim.cpus = NULL;
	claim.min_samples = MIN_ON_A_COUNTER;
	timing_judge(timing, &claim, result);
	if (all.samples > result->samples)
		result_note(result, "%s readings of events that waited agree with read()",
			    show_count((int64_t)(all.samples - result->samples)).text);
	result_free(&all);
}

/* One defect leaves out time_zero. The other is only in the pages of events that wait. */
static void name_defect(const struct time_conv *conv, const struct timing *on_a_counter,
			struct timing_claim claim, struct result *result)
{
	int64_t epoch_ns = (int64_t)(0 - conv->zero);
	AUTO_RESULT struct result running = { 0 };

	if (result_is(result, DIAGNOSIS_OFFSET) &&
	    result->error_ns[0] <= epoch_ns + result->bound_ns &&
	    result->error_ns[1] >= epoch_ns - result->bound_ns) {
		result_defect(result, "time-offset-epoch");
		return;
	}
	result_init_like(&running, result);
	claim.cpus = NULL;
	claim.min_samples = MIN_ON_A_COUNTER;
	timing_judge(on_a_counter, &claim, &running);
	if (running.status == STATUS_PASS)
		result_defect(result, "stale-inactive-page");
}

static void judge_readings(struct evidence *in, bool running, struct result *result)
{
	struct table *table = table_open(in, &stored_table);
	bool multiplexed = fact(in, "multiplexed"), waited = false;
	int64_t allowance_ns = fact_allowance_ns(in);
	struct time_conv conv = fact_conv(in);
	struct timing *timing = timing_new(), *on_a_counter = timing_new();
	struct unusable_readings unusable = { 0 };
	struct stored_row stored;
	struct cpus cpus;
	const struct timing_claim claim = {
		.subject =
			running ? "running time from time_offset" : "enabled time from time_offset",
		.conv = &conv,
		.cpus = &cpus,
		.min_samples = MIN_READINGS,
		.suspects = SUSPECT_KERNEL,
		.high = "too long",
		.low = "too short",
	};

	fact_cpus(in, &cpus);
	while (table_next(table, &stored)) {
		uint64_t delta_ns = since_update_ns(&stored, conv);
		const struct reading_row row = stored.reading;
		enum counter_state state = state_between_reads(&row, multiplexed);
		struct observation seen = { (int32_t)row.cpu,
					    row.ticks,
					    row.page_enabled_ns + delta_ns,
					    row.first_enabled_ns,
					    row.second_enabled_ns,
					    allowance_ns };

		waited = waited || row.first_running_ns < row.first_enabled_ns;
		if (running) {
			unusable_count(&unusable, row.cpu, state == SWITCHED);
			if (state == SWITCHED || state == NOT_KNOWN)
				continue;
			observe_running(&row, state == ON_A_COUNTER ? delta_ns : 0, &seen);
		}
		if (state == ON_A_COUNTER)
			timing_add(on_a_counter, &seen);
		timing_add(timing, &seen);
	}
	timing_judge(timing, &claim, result);
	if (result->status == STATUS_PASS && multiplexed && !waited)
		result_inconclusive(result, "no event ever waited for a PMU counter");
	else if (result->status == STATUS_PASS && multiplexed && running)
		judge_on_a_counter(on_a_counter, claim, result);
	else if (result->status == STATUS_FAIL)
		name_defect(&conv, on_a_counter, claim, result);
	unusable_judge(&unusable,
		       "time_running did not keep step with time_enabled between two read()s",
		       result);
	timing_free(on_a_counter);
	timing_free(timing);
}

void judge_enabled(struct evidence *in, struct result *result)
{
	judge_readings(in, false, result);
}

void judge_running(struct evidence *in, struct result *result)
{
	judge_readings(in, true, result);
}
