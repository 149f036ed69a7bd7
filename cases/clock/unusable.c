// SPDX-License-Identifier: GPL-2.0
#include "cases/clock/unusable.h"

#include "base/units.h"

/* An error lasts if it runs through an eighth of a CPU's timestamps, so as many could hide one. */
#define VOID_SHARE 8

void unusable_count(struct unusable_readings *unusable, int64_t cpu, bool is_void)
{
	if (cpu < 0 || cpu >= MAX_CPUS)
		return;
	unusable->brackets[cpu]++;
	unusable->voided[cpu] += is_void;
}

void unusable_judge(const struct unusable_readings *unusable, const char *cause,
		    struct result *result)
{
	int64_t brackets = 0, voided = 0;
	struct cpus affected = { 0 };

	for (int cpu = 0; cpu < MAX_CPUS; cpu++) {
		if (!unusable->voided[cpu] ||
		    (uint64_t)unusable->voided[cpu] * VOID_SHARE < unusable->brackets[cpu])
			continue;
		cpus_add(&affected, cpu);
		brackets += unusable->brackets[cpu];
		voided += unusable->voided[cpu];
	}
	if (!voided || result->status == STATUS_FAIL)
		return;
	result_anomaly(result, "%s of %s brackets on %s cannot be used, because %s",
		       show_count(voided).text, show_count(brackets).text,
		       show_cpus(&affected).text, cause);
	result_cpus(result, &affected);
}
