// SPDX-License-Identifier: GPL-2.0
#include "tests/support/synth_run.h"

#include <stdlib.h>

#define FIRST_ID 100
#define FIRST_TID 500
#define TASKS 4
#define START_NS (10 * NS_PER_S)
#define EPOCH_NS (3 * NS_PER_S)
#define TICK_NS 40
/* From a switch to user space, and back. */
#define KERNEL_NS 700

const struct time_conv synth_conv = { .shift = 21,
				      .mult = (uint64_t)TICK_NS << 21,
				      .zero = -(uint64_t)EPOCH_NS,
				      .cycles = EPOCH_NS / TICK_NS,
				      .mask = (UINT64_C(1) << 56) - 1,
				      .has_zero = true,
				      .is_short = true };

struct core {
	struct origin now;
	uint64_t records;
	uint8_t *trace; /* not yet written out; in snapshot mode, the ring */
	size_t head, aux_start, unwritten;
	uint64_t written;
	bool has_wrapped;
};

struct machine {
	struct synth *synth;
	struct synth_run run;
	uint64_t random;
};

static void end_aux(struct machine *machine, struct core *core)
{
	size_t size = core->head - core->aux_start;

	if (size && machine->run.snapshot_bytes)
		synth_aux(machine->synth, core->now, core->head, size, PERF_AUX_FLAG_OVERWRITE);
	else if (size)
		synth_aux(machine->synth, core->now, core->written + core->aux_start, size, 0);
	core->aux_start = core->head;
}

/* As the driver does: stop at the middle and at the end of the ring, and pad up to them. */
static void make_room_in_ring(struct machine *machine, struct core *core)
{
	size_t ring = machine->run.snapshot_bytes;
	size_t limit = core->head < ring / 2 ? ring / 2 : ring;

	if (limit - core->head > SYNTH_SPE_MAX)
		return;
	end_aux(machine, core);
	memset(core->trace + core->head, 0, limit - core->head);
	core->head = core->aux_start = limit % ring;
	core->has_wrapped |= limit == ring;
}

static void write_snapshot(struct machine *machine, struct core *core)
{
	size_t ring = machine->run.snapshot_bytes;
	uint8_t *copy = xcalloc(1, ring);

	memcpy(copy, core->trace + core->head, ring - core->head);
	memcpy(copy + ring - core->head, core->trace, core->head);
	if (core->has_wrapped)
		synth_auxtrace(machine->synth, core->now.cpu, core->head, copy, ring);
	else
		synth_auxtrace(machine->synth, core->now.cpu, core->written,
			       core->trace + core->written, core->head - core->written);
	core->written = core->head;
	free(copy);
}

static void write_out(struct machine *machine, struct core *core)
{
	if (!machine->run.trace_first)
		end_aux(machine, core);
	if (machine->run.snapshot_bytes)
		write_snapshot(machine, core);
	else
		synth_auxtrace(machine->synth, core->now.cpu, core->written, core->trace,
			       core->head);
	end_aux(machine, core);
	if (!machine->run.snapshot_bytes) {
		core->written += core->head;
		core->head = core->aux_start = 0;
	}
	core->unwritten = 0;
}

static uint64_t timestamp(const struct synth_run *run, const struct core *core)
{
	int64_t elapsed_ns = run->stuck ? 0 : (int64_t)core->now.time_ns - START_NS;
	int64_t error_ns = run->skew_ns + elapsed_ns * run->drift_ppm / 1000000;

	error_ns += (size_t)core->now.cpu == run->cpus - 1 ? run->cpu_skew_ns : 0;
	error_ns += core->records > run->records / 2 ? run->step_ns : 0;
	error_ns += core->records % 400 == 200 ? run->spike_ns : 0;
	return run->zero ? 0 : (uint64_t)(EPOCH_NS + START_NS + elapsed_ns + error_ns) / TICK_NS;
}

static void add_record(struct machine *machine, struct core *core)
{
	const struct synth_run *run = &machine->run;
	uint64_t choice = random_next(&machine->random);
	uint64_t layout = run->layout;
	bool in_kernel = choice % 8 == 0;
	struct spe_record record = {
		.pc = (in_kernel ? UINT64_C(0xffff800008000000) : 0x400000) + (choice >> 8 & 0xffc),
		.el = in_kernel,
		.ticks = timestamp(run, core),
		.address = 0xffffc0000000 + (choice >> 20 & 0xfff8),
		.context = (uint32_t)core->now.tid + (run->wrong_context ? 1 : 0),
		.events = SPE_EVENT_RETIRED,
		.latency_cycles = 4 + (choice >> 40 & 63),
		.has = SPE_HAS_EVENTS | SPE_HAS_LATENCY | (choice & 16 ? SPE_HAS_ADDRESS : 0) |
		       (run->no_context ? 0 : SPE_HAS_CONTEXT) |
		       (run->no_timestamps ? 0 : SPE_HAS_TIMESTAMP),
	};
	uint8_t bytes[SYNTH_SPE_MAX];
	size_t size;

	if (layout >= SYNTH_SHUFFLED)
		layout = 2 + (choice >> 33) + (layout == SYNTH_UNKNOWN ? SYNTH_UNKNOWN_PACKETS : 0);
	if (run->snapshot_bytes)
		make_room_in_ring(machine, core);
	/* The encoder clears more than it fills, and in a ring older records follow. */
	size = synth_spe_record(bytes, &record, layout);
	memcpy(core->trace + core->head, bytes, size);
	core->head += size;
	core->unwritten += size;
	core->records++;
}

static void switch_own(struct machine *machine, struct core *core, uint16_t misc)
{
	if (!machine->run.no_switches)
		synth_record(machine->synth, PERF_RECORD_SWITCH, misc, NULL, 0, &core->now);
}

static void take_turn(struct machine *machine, struct core *core)
{
	const struct synth_run *run = &machine->run;
	uint64_t count = random_between(&machine->random, 1, 2 * run->turn_records - 1);
	uint64_t other = (uint64_t)core->now.tid + random_between(&machine->random, 1, TASKS - 1);
	int32_t next_tid = FIRST_TID + (int32_t)(other % TASKS) + TASKS * core->now.cpu;

	if (!run->system_wide) {
		synth_itrace_start(machine->synth, core->now);
		switch_own(machine, core, 0);
	}
	core->now.time_ns += KERNEL_NS;
	while (count-- && core->records < run->records) {
		core->now.time_ns += random_between(&machine->random, 0, run->spacing_ns);
		add_record(machine, core);
		core->now.time_ns += random_between(&machine->random, 0, run->spacing_ns);
	}
	core->now.time_ns += KERNEL_NS;
	if (!run->system_wide)
		switch_own(machine, core, PERF_RECORD_MISC_SWITCH_OUT);
	if (core->unwritten >= run->auxtrace_bytes || core->records == run->records)
		write_out(machine, core);
	if (!run->system_wide) {
		end_aux(machine, core);
		core->now.time_ns += random_between(&machine->random, 0, 4 * run->spacing_ns);
	} else if (!run->no_switches) {
		synth_switch(machine->synth, core->now, next_tid);
	}
	core->now.tid = next_tid;
}

static void begin(struct machine *machine)
{
	static const char kthreadd[24] = "\2\0\0\0\2\0\0\0kthreadd";
	struct synth_run *run = &machine->run;
	struct time_conv conv = run->conv ? *run->conv : synth_conv;

	run->cpus = run->cpus ? run->cpus : 2;
	run->records = run->records ? run->records : 4000;
	run->spacing_ns = run->spacing_ns ? run->spacing_ns : 10 * NS_PER_US;
	run->turn_records = run->turn_records ? run->turn_records : 20;
	run->auxtrace_bytes = run->auxtrace_bytes ? run->auxtrace_bytes : 16384;
	if (run->raw_ticks)
		conv.mult = UINT64_C(1) << conv.shift;
	if (run->raw_ticks || run->no_epoch)
		conv.zero = 0;
	synth_spe_event(machine->synth, FIRST_ID, run->cpus);
	if (!run->no_time_conv)
		synth_time_conv(machine->synth, &conv);
	if (run->system_wide)
		synth_record(machine->synth, PERF_RECORD_COMM, 0, kthreadd, sizeof(kthreadd),
			     &(struct origin){ .id = FIRST_ID });
}

void synth_run(struct synth *synth, struct synth_run run)
{
	struct machine machine = { synth, run, run.seed };
	struct core *cores;

	begin(&machine);
	run = machine.run;
	cores = xcalloc(run.cpus, sizeof(*cores));
	for (int32_t cpu = 0; (size_t)cpu < run.cpus; cpu++) {
		cores[cpu].now =
			(struct origin){ FIRST_ID + cpu, cpu, FIRST_TID + TASKS * cpu, START_NS };
		cores[cpu].trace = xcalloc(1, run.snapshot_bytes + run.auxtrace_bytes +
						      2 * run.turn_records * SYNTH_SPE_MAX);
		if (run.system_wide)
			synth_itrace_start(synth, cores[cpu].now);
	}
	for (size_t done = 0; done < run.cpus;) {
		for (struct core *core = cores; core < cores + run.cpus; core++) {
			if (core->records == run.records)
				continue;
			do
				take_turn(&machine, core);
			while (core->unwritten);
			done += core->records == run.records;
		}
		synth_record(synth, RECORD_FINISHED_ROUND, 0, NULL, 0, NULL);
	}
	for (size_t cpu = 0; cpu < run.cpus; cpu++)
		free(cores[cpu].trace);
	free(cores);
}
