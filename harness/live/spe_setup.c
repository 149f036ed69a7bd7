// SPDX-License-Identifier: GPL-2.0
#include "live/spe_setup.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/files.h"
#include "live/machine.h"
#include "live/spin.h"

/* PMSIRR_EL1.INTERVAL holds bits 31 to 8. */
#define INTERVAL_GRAIN 256
#define INTERVAL_MAX UINT64_C(0xffffff00)

size_t spe_pmus(const struct plan *plan, struct pmu **pmus)
{
	size_t count = pmus_find("arm_spe_*", pmus), kept = 0;

	for (size_t i = 0; i < count; i++) {
		cpus_intersect(&(*pmus)[i].cpus, &plan->cpus);
		if (cpus_count(&(*pmus)[i].cpus))
			(*pmus)[kept++] = (*pmus)[i];
	}
	return kept;
}

void spe_cpus(const struct plan *plan, struct cpus *cpus)
{
	AUTO_FREE struct pmu *pmus = NULL;
	size_t count = spe_pmus(plan, &pmus);
	int cpu;

	*cpus = (struct cpus){ 0 };
	for (size_t i = 0; i < count; i++)
		for_each_cpu(cpu, &pmus[i].cpus)
			cpus_add(cpus, cpu);
}

uint64_t spe_interval(const struct plan *plan, int64_t spacing_ns)
{
	const char *asked = plan->spe_terms ? strstr(plan->spe_terms, "period=") : NULL;
	uint64_t interval = asked ? strtoull(asked + strlen("period="), NULL, 0)
				  : SPIN_OPERATIONS * spin_loops_for(spacing_ns);
	AUTO_FREE struct pmu *pmus = NULL;
	size_t count = spe_pmus(plan, &pmus);

	interval = MIN(interval, INTERVAL_MAX) / INTERVAL_GRAIN * INTERVAL_GRAIN;
	for (size_t i = 0; i < count; i++) {
		uint64_t least = file_number(0, PMU_DIR "/%s/caps/min_interval", pmus[i].name);

		interval = MAX(interval, least);
	}
	return MAX(interval, INTERVAL_GRAIN);
}

void spe_add_events(struct strlist *options, const struct plan *plan, uint64_t interval,
		    const char *terms, const char *modifiers)
{
	const char *extra = plan->spe_terms ? plan->spe_terms : "";
	AUTO_FREE struct pmu *pmus = NULL;
	size_t count = spe_pmus(plan, &pmus);

	strlist_add(options, "-e");
	strlist_addf(options, "%s/ts_enable=1,period=%" PRIu64 "%s%s%s%s/%s",
		     count ? pmus->name : "arm_spe", interval, *terms ? "," : "", terms,
		     *extra ? "," : "", extra, modifiers);
	/* Root's default is 4 MiB a CPU. The two together fit what any user may lock: 516 KiB a
	 * CPU. */
	strlist_add_all(options, "-m", getpagesize() > 4096 ? "128K,256K" : "256K,256K", NULL);
}
