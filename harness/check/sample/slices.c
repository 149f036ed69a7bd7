// SPDX-License-Identifier: GPL-2.0
/*
 * Holds samples against the switch records of their CPU. Those can stop or begin at any moment, so
 * a sample counts as outside only once the next switch record has followed from the last.
 */
#include <stdlib.h>

#include "check/sample/stats.h"

/* A switch record and the switch itself can be this far apart. */
#define ALLOWANCE_NS (CLOCK_STEP_NS + 2 * NS_PER_US)

enum cpu_state {
	CPU_UNKNOWN,
	CPU_IN_SLICE,
	CPU_BETWEEN_SLICES,
};

struct cpu_slices {
	enum cpu_state state;
	bool sees_all;		   /* its switch records are CPU-wide */
	struct sighting switched;  /* the last switch record */
	uint64_t inside;	   /* samples since then */
	struct sighting last_user; /* of those */
	/* The first sample since then that does not fit, and by how much it lies outside. */
	struct sighting stray;
	uint64_t strays;
	bool stray_is_early;
};

struct sample_slices {
	uint64_t inside;
	struct finding outside;
	struct cpu_slices cpus[MAX_CPUS];
};

static void add_stray(struct cpu_slices *cpu, const struct sample_view *sample, bool is_early)
{
	if (cpu->strays++)
		return;
	cpu->stray = sample->at;
	cpu->stray_is_early = is_early;
}

bool slices_add_sample(struct sample_stats *stats, const struct sample_view *sample)
{
	struct cpu_slices *cpu = sample->at.cpu >= 0 ? &stats->slices->cpus[sample->at.cpu] : NULL;
	uint64_t time_ns = sample->at.time_ns;
	bool is_own, is_after;

	if (!cpu || cpu->state == CPU_UNKNOWN || sample->at.tid <= 0)
		return false;
	is_own = sample->at.tid == cpu->switched.tid;
	is_after = time_ns > cpu->switched.time_ns + ALLOWANCE_NS;
	if (cpu->state == CPU_BETWEEN_SLICES) {
		/* The kernel goes on under the task's name for a while on both sides. */
		if (sample->is_user && is_after && (is_own || cpu->sees_all))
			add_stray(cpu, sample, false);
		return is_own;
	}
	if (!is_own) {
		/* The scheduler's tracepoints can name another task's event. */
		if (is_after && (sample->is_user || sample->event->kind != SAMPLE_SOFTWARE))
			add_stray(cpu, sample, false);
		return false;
	}
	if (sample->is_user && time_ns + ALLOWANCE_NS < cpu->switched.time_ns)
		add_stray(cpu, sample, true);
	else if (sample->is_user)
		cpu->last_user = sample->at;
	cpu->inside++;
	return true;
}

bool slices_unbroken(const struct sample_stats *stats, const struct sample_view *sample,
		     uint64_t since_ns)
{
	const struct cpu_slices *cpu =
		stats->slices && sample->at.cpu >= 0 ? &stats->slices->cpus[sample->at.cpu] : NULL;

	return cpu && cpu->state == CPU_IN_SLICE && cpu->switched.tid == sample->at.tid &&
	       cpu->switched.time_ns <= since_ns;
}

static int64_t apart_ns(uint64_t early_ns, uint64_t late_ns)
{
	return (int64_t)MIN(late_ns - MIN(early_ns, late_ns), INT64_MAX);
}

static void confirm_strays(struct finding *outside, const struct cpu_slices *cpu, uint64_t end_ns)
{
	const struct sighting *stray = &cpu->stray;
	int64_t by_ns = MIN(apart_ns(cpu->switched.time_ns, stray->time_ns),
			    apart_ns(stray->time_ns, end_ns));

	if (cpu->stray_is_early) {
		by_ns = apart_ns(stray->time_ns, cpu->switched.time_ns);
		FINDING_ADD(outside, stray, by_ns, "lies %s before its task was switched in",
			    show_ns(by_ns).text);
	} else if (by_ns <= ALLOWANCE_NS) {
		return;
	} else if (cpu->state == CPU_IN_SLICE) {
		FINDING_ADD(outside, stray, by_ns, "lies %s inside a time slice of task %d",
			    show_ns(by_ns).text, cpu->switched.tid);
	} else {
		FINDING_ADD(outside, stray, by_ns,
			    "is of user space, %s inside a time in which its task was switched out",
			    show_ns(by_ns).text);
	}
	/* Only the first of a time slice is kept, so the others count only past those quoted. */
	if (outside->count >= DETAIL_VIOLATIONS)
		outside->count += cpu->strays - 1;
}

static void end_slice(struct sample_stats *stats, const struct cpu_slices *cpu, uint64_t out_ns)
{
	int64_t late_ns = apart_ns(out_ns, cpu->last_user.time_ns);

	if (late_ns > ALLOWANCE_NS)
		FINDING_ADD(&stats->slices->outside, &cpu->last_user, late_ns,
			    "lies %s after its task was switched out", show_ns(late_ns).text);
	stats->slices->inside += cpu->inside;
	if (cpu->switched.tid > 0 && out_ns >= cpu->switched.time_ns)
		moves_add_slice(stats, &cpu->switched, out_ns);
}

static void add_switch(struct sample_stats *stats, const struct record *record, int16_t number)
{
	struct cpu_slices *cpu = &stats->slices->cpus[number];
	const struct sample *id = &record->sample;
	bool is_out = record->misc & PERF_RECORD_MISC_SWITCH_OUT;
	bool follows = is_out ? cpu->state == CPU_IN_SLICE && id->tid == cpu->switched.tid
			      : cpu->state == CPU_BETWEEN_SLICES;

	if (follows && cpu->strays)
		confirm_strays(&stats->slices->outside, cpu, id->time_ns);
	if (follows && is_out)
		end_slice(stats, cpu, id->time_ns);
	*cpu = (struct cpu_slices){
		.state = is_out ? CPU_BETWEEN_SLICES : CPU_IN_SLICE,
		.sees_all = record->type == PERF_RECORD_SWITCH_CPU_WIDE,
		.switched = { id->time_ns, record->offset, id->tid, number,
			      (uint16_t)record->event->index },
	};
	/* Every task outside perf's pid namespace is 0, as the idle task is. */
	if (id->tid < 0 || !id->time_ns)
		cpu->state = CPU_UNKNOWN;
}

void slices_add_record(struct sample_stats *stats, const struct record *record, int cpu)
{
	bool is_switch =
		record->type == PERF_RECORD_SWITCH || record->type == PERF_RECORD_SWITCH_CPU_WIDE;
	/* An exec can change a task's tid, and a task that exits has no switch record of its own.
	 */
	bool is_break =
		record->type == PERF_RECORD_LOST || record->type == PERF_RECORD_EXIT ||
		(record->type == PERF_RECORD_COMM && record->misc & PERF_RECORD_MISC_COMM_EXEC);

	if (is_switch && cpu >= 0 && record->event) {
		if (!stats->slices)
			stats->slices = xcalloc(1, sizeof(*stats->slices));
		add_switch(stats, record, (int16_t)cpu);
	} else if (is_break && stats->slices && cpu >= 0) {
		stats->slices->cpus[cpu].state = CPU_UNKNOWN;
	}
}

uint64_t slices_judge(const struct sample_stats *stats, const struct finding **found,
		      struct result *result)
{
	const struct sample_slices *slices = stats->slices;

	if (!slices)
		return 0;
	if (slices->outside.count) {
		*found = &slices->outside;
		finding_report(*found, stats->recording, DIAGNOSIS_WRONG_TASK, switch_doubt(stats),
			       result, "at least %s of %s samples lay outside their time slices",
			       show_unsigned(slices->outside.count).text,
			       show_unsigned(stats->judged).text);
	}
	return slices->inside;
}

const char *switch_doubt(const struct sample_stats *stats)
{
	/* They report a loss only at the end, and the kernel does so in its place. */
	if (stats->recording->lost_records && recording_producer(stats->recording) != PRODUCER_PERF)
		return "switch records may be among the lost";
	if (recording_has_option(stats->recording, "--control", 0))
		return "switch records may have been off for a while";
	return clock_doubt(stats);
}

void slices_free(struct sample_slices *slices)
{
	if (slices)
		finding_free(&slices->outside);
	free(slices);
}
