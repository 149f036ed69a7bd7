#include "live/cpu_loop.h"

#include "base/process.h"
#include "live/machine.h"

int tour_next(struct tour *tour, struct error *error)
{
	int64_t last_visit = (int64_t)tour->laps * cpus_count(tour->cpus) - 1;

	if (tour->visits > last_visit)
		return 0;
	if (!tour->visits) {
		tour->start_ns = monotonic_ns();
		tour->cpu = -1;
	}
	tour->cpu = cpus_next(tour->cpus, tour->cpu);
	if (tour->cpu < 0) {
		tour->cpu = cpus_next(tour->cpus, -1);
		tour->lap++;
	}
	if (tour->duration_ns && tour->visits)
		sleep_ns(tour->start_ns + tour->duration_ns / last_visit * tour->visits -
			 monotonic_ns());
	tour->visits++;
	return pin_to_cpu(tour->cpu, error) ? -1 : 1;
}
