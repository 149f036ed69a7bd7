// SPDX-License-Identifier: GPL-2.0
#include "live/sampling.h"

#include <errno.h>

#include "base/units.h"
#include "live/event.h"
#include "live/machine.h"
#include "live/needs_trace.h"
#include "live/spin.h"

#define PERIOD_CYCLES 500000
/* A working PMU may lose a sample whose interrupt skids into the kernel, but not all of these. */
#define PERIODS 16
/* An iteration takes a cycle or more, so one in ten of these rounds is enough. */
#define ROUND_LOOPS (PERIOD_CYCLES / 2)
#define MOST_ROUNDS (20 * PERIODS)
#define CHECK_INTERRUPTS \
	"check the PMU's interrupts in the device tree or the MADT, and its line in /proc/interrupts"

struct trial {
	struct cpus sampled, silent, idle;
};

/* Leaves errno set if the event cannot be opened. */
static int try_cpu(int cpu, struct trial *trial, struct error *error)
{
	struct perf_event_attr attr = event_attr(PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES);
	AUTO(event_close) struct event event = { .fd = -1 };
	const struct perf_event_header *record;
	uint64_t count = 0;

	attr.sample_period = PERIOD_CYCLES;
	if (pin_to_cpu(cpu, error) || event_open_on(&event, &attr, 0, cpu, NULL, error) ||
	    event_map(&event, 4096, error))
		return -1;
	/* The periods before there was a ring buffer do not count. */
	if (event_ioctl(&event, PERF_EVENT_IOC_RESET, 0, error))
		return -1;
	for (int round = 0; round < MOST_ROUNDS && count < PERIODS * PERIOD_CYCLES; round++) {
		busy_loop(ROUND_LOOPS);
		if (event_read(&event, &count, sizeof(count), error))
			return -1;
	}
	if (spin_until_timer(NS_PER_MS, error))
		return -1;
	while ((record = event_next(&event)) && record->type != PERF_RECORD_SAMPLE)
		continue;
	cpus_add(record				   ? &trial->sampled
		 : count < PERIODS * PERIOD_CYCLES ? &trial->idle
						   : &trial->silent,
		 cpu);
	return 0;
}

static struct finding try_cpus(const struct cpus *cpus)
{
	struct trial trial = { 0 };
	int cpu;
	struct error error;

	for_each_cpu(cpu, cpus) {
		if (!try_cpu(cpu, &trial, &error))
			continue;
		if (errno == EOPNOTSUPP)
			return finding_unmet(
				"the PMU counts, but the kernel knows no interrupt for it, so it cannot sample",
				CHECK_INTERRUPTS);
		return finding_unmet(error.text, NULL);
	}
	if (cpus_count(&trial.silent))
		return (struct finding){
			false,
			xasprintf(
				"%d periods of cycles gave no sample%s, so the PMU's interrupt does not arrive",
				PERIODS, on_cpus(&trial.silent).text),
			xstrdup(CHECK_INTERRUPTS)
		};
	if (cpus_count(&trial.idle))
		return (struct finding){
			false,
			xasprintf("the cycles event opens%s, but counts too little to overflow",
				  on_cpus(&trial.idle).text),
			xstrdup("see whether pinned events hold every counter, or firmware forbids counting")
		};
	return (struct finding){ true,
				 xasprintf("an overflow of cycles gives a sample%s",
					   on_cpus(&trial.sampled).text),
				 NULL };
}

struct finding probe_sampling(const struct plan *plan)
{
	struct finding finding;
	struct cpus before;
	struct error error;

	if (cpus_allowed(&before, &error))
		return finding_unmet(error.text, NULL);
	finding = try_cpus(&plan->cpus);
	pin_to_cpus(&before, &error);
	return finding;
}
