// SPDX-License-Identifier: GPL-2.0
#include "live/cpu_loop.h"

#include "base/process.h"
#include "live/machine.h"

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
