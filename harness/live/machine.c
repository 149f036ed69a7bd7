// SPDX-License-Identifier: GPL-2.0
#include "live/machine.h"

#include <fnmatch.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/utsname.h>
#include <time.h>

#include "base/files.h"

#define STEP_TRIES 200

int cpus_allowed(struct cpus *set, struct error *error)
{
	*set = (struct cpus){ 0 };
	/* The kernel leaves out offline CPUs and those outside our cpuset. */
	if (sched_getaffinity(0, sizeof(set->bits), (cpu_set_t *)set->bits))
		return fail_errno(error, "cannot list the CPUs");
	return 0;
}

int pin_to_cpus(const struct cpus *set, struct error *error)
{
	if (sched_setaffinity(0, sizeof(set->bits), (const cpu_set_t *)set->bits))
		return fail_errno(error, "cannot move to CPU %d", cpus_next(set, -1));
	return 0;
}

int pin_to_cpu(int cpu, struct error *error)
{
	struct cpus one = { 0 };

	cpus_add(&one, cpu);
	return pin_to_cpus(&one, error);
}

static void read_pmu(struct pmu *pmu, const char *name)
{
	AUTO_FREE char *list = file_value(PMU_DIR "/%s/cpus", name);
	struct error ignored;

	if (!list)
		list = file_value(PMU_DIR "/%s/cpumask", name);
	if (!list)
		list = file_value("/sys/devices/system/cpu/online");
	snprintf(pmu->name, sizeof(pmu->name), "%s", name);
	pmu->type = (uint32_t)file_number(0, PMU_DIR "/%s/type", name);
	if (list && cpus_parse(list, &pmu->cpus, &ignored))
		pmu->cpus = (struct cpus){ 0 };
}

static size_t find(const char *glob, bool cores_only, struct pmu **pmus)
{
	AUTO_STRLIST struct strlist names = { 0 };
	struct error ignored;
	size_t count = 0;

	*pmus = NULL;
	dir_list(PMU_DIR, &names, &ignored);
	for (size_t i = 0; i < names.count; i++) {
		/* Only core PMUs have "cpus"; the others say "cpumask". */
		AUTO_FREE char *mark = xasprintf(PMU_DIR "/%s/cpus", names.items[i]);

		if (!fnmatch(glob, names.items[i], 0) && (!cores_only || file_exists(mark)))
			read_pmu(APPEND(*pmus, count), names.items[i]);
	}
	return count;
}

size_t pmus_find(const char *glob, struct pmu **pmus)
{
	return find(glob, false, pmus);
}

size_t core_pmus_find(struct pmu **pmus)
{
	return find("*", true, pmus);
}

uint64_t counter_step_ticks(void)
{
	uint64_t least = 0;

	for (int try = 0; try < STEP_TRIES; try++) {
		uint64_t first = counter_read(), next = first;

		/* A counter that stands still must not hang us. */
		for (int spin = 0; next == first && spin < 10000; spin++)
			next = counter_read();
		if (next > first && (!least || next - first < least))
			least = next - first;
	}
	return MAX(least, 1);
}

bool kernel_is_since(const char *version)
{
	struct utsname system;

	return !uname(&system) && strverscmp(system.release, version) >= 0;
}

int64_t tick_ns(void)
{
	struct timespec tick;

	clock_getres(CLOCK_MONOTONIC_COARSE, &tick);
	return tick.tv_nsec;
}

int64_t own_switches(void)
{
	struct rusage usage;

	getrusage(RUSAGE_THREAD, &usage);
	return usage.ru_nvcsw + usage.ru_nivcsw;
}
