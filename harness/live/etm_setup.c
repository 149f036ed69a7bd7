// SPDX-License-Identifier: GPL-2.0
#include "live/etm_setup.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "base/files.h"
#include "decode/etm_info.h"
#include "live/event.h"
#include "live/machine.h"

/* The least that TRBE takes. */
#define TRIAL_AUX_PAGES 2

struct trial {
	struct perf_event_attr attr;
	struct cpus reached;
	int errno_value; /* of the last refusal */
};

/* The kernel builds the path from a trace unit to its sink when the AUX area is mapped. */
static bool reaches_sink(const struct perf_event_attr *attr, int cpu)
{
	struct error ignored;
	struct event event;
	bool is_mapped = !event_open_on(&event, attr, 0, cpu, NULL, &ignored) &&
			 !event_map(&event, 1, &ignored) &&
			 !event_map_aux(&event, TRIAL_AUX_PAGES, &ignored);
	int errno_value = errno;

	event_close(&event);
	errno = errno_value;
	return is_mapped;
}

static void try_sink(struct trial *trial, const struct cpus *cpus, uint32_t sink_id)
{
	int cpu;

	trial->attr.config2 = sink_id;
	trial->reached = (struct cpus){ 0 };
	for_each_cpu(cpu, cpus) {
		if (reaches_sink(&trial->attr, cpu))
			cpus_add(&trial->reached, cpu);
		else
			trial->errno_value = errno;
	}
}

static int find_units(const char *dir, const struct cpus *wanted, struct cpus *units,
		      struct error *error)
{
	bool has_v3 = false, has_v4 = false;
	int cpu;

	for_each_cpu(cpu, wanted) {
		int64_t idr0 = file_number(-1, "%s/cpu%d/trcidr/trcidr0", dir, cpu);

		has_v4 |= idr0 >= 0;
		has_v3 |= file_number(-1, "%s/cpu%d/mgmt/etmidr", dir, cpu) >= 0;
		if (idr0 >= 0 &&
		    etm_timestamp_bits(&(struct etm_unit){ .registers.idr0 = (uint32_t)idr0 }))
			cpus_add(units, cpu);
	}
	if (cpus_count(units))
		return 0;
	if (has_v4)
		return fail(error, "the trace units have no timestamps (TRCIDR0.TSSIZE is 0)");
	if (has_v3)
		return fail(error,
			    "the trace units are ETMv3 or PTM, and only ETMv4 and ETE are decoded");
	return fail(error, "none of the chosen CPUs has a trace unit; see %s/cpu*", dir);
}

/* An ETR's buffer is in main memory and large; an ETF or ETB holds a few KiB. */
static void try_named_sinks(const char *dir, const struct strlist *sinks, const struct cpus *units,
			    struct trial *trial, struct etm_setup *setup)
{
	for (int wants_etr = 1; wants_etr >= 0; wants_etr--) {
		for (size_t i = 0; i < sinks->count; i++) {
			const char *name = sinks->items[i];

			if (cpus_count(&setup->cpus) == cpus_count(units))
				return;
			if ((strstr(name, "etr") != NULL) != wants_etr ||
			    starts_with(name, "trbe") || strlen(name) >= sizeof(setup->sink))
				continue;
			try_sink(trial, units, (uint32_t)file_number(0, "%s/sinks/%s", dir, name));
			if (cpus_count(&trial->reached) <= cpus_count(&setup->cpus))
				continue;
			setup->cpus = trial->reached;
			snprintf(setup->sink, sizeof(setup->sink), "%s", name);
		}
	}
}

static int find_sink(const char *dir, const struct strlist *sinks, const struct cpus *units,
		     struct etm_setup *setup, struct error *error)
{
	struct trial trial = { .attr = event_attr((uint32_t)file_number(-1, "%s/type", dir), 0) };

	if (!sinks->count)
		return fail(
			error,
			"there is no trace sink: load coresight-trbe (which needs kpti=off) or coresight-tmc, and see that firmware describes one");
	trial.attr.disabled = 1;
	try_sink(&trial, units, 0);
	setup->cpus = trial.reached;
	try_named_sinks(dir, sinks, units, &trial, setup);
	if (!cpus_count(&setup->cpus) &&
	    (trial.errno_value == EACCES || trial.errno_value == EPERM))
		return fail(
			error,
			"this user may not record trace: run as root, or lower kernel.perf_event_paranoid");
	if (!cpus_count(&setup->cpus))
		return fail(
			error,
			"no trace unit reaches a sink (%s): load coresight-funnel and coresight-replicator, and check the links that firmware describes",
			strerror(trial.errno_value));
	for (size_t i = 0; i < sinks->count; i++)
		setup->has_trbe |= !*setup->sink && starts_with(sinks->items[i], "trbe");
	return 0;
}

struct perf_event_attr etm_attr(const struct etm_setup *setup)
{
	struct perf_event_attr attr =
		event_attr((uint32_t)file_number(0, PMU_DIR "/cs_etm/type"), 0);

	attr.config2 = *setup->sink ? file_number(0, PMU_DIR "/cs_etm/sinks/%s", setup->sink) : 0;
	return attr;
}

/* A formatted sink has the trace ids 1 to 0x6f. Before Linux 6.3 a CPU's is 0x10 + 2 * cpu. */
void etm_setup_limit_ids(struct etm_setup *setup, const char *release)
{
	int first_without = strverscmp(release, "6.3") < 0 ? FIXED_ID_CPUS : ETM_TRACE_IDS - 1;
	struct cpus kept = { 0 };

	for (int cpu = 0; cpu < (setup->has_trbe ? MAX_CPUS : first_without); cpu++)
		cpus_add(&kept, cpu);
	cpus_intersect(&setup->cpus, &kept);
	cpus_intersect(&setup->virtual_cpus, &kept);
}

int etm_setup_find(const char *pmu_dir, const struct cpus *wanted, struct etm_setup *setup,
		   struct error *error)
{
	AUTO_FREE char *sinks_dir = xasprintf("%s/sinks", pmu_dir);
	AUTO_STRLIST struct strlist sinks = { 0 };
	struct cpus units = { 0 };
	int status, cpu;

	*setup = (struct etm_setup){ 0 };
	/* Without any sink the directory may be missing. */
	dir_list(sinks_dir, &sinks, error);
	status = find_units(pmu_dir, wanted, &units, error)
			 ?: find_sink(pmu_dir, &sinks, &units, setup, error);
	for_each_cpu(cpu, &setup->cpus)
		if (file_number(-1, "%s/cpu%d/ts_source", pmu_dir, cpu) == ETM_SOURCE_VIRTUAL)
			cpus_add(&setup->virtual_cpus, cpu);
	return status;
}
