// SPDX-License-Identifier: GPL-2.0
#include "live/cpu_loop.h"

#include <errno.h>

#include "api/case.h"
#include "base/process.h"
#include "live/machine.h"

#define MOST_MIGRATIONS 512
#define SHORTEST_ROUND_NS (NS_PER_S / 4)

int cpu_loop_next(struct cpu_loop *loop, struct error *error)
{
	int64_t last_round = (int64_t)loop->rounds * cpus_count(loop->cpus) - 1;

	if (loop->steps > last_round)
		return 0;
	if (!loop->steps) {
		loop->start_ns = monotonic_ns();
		loop->cpu = -1;
	}
	loop->cpu = cpus_next(loop->cpus, loop->cpu);
	if (loop->cpu < 0) {
		loop->cpu = cpus_next(loop->cpus, -1);
		loop->round++;
	}
	if (loop->duration_ns && loop->steps)
		sleep_ns(loop->start_ns + loop->duration_ns / last_round * loop->steps -
			 monotonic_ns());
	loop->steps++;
	return pin_to_cpu(loop->cpu, error) ? -1 : 1;
}

int run_on_each_cpu(const struct cpus *cpus, int64_t duration_ns, per_cpu_fn run_on_cpu,
		    void *context, struct error *error)
{
	int64_t most =
		MIN(MOST_MIGRATIONS / MAX(1, cpus_count(cpus)), duration_ns / SHORTEST_ROUND_NS);
	struct cpu_loop loop = { .cpus = cpus,
				 .rounds = duration_ns ? (int)MAX(2, most) : 1,
				 .duration_ns = duration_ns };
	int status;

	while ((status = cpu_loop_next(&loop, error)) > 0) {
		errno = 0;
		status = run_on_cpu(context, loop.cpu, error);
		if (status)
			break;
	}
	return status < 0 && errno == ENODATA ? RECORD_SKIPPED : status;
}
