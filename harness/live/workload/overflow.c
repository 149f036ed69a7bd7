// SPDX-License-Identifier: GPL-2.0
/*
 * overflow CPUS NS WORKLOAD...: on each CPU, keeps perf, our parent, from draining the trace buffer
 * for that long, since on a quiet machine it would always be in time. Then it lets perf catch up,
 * and after the last CPU runs the other workload.
 */
#include <signal.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/process.h"
#include "base/units.h"
#include "live/machine.h"
#include "live/spin.h"
#include "live/workload/recorder.h"
#include "live/workload/workload.h"

#define MOST_TRIES 3

static long preemptions(void)
{
	struct rusage usage;

	getrusage(RUSAGE_THREAD, &usage);
	return usage.ru_nivcsw;
}

static int overflow_once(uint64_t loops, struct error *error)
{
	int status;

	if (kill(getppid(), SIGSTOP))
		return fail_errno(error, "cannot pause perf");
	status = await_perf('T', 0, error);
	/* That copy belongs to no phase. */
	if (!status)
		spin(SPIN_COPIES, loops);
	if (kill(getppid(), SIGCONT))
		return fail_errno(error, "cannot let perf go on");
	/* It sleeps again once it has drained the buffer and enabled the event. */
	return status ? -1 : await_perf('S', 0, error);
}

/* The hard case is perf enabling an event that has been on the CPU ever since it overflowed. */
static int overflow_here(uint64_t loops, struct error *error)
{
	bool undisturbed = false;

	for (int try = 0; try < MOST_TRIES && !undisturbed; try++) {
		long before = preemptions();

		if (overflow_once(loops, error))
			return -1;
		undisturbed = preemptions() == before;
		sleep_ns(NS_PER_MS);
	}
	return 0;
}

static int run(const struct strlist *arguments, struct error *error)
{
	struct cpus cpus = { 0 };
	int64_t busy_ns;
	uint64_t loops;
	int cpu;

	if (arguments->count < 3)
		return fail(error, "usage: overflow CPUS NS WORKLOAD...");
	if (cpus_parse(arguments->items[0], &cpus, error) ||
	    parse_integer(arguments->items[1], 1, 10 * NS_PER_S, &busy_ns, error))
		return -1;
	loops = spin_loops_for(busy_ns);
	for_each_cpu(cpu, &cpus)
		if (pin_to_cpu(cpu, error) || overflow_here(loops, error))
			return -1;
	return workload_run(&(struct strlist){ arguments->items + 2, arguments->count - 2 }, error);
}

WORKLOAD(overflow) = { "overflow", run };
