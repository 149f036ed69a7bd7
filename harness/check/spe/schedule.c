// SPDX-License-Identifier: GPL-2.0
#include "check/spe/schedule.h"

#include <stdlib.h>

/* Beyond this many time slices, a CPU with more than its share forgets the older half. */
#define MAX_SLICES 262144
#define STILL_RUNNING UINT64_MAX

struct cpu_schedule {
	struct time_slice *slices;
	size_t first, count, capacity;
	bool has_switches;
	/* Who started the trace, before any switch record opened a time slice; or ANY_TASK. */
	int32_t starter;
};

struct schedule {
	struct cpu_schedule *cpus[MAX_CPUS];
	size_t cpu_count, slice_count;
	bool lost_anywhere;
};

struct schedule *schedule_new(void)
{
	return xcalloc(1, sizeof(struct schedule));
}

void schedule_free(struct schedule *schedule)
{
	for (size_t cpu = 0; cpu < MAX_CPUS; cpu++) {
		if (schedule->cpus[cpu])
			free(schedule->cpus[cpu]->slices);
		free(schedule->cpus[cpu]);
	}
	free(schedule);
}

/* The last of the forgotten time slices stays, and stands for them all. */
static void forget(struct schedule *schedule, struct cpu_schedule *cpu, size_t count)
{
	if (count < 2)
		return;
	cpu->first += count - 1;
	cpu->count -= count - 1;
	schedule->slice_count -= count - 1;
	cpu->slices[cpu->first].in_ns = 0;
	cpu->slices[cpu->first].tid = ANY_TASK;
}

static void make_room(struct cpu_schedule *cpu)
{
	if (cpu->first + cpu->count < cpu->capacity && cpu->capacity <= 8 * cpu->count + 64)
		return;
	if (cpu->count)
		memmove(cpu->slices, cpu->slices + cpu->first, cpu->count * sizeof(*cpu->slices));
	cpu->first = 0;
	cpu->capacity = cpu->count + cpu->count / 2 + 32;
	cpu->slices = xreallocarray(cpu->slices, cpu->capacity, sizeof(*cpu->slices));
}

static struct time_slice *last_slice(const struct cpu_schedule *cpu)
{
	return &cpu->slices[cpu->first + cpu->count - 1];
}

static void begin_slice(struct schedule *schedule, struct cpu_schedule *cpu, int32_t tid,
			uint64_t time_ns)
{
	if (cpu->count && last_slice(cpu)->out_ns == STILL_RUNNING)
		last_slice(cpu)->out_ns = time_ns;
	if (schedule->slice_count >= MAX_SLICES && cpu->count >= MAX_SLICES / schedule->cpu_count)
		forget(schedule, cpu, cpu->count / 2);
	make_room(cpu);
	cpu->count++;
	schedule->slice_count++;
	*last_slice(cpu) = (struct time_slice){ time_ns, STILL_RUNNING, tid };
	cpu->starter = ANY_TASK;
}

static struct cpu_schedule *find_cpu(struct schedule *schedule, int32_t number)
{
	if (number < 0 || number >= MAX_CPUS)
		return NULL;
	if (!schedule->cpus[number]) {
		schedule->cpus[number] = xcalloc(1, sizeof(struct cpu_schedule));
		schedule->cpu_count++;
		begin_slice(schedule, schedule->cpus[number], ANY_TASK, 0);
	}
	return schedule->cpus[number];
}

/* A record shows this task running. If the schedule says otherwise, it has missed something. */
static void saw_running(struct schedule *schedule, struct cpu_schedule *cpu, int32_t tid)
{
	struct time_slice *last = last_slice(cpu);

	if (last->out_ns != STILL_RUNNING)
		begin_slice(schedule, cpu, ANY_TASK, last->out_ns);
	else if (last->tid != tid)
		last->tid = ANY_TASK;
}

static void add_switch(struct schedule *schedule, struct cpu_schedule *cpu,
		       const struct record *record)
{
	const struct sample *sample = &record->sample;
	struct time_slice *last = last_slice(cpu);
	bool is_running = last->out_ns == STILL_RUNNING;

	cpu->has_switches = true;
	if (record->misc & PERF_RECORD_MISC_SWITCH_OUT) {
		/* A task that has exited no longer has a tid. */
		saw_running(schedule, cpu, sample->tid < 0 ? last->tid : sample->tid);
		last_slice(cpu)->out_ns = sample->time_ns;
		cpu->starter = ANY_TASK;
	} else if (is_running && cpu->starter == sample->tid && cpu->starter != ANY_TASK) {
		*last = (struct time_slice){ sample->time_ns, STILL_RUNNING, sample->tid };
		cpu->starter = ANY_TASK;
	} else if (!is_running || last->tid != sample->tid) {
		begin_slice(schedule, cpu, sample->tid, sample->time_ns);
	}
}

/* A task's events start just before its switch record, or with none at exec and when enabled. */
static void add_start(struct schedule *schedule, struct cpu_schedule *cpu,
		      const struct sample *sample)
{
	if (last_slice(cpu)->out_ns == STILL_RUNNING && last_slice(cpu)->tid == sample->tid)
		return;
	begin_slice(schedule, cpu, ANY_TASK, sample->time_ns);
	cpu->starter = sample->tid;
}

void schedule_record(struct schedule *schedule, const struct record *record)
{
	const struct sample *sample = &record->sample;
	struct cpu_schedule *cpu;

	if (record->type != PERF_RECORD_SWITCH && record->type != PERF_RECORD_SWITCH_CPU_WIDE &&
	    record->type != PERF_RECORD_ITRACE_START && record->type != PERF_RECORD_AUX &&
	    record->type != PERF_RECORD_LOST)
		return;
	cpu = find_cpu(schedule, sample->cpu);
	if (!cpu || !sample->time_ns) {
		schedule->lost_anywhere |= record->type == PERF_RECORD_LOST;
		return;
	}
	if (record->type == PERF_RECORD_LOST) {
		saw_running(schedule, cpu, ANY_TASK);
		cpu->starter = ANY_TASK;
	} else if (record->type == PERF_RECORD_ITRACE_START) {
		add_start(schedule, cpu, sample);
	} else if (record->type != PERF_RECORD_AUX) {
		add_switch(schedule, cpu, record);
	} else if (last_slice(cpu)->out_ns == STILL_RUNNING) {
		saw_running(schedule, cpu, sample->tid);
	}
}

static struct time_slices slices_of(const struct cpu_schedule *cpu)
{
	return (struct time_slices){ cpu->slices + cpu->first, cpu->count };
}

struct time_slices schedule_slices(const struct schedule *schedule, int32_t cpu)
{
	if (cpu < 0 || cpu >= MAX_CPUS || !schedule->cpus[cpu] ||
	    !schedule->cpus[cpu]->has_switches || schedule->lost_anywhere)
		return (struct time_slices){ 0 };
	return slices_of(schedule->cpus[cpu]);
}

void schedule_forget(struct schedule *schedule, int32_t cpu, uint64_t before_ns)
{
	if (cpu >= 0 && cpu < MAX_CPUS && schedule->cpus[cpu])
		forget(schedule, schedule->cpus[cpu],
		       slices_find(slices_of(schedule->cpus[cpu]), before_ns));
}

size_t slices_find(struct time_slices slices, uint64_t time_ns)
{
	return LOWER_BOUND(i, slices.count, slices.items[i].out_ns < time_ns);
}
