// SPDX-License-Identifier: GPL-2.0
#include "runners/qemu/coverage.h"

#include <string.h>

#include "api/case.h"
#include "runners/qemu/modules.h"

static bool has_two_cpus(const struct options *options)
{
	struct error ignored;
	struct cpus cpus;

	if (!options->cpus)
		return machine_of(options).cpu_count > 1;
	return !cpus_parse(options->cpus, &cpus, &ignored) && cpus_count(&cpus) > 1;
}

unsigned int guest_provides(const struct guest *guest)
{
	unsigned int needs = NEED_ARM64 | NEED_PERF_EVENTS | NEED_KERNEL_EVENTS | NEED_SYSTEM_WIDE |
			     NEED_USER_TIME | NEED_TIME_ZERO | NEED_PERF_TOOL | NEED_ROOT |
			     NEED_OUTSIDE_CLOCK | NEED_INTRUSIVE;

	if (has_two_cpus(guest->options))
		needs |= NEED_TWO_CPUS;
	/* A real host may have no PMU to give. */
	if (!guest->options->kvm)
		needs |= NEED_CYCLES;
	if (guest->machine.has_el2 && kernel_has(&guest->kernel, "KVM"))
		needs |= NEED_KVM;
	if (kernel_has(&guest->kernel, "CGROUP_PERF"))
		needs |= NEED_CGROUPS;
	if (kernel_has(&guest->kernel, "PID_NS"))
		needs |= NEED_PID_NAMESPACES;
	if (kernel_has(&guest->kernel, "FTRACE_SYSCALLS"))
		needs |= NEED_TRACEPOINTS;
	if (!guest->options->free_timing)
		needs |= NEED_INSTRUCTIONS;
	for (size_t i = 0; i < guest->modelled_count; i++)
		needs |= need_from_name(guest->modelled[i].need);
	return needs;
}

static bool is_out_of_reach(const struct guest *guest, const struct case_type *type)
{
	const struct options *options = guest->options;

	if (strlist_matches(&guest->machine.skips, type->name))
		return true;
	for_each_registered(struct injection, quirk, injections(INJECT_QUIRK))
		if (strlist_matches(quirk_is_on(options, quirk) ? &quirk->skips : &quirk->needed_by,
				    type->name))
			return true;
	/* Timers run in a thread there, and each switch to it leaves some of the count in doubt. */
	if (kernel_has(&guest->kernel, "PREEMPT_RT") && strstr(type->name, "-cpu-clock"))
		return true;
	if (type->since_kernel && !kernel_since(&guest->kernel, type->since_kernel))
		return true;
	if (type->since_perf && options->perf && series_find(options->perf) &&
	    strverscmp(options->perf, type->since_perf) < 0)
		return true;
	/* A filter or a long interval may leave any number of records. */
	return options->spe_terms && (type->needs & NEED_SPE);
}

void guest_decidable_cases(const struct guest *guest, struct strlist *names)
{
	/* The host's noise, a slow kernel or a fine bound may honestly cost a verdict. */
	if (guest->options->free_timing || kernel_is_debug(&guest->kernel) ||
	    guest->options->bound_ns < LIVE_BOUND_NS ||
	    guest->options->count_bound < DEFAULT_COUNT_BOUND)
		return;
	for_each_case(type)
		if (!is_out_of_reach(guest, type))
			strlist_add(names, type->name);
}
