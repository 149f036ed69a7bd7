#include "cases/clock/voids.h"

#include "base/units.h"

/* An error lasts if it runs through an eighth of a CPU's timestamps, so as many could hide one. */
#define VOID_SHARE 8

void voids_count(struct voids *voids, int64_t cpu, bool is_void)
{
	if (cpu < 0 || cpu >= MAX_CPUS)
		return;
	voids->brackets[cpu]++;
	voids->voided[cpu] += is_void;
}

void voids_judge(const struct voids *voids, const char *cause, struct result *result)
{
	int64_t brackets = 0, voided = 0;
	struct cpus affected = { 0 };

	for (int cpu = 0; cpu < MAX_CPUS; cpu++) {
		if (!voids->voided[cpu] ||
		    (uint64_t)voids->voided[cpu] * VOID_SHARE < voids->brackets[cpu])
			continue;
		cpus_add(&affected, cpu);
		brackets += voids->brackets[cpu];
		voided += voids->voided[cpu];
	}
	if (!voided || result->status == STATUS_FAIL)
		return;
	result_anomaly(result, "%s of %s brackets on %s cannot be used, because %s",
		       show_count(voided).text, show_count(brackets).text,
		       show_cpus(&affected).text, cause);
	result_cpus(result, &affected);
}
