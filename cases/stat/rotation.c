// SPDX-License-Identifier: GPL-2.0
/* Groups that compete for the PMU take equal turns, and what need not wait never does. */
#include <inttypes.h>

#include "api/case.h"
#include "base/files.h"
#include "base/process.h"
#include "check/range.h"
#include "live/event.h"
#include "live/machine.h"
#include "live/spin.h"

#define MOST_GROUPS 5
#define STEPS_PER_INTERVAL 4
#define MOST_INTERVALS 200

/* What a group is owed. The values are stored in evidence. */
enum share {
	SHARE_NONE,    /* it can never fit */
	SHARE_TURN,    /* an equal part of the time */
	SHARE_ALL,     /* it is pinned, or takes no counter */
	SHARE_UNKNOWN, /* it is there only to be in the way */
};

struct group {
	enum share share;
	int size; /* in cycles events, or from 0 down, relative to the free counters */
	bool is_cpu_wide, is_pinned, is_exclusive, is_software;
	bool comes_late; /* it is opened, and at once enabled, when the others are running */
};

struct contest {
	int turns; /* in a round, also those in which no group fits; or 0 */
	bool naps;
	size_t count;
	struct group groups[MOST_GROUPS];
};

struct group_row {
	int64_t contest, group, share, turns, enabled_ns, running_ns;
};

/* The time at which a timer of the workload's own was seen to have expired. */
struct step_row {
	int64_t contest, time_ns, switches;
};

static const struct table_type group_table = { "groups",
					       "contest group share turns enabled_ns running_ns",
					       sizeof(struct group_row) };
static const struct table_type step_table = { "steps", "contest time_ns switches",
					      sizeof(struct step_row) };

/*
 * By how much a group's time may differ from an equal share. Whole turns leave it under one
 * interval off, and a second is for the rotations themselves. A step that was held up may have made
 * one turn that much longer, and each switch may have cost a rotation.
 */
struct doubt {
	struct step_row last;
	double ns;
};

static void doubt_add(struct doubt *doubt, const struct step_row *step, int64_t interval_ns)
{
	double step_ns = (double)step->time_ns - (double)doubt->last.time_ns;

	if (!doubt->last.time_ns)
		doubt->ns = 2.0 * (double)interval_ns;
	else
		doubt->ns +=
			(step_ns > 2.0 * (double)interval_ns / STEPS_PER_INTERVAL ? step_ns : 0) +
			((double)step->switches - (double)doubt->last.switches) *
				(double)interval_ns;
	doubt->last = *step;
}

struct arena {
	struct table *groups, *steps;
	int cpu, counters;
	int64_t interval_ns;
	struct event events[MOST_GROUPS][MOST_COUNTERS];
};

static int open_group(const struct arena *arena, const struct group *group, struct event *events,
		      struct error *error)
{
	struct perf_event_attr attr = event_attr(PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES);
	int size = group->size > 0 ? group->size : arena->counters + group->size;
	int status = 0;

	if (group->is_software)
		attr = event_attr(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS);
	attr.read_format = READ_WITH_TIMES;
	for (int i = 0; !status && i < size; i++) {
		attr.disabled = !i && !group->comes_late;
		attr.pinned = !i && group->is_pinned;
		attr.exclusive = !i && group->is_exclusive;
		status = event_open_on(&events[i], &attr, group->is_cpu_wide ? -1 : 0, arena->cpu,
				       i ? events : NULL, error);
	}
	return status;
}

static void take_step(const struct arena *arena, int64_t number, struct doubt *doubt)
{
	struct step_row step = { number, monotonic_ns(), own_switches() };

	table_add(arena->steps, &step);
	doubt_add(doubt, &step, arena->interval_ns);
}

/* Until a fair share is twice the doubt, so that a group which starves cannot pass. */
static int compete(const struct arena *arena, const struct contest *contest, int64_t number,
		   struct doubt *doubt, struct error *error)
{
	int64_t step_ns = arena->interval_ns / STEPS_PER_INTERVAL;

	for (int i = 0; i < MOST_INTERVALS * STEPS_PER_INTERVAL; i++) {
		if (spin_until_timer(step_ns, error))
			return -1;
		if (contest->naps)
			sleep_ns(step_ns);
		take_step(arena, number, doubt);
		if (i >= STEPS_PER_INTERVAL / 2 &&
		    (double)(i * step_ns) > 2 * contest->turns * doubt->ns)
			break;
	}
	return 0;
}

static int hold_contest(struct arena *arena, const struct contest *contest, int64_t number,
			struct error *error)
{
	struct doubt doubt = { 0 };
	int status = 0;

	for (size_t i = 0; !status && i < contest->count; i++)
		if (!contest->groups[i].comes_late)
			status = open_group(arena, &contest->groups[i], arena->events[i], error);
	take_step(arena, number, &doubt);
	for (size_t i = 0; !status && i < contest->count; i++)
		status = contest->groups[i].comes_late
				 ? open_group(arena, &contest->groups[i], arena->events[i], error)
				 : event_ioctl(arena->events[i], PERF_EVENT_IOC_ENABLE, 0, error);
	status = status ?: compete(arena, contest, number, &doubt, error);
	for (size_t i = 0; !status && i < contest->count; i++) {
		struct timed_count seen = { .enabled_ns = arena->interval_ns };

		/* A pinned event that has lost its counter reads as end-of-file. */
		event_read(arena->events[i], &seen, sizeof(seen), error);
		table_add(arena->groups,
			  &(struct group_row){ number, (int64_t)i, contest->groups[i].share,
					       contest->turns, seen.enabled_ns, seen.running_ns });
	}
	take_step(arena, number, &doubt);
	for (size_t i = 0; i < MOST_GROUPS; i++)
		for (size_t j = MOST_COUNTERS; j--;)
			event_close(&arena->events[i][j]);
	return status;
}

static int64_t mux_interval_ns(int cpu)
{
	AUTO_FREE struct pmu *pmus = NULL;
	size_t count = core_pmus_find(&pmus);

	for (size_t i = 0; i < count; i++)
		if (cpus_has(&pmus[i].cpus, cpu))
			return NS_PER_MS * file_number(0, PMU_DIR "/%s/perf_event_mux_interval_ms",
						       pmus[i].name);
	return 0;
}

static bool exclusive_can_run(struct arena *arena)
{
	struct timed_count seen = { 0 };
	struct event *event = arena->events[0];
	struct error ignored;

	if (!open_group(arena, &(struct group){ .size = 1, .is_exclusive = true }, event,
			&ignored) &&
	    !event_ioctl(event, PERF_EVENT_IOC_ENABLE, 0, &ignored))
		event_read(event, &seen, sizeof(seen), &ignored);
	event_close(event);
	return seen.running_ns;
}

/* Rotation is the perf core's work, so one CPU will do. */
static int record(struct evidence *out, const struct plan *plan, struct error *error)
{
	struct arena *arena = evidence_allocate(out, sizeof(*arena));
	const struct contest *contests = plan->variant;
	int status = 0;

	arena->cpu = cpus_next(&plan->cpus, -1);
	if (pin_to_cpu(arena->cpu, error))
		return -1;
	arena->counters = free_counters(arena->cpu);
	arena->interval_ns = mux_interval_ns(arena->cpu);
	if (arena->counters < 3 || !arena->interval_ns)
		return record_skip(error, "CPU %d has no PMU with three free counters", arena->cpu);
	if (contests->groups[1].is_exclusive && !exclusive_can_run(arena))
		return record_skip(
			error,
			"another event, such as the NMI watchdog's, keeps exclusive events off the PMU");
	fact_set(out, "interval_ns", arena->interval_ns);
	arena->groups = table_create(out, &group_table);
	arena->steps = table_create(out, &step_table);
	for (int64_t i = 0; !status && contests[i].count; i++)
		status = hold_contest(arena, &contests[i], i, error);
	return status;
}

static double doubt_of(struct evidence *in, int64_t contest)
{
	struct table *table = table_open(in, &step_table);
	int64_t interval_ns = fact(in, "interval_ns");
	struct doubt doubt = { .ns = INFINITY };
	struct step_row step;

	while (table_next(table, &step))
		if (step.contest == contest)
			doubt_add(&doubt, &step, interval_ns);
	return doubt.ns;
}

static void judge(struct evidence *in, struct result *result)
{
	struct table *table = table_open(in, &group_table);
	double least = 1, most = 1, widest = 0;
	struct group_row row;

	while (table_next(table, &row)) {
		struct allowed range = { 0, 0, "ns", SUSPECT_KERNEL };
		double running_ns = (double)row.running_ns;

		if (row.share == SHARE_ALL) {
			range.low = range.high = (double)row.enabled_ns;
		} else if (row.share == SHARE_TURN) {
			double fair_ns =
				fmax((double)row.enabled_ns / (double)MAX(row.turns, 1), 1);
			double doubt_ns = doubt_of(in, row.contest);

			range.low = fair_ns - doubt_ns;
			range.high = fair_ns + doubt_ns;
			least = fmin(least, running_ns / fair_ns);
			most = fmax(most, running_ns / fair_ns);
			widest = fmax(widest, doubt_ns / fair_ns);
		} else if (row.share != SHARE_NONE) {
			continue;
		}
		expect_within(result, running_ns, range,
			      "after %s, the time_running of group %" PRId64 ", which %s,",
			      show_ns(row.enabled_ns).text, row.group + 1,
			      row.share == SHARE_TURN  ? "takes turns"
			      : row.share == SHARE_ALL ? "need never wait"
						       : "cannot fit");
	}
	if (result->status == STATUS_FAIL)
		return;
	result_measure(result, "ratio", least, most, widest);
	if (widest >= 1)
		result_inconclusive(
			result,
			"the workload was held up so often that a group could have starved unseen");
	if (!widest)
		conclude_within(result, "each of %" PRIu64 " events ran for all of its time",
				result->samples);
	conclude_within(result, "groups that take turns got %.2f to %.2f of an equal share", least,
			most);
}

#define TURN                        \
	{                           \
		.share = SHARE_TURN \
	}
#define CPU_TURN                                \
	{                                       \
		SHARE_TURN, .is_cpu_wide = true \
	}
#define PINNED                                  \
	{                                       \
		SHARE_ALL, 1, .is_pinned = true \
	}
#define ROTATION_CASE(id, suffix, what, needed, ...)                       \
	CASE(id) = {                                                       \
		.name = "stat-rotation" suffix,                            \
		.claim = (what),                                           \
		.needs = NEED_ARM64 | NEED_CYCLES | (needed),              \
		.variant = (const struct contest[]){ __VA_ARGS__, { 0 } }, \
		.record = record,                                          \
		.judge = judge,                                            \
	}

ROTATION_CASE(stat_rotation, "", "a task's groups that each fill the PMU take equal turns", 0,
	      { 3, false, 4, { TURN, TURN, TURN, { SHARE_ALL, 1, .is_software = true } } });
ROTATION_CASE(stat_rotation_cpu_wide, "-cpu-wide",
	      "a CPU's groups that each fill the PMU take equal turns", NEED_SYSTEM_WIDE,
	      { 3, false, 3, { CPU_TURN, CPU_TURN, CPU_TURN } });

/* One group fills the PMU, and then an event comes that ranks above it. */
#define DISPLACES(first_is_cpu_wide, ...)                                      \
	{                                                                      \
		0, true, 2,                                                    \
		{                                                              \
			{ SHARE_UNKNOWN, .is_cpu_wide = (first_is_cpu_wide) }, \
			{                                                      \
				SHARE_ALL, 1, __VA_ARGS__                      \
			}                                                      \
		}                                                              \
	}
#define IN_BOTH_WAYS(...) DISPLACES(__VA_ARGS__), DISPLACES(__VA_ARGS__, .comes_late = true)

ROTATION_CASE(stat_rotation_priority, "-priority",
	      "a pinned event displaces flexible ones, and a CPU's event a task's",
	      NEED_SYSTEM_WIDE, IN_BOTH_WAYS(false, .is_pinned = true),
	      IN_BOTH_WAYS(true, .is_pinned = true),
	      IN_BOTH_WAYS(false, .is_pinned = true, .is_cpu_wide = true),
	      IN_BOTH_WAYS(true, .is_pinned = true, .is_cpu_wide = true),
	      IN_BOTH_WAYS(false, .is_cpu_wide = true));
/* No group after one that does not fit is tried, so that one's turn is lost. */
ROTATION_CASE(
	stat_rotation_pinned, "-pinned",
	"a pinned event never waits, and a group that no longer fits does not stop the rotation", 0,
	{ 3,
	  false,
	  4,
	  { PINNED,
	    { .share = SHARE_NONE },
	    { SHARE_TURN, .size = -1 },
	    { SHARE_TURN, .size = -1 } } });
ROTATION_CASE(
	stat_rotation_exclusive, "-exclusive",
	"an exclusive event and an ordinary one take equal turns", 0,
	{ 2, false, 2, { { SHARE_TURN, .size = 1 }, { SHARE_TURN, 1, .is_exclusive = true } } });
