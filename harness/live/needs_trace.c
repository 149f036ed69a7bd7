// SPDX-License-Identifier: GPL-2.0
#include "live/needs_trace.h"

#include <stdlib.h>
#include <string.h>

#include "base/files.h"
#include "live/kernel_log.h"
#include "live/machine.h"

#define PLATFORM "/sys/bus/platform"

static bool value_has(char *value, const char *text)
{
	bool found = value && strstr(value, text);

	free(value);
	return found;
}

/* Arm's cores from before SPE, by the implementer and part number in MIDR_EL1. */
static const char *core_without_spe(int cpu)
{
	static const struct {
		int64_t part;
		const char *name;
	} cores[] = {
		{ 0xd03, "Cortex-A53" }, { 0xd04, "Cortex-A35" }, { 0xd05, "Cortex-A55" },
		{ 0xd07, "Cortex-A57" }, { 0xd08, "Cortex-A72" }, { 0xd09, "Cortex-A73" },
		{ 0xd0a, "Cortex-A75" }, { 0xd0b, "Cortex-A76" },
	};
	int64_t midr =
		file_number(0, "/sys/devices/system/cpu/cpu%d/regs/identification/midr_el1", cpu);

	for (size_t i = 0; (midr >> 24 & 0xff) == 0x41 && i < ARRAY_SIZE(cores); i++)
		if ((midr >> 4 & 0xfff) == cores[i].part)
			return cores[i].name;
	return NULL;
}

static bool firmware_describes_spe(void)
{
	AUTO_STRLIST struct strlist names = { 0 };
	struct error ignored;
	bool found = false;

	dir_list(PLATFORM "/devices", &names, &ignored);
	for (size_t i = 0; !found && i < names.count; i++)
		found = starts_with(names.items[i], "arm,spe") ||
			value_has(file_value(PLATFORM "/devices/%s/modalias", names.items[i]),
				  "statistical-profiling-extension");
	return found;
}

/* KASLR turns KPTI on as well, and then only the log shows it. */
static bool kpti_is_on(void)
{
	return value_has(file_value("/sys/devices/system/cpu/vulnerabilities/meltdown"), "PTI") ||
	       kernel_log_mentions("Kernel page table isolation") ||
	       kernel_log_mentions("profiling buffer inaccessible");
}

static bool in_virtual_machine(void)
{
	return value_has(file_value("/proc/device-tree/compatible"), "dummy-virt") ||
	       value_has(file_value("/sys/class/dmi/id/sys_vendor"), "QEMU") ||
	       file_exists("/sys/hypervisor/type") ||
	       kernel_log_mentions("hypervisor services detected");
}

static struct finding explain_no_spe(const struct plan *plan)
{
	const char *core = NULL;
	int cpu;

	for_each_cpu(cpu, &plan->cpus)
		if (!(core = core_without_spe(cpu)))
			break;
	if (!firmware_describes_spe()) {
		if (core)
			return (struct finding){ false, xasprintf("the %s has no SPE", core),
						 NULL };
		if (in_virtual_machine())
			return finding_unmet(
				"there is no SPE PMU: this is a VM, and hypervisors hide SPE",
				"run on the host, or use --target qemu for a model");
		return finding_unmet(
			"there is no SPE PMU: the firmware's tables describe none",
			"if the CPU has SPE, it needs its interrupt in the MADT (with a PPTT) or an arm,statistical-profiling-extension-v1 node, and CONFIG_ARM_SPE_PMU");
	}
	if (kpti_is_on())
		return finding_unmet("there is no SPE PMU: its driver refuses KPTI",
				     "boot with kpti=off, and `modprobe arm_spe_pmu`");
	if (!file_exists(PLATFORM "/drivers/arm_spe_pmu"))
		return finding_unmet("there is no SPE PMU: its driver is not loaded",
				     "`modprobe arm_spe_pmu` (CONFIG_ARM_SPE_PMU)");
	return finding_unmet(
		"there is no SPE PMU: its driver did not probe",
		"see `dmesg | grep -i spe`; on a board, firmware at EL3 or EL2 may own the buffer");
}

struct finding probe_spe(const struct plan *plan)
{
	AUTO_FREE struct pmu *pmus = NULL;
	size_t count = pmus_find("arm_spe_*", &pmus);
	bool usable = false;

	for (size_t i = 0; i < count; i++) {
		cpus_intersect(&pmus[i].cpus, &plan->cpus);
		usable = usable || cpus_count(&pmus[i].cpus);
	}
	if (usable)
		return finding_met("there is an SPE PMU");
	if (count)
		return finding_unmet("none of the usable CPUs has SPE",
				     "widen --cpus or the cpuset");
	return explain_no_spe(plan);
}

struct finding probe_etm(const struct plan *plan)
{
	int cpu;

	if (!file_exists(PMU_DIR "/cs_etm"))
		return finding_unmet(
			"there is no cs_etm PMU",
			"`modprobe coresight-etm4x` and a sink's driver, coresight-trbe or coresight-tmc");
	for_each_cpu(cpu, &plan->cpus) {
		AUTO_FREE char *link = xasprintf(PMU_DIR "/cs_etm/cpu%d", cpu);
		AUTO_FREE char *own_sink = xasprintf(PMU_DIR "/cs_etm/sinks/trbe%d", cpu);

		if (!file_exists(link))
			continue;
		if (file_exists(own_sink) || plan->intrusive || plan->trace_named)
			return finding_met("there is a CoreSight trace unit");
		/* Even a read of the unit's registers in sysfs can. */
		return finding_unmet(
			"CoreSight without TRBE is opt-in, since it can hang a board whose debug power is off",
			"name the cases ('etm-*'), or add --intrusive");
	}
	return finding_unmet(
		"no usable CPU has a CoreSight trace unit",
		"`modprobe coresight-etm4x`; the firmware's tables must describe the units, and a VM has none");
}
