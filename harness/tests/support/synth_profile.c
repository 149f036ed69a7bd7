// SPDX-License-Identifier: GPL-2.0
#include "tests/support/synth_profile.h"

#include <stdlib.h>

#include "tests/support/synth_run.h"

#define FIRST_ID 100
#define FIRST_TID 500
#define START_NS (10 * NS_PER_S)
#define ROUND_SLICES 8
#define CYCLES_PER_NS 2
#define REREAD_SAMPLES 3

struct core {
	uint64_t due_ns; /* when its next interrupt is */
	struct sample latest[REREAD_SAMPLES];
};

struct machine {
	struct synth *synth;
	struct synth_profile profile;
	uint64_t random;
	bool has_erred;
};

static bool is_last(const struct machine *machine, int32_t cpu)
{
	return (size_t)cpu == machine->profile.cpus - 1;
}

static struct origin origin_of(const struct machine *machine, int32_t cpu, int32_t tid,
			       uint64_t time_ns)
{
	return (struct origin){ FIRST_ID + cpu, cpu, tid,
				time_ns + (is_last(machine, cpu) ? machine->profile.cpu_skew_ns
								 : 0) };
}

/* There is one task more than there are CPUs, and all move on by the same random number. */
static int32_t task_of(const struct machine *machine, int32_t cpu, uint64_t slice)
{
	uint64_t random = machine->profile.seed + slice;

	return FIRST_TID +
	       (int32_t)((random_next(&random) / 2 + cpu) % (machine->profile.cpus + 1));
}

static void add_sample(struct machine *machine, struct core *core, struct origin origin,
		       bool is_due_to_err)
{
	const struct synth_profile *profile = &machine->profile;
	struct sample sample = { .id = origin.id,
				 .pid = origin.tid,
				 .tid = origin.tid,
				 .cpu = origin.cpu,
				 .time_ns = origin.time_ns + profile->sample_skew_ns,
				 .ip = 0x400000 + (random_next(&machine->random) & 0xffc),
				 .period = profile->is_timer
						   ? PROFILE_INTERVAL_NS
						   : CYCLES_PER_NS * profile->interval_ns };
	uint64_t depth = random_between(&machine->random, 0, 2 * profile->chain_depth);

	if (is_due_to_err && !machine->has_erred) {
		machine->has_erred = true;
		sample.time_ns = profile->zero_time ? 0 : sample.time_ns + profile->wrong_time_ns;
		sample.period = profile->wrong_period ?: sample.period;
		if (profile->repeated)
			synth_sample_with_chain(machine->synth, &sample, depth);
	}
	synth_sample_with_chain(machine->synth, &sample, depth);
	memmove(core->latest, core->latest + 1, sizeof(core->latest) - sizeof(sample));
	core->latest[REREAD_SAMPLES - 1] = sample;
}

/* Returns whether the sample is missed, for a reason that it has then declared or that is legal. */
static bool add_noise(struct machine *machine, struct origin origin)
{
	uint64_t throttle[] = { origin.time_ns, origin.id, origin.id };

	switch (random_next(&machine->random) % 200) {
	case 0:
		synth_record(machine->synth, PERF_RECORD_LOST, 0, (uint64_t[]){ origin.id, 1 }, 16,
			     &origin);
		return true;
	case 1:
		synth_record(machine->synth, PERF_RECORD_THROTTLE, 0, throttle, sizeof(throttle),
			     &origin);
		origin.time_ns = throttle[0] += PROFILE_INTERVAL_NS / 2;
		synth_record(machine->synth, PERF_RECORD_UNTHROTTLE, 0, throttle, sizeof(throttle),
			     &origin);
		return true;
	default:
		return random_next(&machine->random) % 50 == 0;
	}
}

static void run_until(struct machine *machine, struct core *core, struct origin task,
		      uint64_t end_ns)
{
	const struct synth_profile *profile = &machine->profile;
	uint64_t middle_ns =
		START_NS + (profile->slices + 1) / 2 * PROFILE_SLICE_NS + PROFILE_SLICE_NS / 2;

	for (; core->due_ns < end_ns; core->due_ns += profile->interval_ns) {
		bool stalls = profile->is_noisy && random_next(&machine->random) % 20 == 0;
		uint64_t late_ns = random_between(&machine->random, 0,
						  profile->interval_ns / (stalls ? 2 : 50));
		struct origin origin = origin_of(machine, task.cpu, task.tid,
						 MIN(core->due_ns + late_ns, end_ns - 1));

		if (!profile->is_noisy || !add_noise(machine, origin))
			add_sample(machine, core, origin,
				   is_last(machine, task.cpu) && core->due_ns >= middle_ns);
	}
}

static void run_slice(struct machine *machine, struct core *core, int32_t cpu, uint64_t slice)
{
	uint64_t begin_ns = START_NS + slice * PROFILE_SLICE_NS,
		 end_ns = begin_ns + PROFILE_SLICE_NS;
	struct origin idle = origin_of(machine, cpu, 0, begin_ns + PROFILE_MOVE_NS);
	struct origin task = origin_of(machine, cpu, task_of(machine, cpu, slice), end_ns);

	run_until(machine, core, idle, begin_ns + PROFILE_MOVE_NS);
	if (!machine->profile.no_switches)
		synth_switch(machine->synth, idle, task.tid);
	run_until(machine, core, task, end_ns);
	if (!machine->profile.no_switches)
		synth_switch(machine->synth, task, 0);
}

static void add_lives(struct machine *machine, uint32_t type, uint64_t time_ns)
{
	for (uint64_t tid = FIRST_TID; tid <= FIRST_TID + machine->profile.cpus; tid++)
		synth_record(
			machine->synth, type, 0,
			(uint64_t[]){ tid | UINT64_C(1) << 32, tid | UINT64_C(1) << 32, time_ns },
			24,
			&(struct origin){ FIRST_ID, 0, type == PERF_RECORD_FORK ? 1 : (int32_t)tid,
					  time_ns });
}

static void begin(struct machine *machine)
{
	struct synth_profile *profile = &machine->profile;
	const struct perf_event_attr attr = {
		.type = profile->is_timer ? PERF_TYPE_SOFTWARE : PERF_TYPE_HARDWARE,
		.freq = 1,
		.sample_freq = NS_PER_S / PROFILE_INTERVAL_NS,
		.sample_type = SYNTH_ID_FIELDS | PERF_SAMPLE_IP | PERF_SAMPLE_PERIOD |
			       (profile->chain_depth ? PERF_SAMPLE_CALLCHAIN : 0),
	};

	profile->cpus = profile->cpus ?: 2;
	profile->slices = profile->slices ?: 200;
	profile->interval_ns = profile->interval_ns ?: PROFILE_INTERVAL_NS;
	synth_event(machine->synth, profile->is_timer ? "cpu-clock" : "cycles", &attr, FIRST_ID,
		    profile->cpus);
	synth_time_conv(machine->synth, &synth_conv);
	add_lives(machine, PERF_RECORD_FORK, START_NS);
}

void synth_profile(struct synth *synth, struct synth_profile profile)
{
	struct machine machine = { .synth = synth, .profile = profile, .random = profile.seed };
	AUTO_FREE struct core *cores = NULL;

	begin(&machine);
	profile = machine.profile;
	cores = xcalloc(profile.cpus, sizeof(*cores));
	for (size_t cpu = 0; cpu < profile.cpus; cpu++)
		cores[cpu].due_ns = START_NS + cpu * PROFILE_INTERVAL_NS / profile.cpus;
	for (uint64_t first = 0; first < profile.slices; first += ROUND_SLICES) {
		for (size_t i = 0; profile.reread && first == ROUND_SLICES && i < REREAD_SAMPLES;
		     i++)
			synth_sample(synth, &cores->latest[i]);
		for (int32_t cpu = 0; (size_t)cpu < profile.cpus; cpu++)
			for (uint64_t at = first; at < MIN(first + ROUND_SLICES, profile.slices);
			     at++)
				run_slice(&machine, &cores[cpu], cpu, at);
		synth_record(synth, RECORD_FINISHED_ROUND, 0, NULL, 0, NULL);
	}
	add_lives(&machine, PERF_RECORD_EXIT, START_NS + profile.slices * PROFILE_SLICE_NS);
}
