// SPDX-License-Identifier: GPL-2.0
#include "explore/probe.h"

#include <math.h>

#include "base/files.h"
#include "base/process.h"
#include "explore/calls/bpf.h"
#include "explore/calls/cgroups.h"
#include "explore/calls/pmu.h"
#include "live/machine.h"
#include "live/needs.h"

static bool can_open(const struct offer *offer, struct op op, pid_t pid, struct event *event)
{
	struct perf_event_attr attr = offer_attr(offer, &op);
	struct error ignored;

	attr.bp_addr |= op.kind == KIND_BREAKPOINT ? (uintptr_t)watched : 0;
	return !event_open_on(event, &attr, pid, -1, NULL, &ignored);
}

static bool accepts(const struct offer *offer, struct op op)
{
	struct event event;
	bool is_open = can_open(offer, op, 0, &event);

	event_close(&event);
	return is_open;
}

/* Those that an event for any CPU can have there, less the one that only cycles can use. */
static int64_t general_counters(int cpu)
{
	struct error ignored;
	int count = pin_to_cpu(cpu, &ignored) ? 0 : free_counters(-1);

	return MAX(count - 1, 0);
}

/* Two CPUs of one kind, since a hardware event counts on only one. The seed says which. */
static void choose_cpus(struct offer *offer, const struct plan *plan)
{
	AUTO_FREE struct pmu *pmus = NULL;
	size_t count = offer->kinds >> KIND_CYCLES & 1 ? core_pmus_find(&pmus) : 0;
	struct cpus cpus = plan->cpus;
	uint64_t random = plan->seed;
	int first = -1;

	for (size_t i = 0; i < count && !offer->limits.counters; i++) {
		cpus_intersect(&pmus[i].cpus, &plan->cpus);
		if (cpus_count(&pmus[i].cpus) && general_counters(cpus_next(&pmus[i].cpus, -1))) {
			cpus = pmus[i].cpus;
			offer->limits.counters = MOST_COUNTERS;
		}
	}
	for (uint64_t skipped = random_between(&random, 1, MAX(cpus_count(&cpus) - 1, 1));
	     skipped--;)
		first = cpus_next(&cpus, first);
	offer->cpus[0] = first;
	offer->cpus[1] = cpus_next(&cpus, first);
	for (size_t i = 0; i < ARRAY_SIZE(offer->cpus) && offer->limits.counters; i++) {
		int64_t counters =
			offer->cpus[i] < 0 ? MOST_COUNTERS : general_counters((int)offer->cpus[i]);

		offer->limits.counters = MIN(offer->limits.counters, counters);
		offer->limits.most_cycles_per_us = (int64_t)fmax(
			(double)offer->limits.most_cycles_per_us, ceil(1e3 * most_cycles_per_ns()));
	}
}

static bool core_pmu_has(const char *file)
{
	AUTO_FREE struct pmu *pmus = NULL;
	size_t count = core_pmus_find(&pmus);
	bool has_it = count;

	for (size_t i = 0; i < count; i++) {
		AUTO_FREE char *path = xasprintf(PMU_DIR "/%s/%s", pmus[i].name, file);

		has_it &= file_exists(path);
	}
	return has_it;
}

static bool traces_both_cpus(const struct offer *offer, const char *name)
{
	AUTO_FREE struct pmu *pmus = NULL;

	return pmus_find(name, &pmus) && cpus_has(&pmus->cpus, offer->cpus[0]) &&
	       (offer->cpus[1] < 0 || cpus_has(&pmus->cpus, offer->cpus[1]));
}

static bool may_have_kind(const struct offer *offer, const struct plan *plan, int64_t kind)
{
	if (kind_is_hardware(kind))
		return offer->limits.counters && offer->limits.most_cycles_per_us &&
		       (kind != KIND_CNT_CYCLES || core_pmu_has("events/cnt_cycles")) &&
		       (kind != KIND_INSTRUCTIONS || need_probe(NEED_INSTRUCTIONS, plan)->met);
	if (kind == KIND_SPE)
		return traces_both_cpus(offer, "arm_spe_0");
	if (kind == KIND_ETM)
		return traces_both_cpus(offer, "cs_etm") && need_probe(NEED_ETM, plan)->met;
	return kind != KIND_TRACEPOINT || offer->tracepoint_id;
}

/*
 * The first event of a software kind has the kernel patch its own code, and the last waits for RCU.
 * So we hold a disabled one of each, or every program would pay for both. They are of a task that
 * never runs, as any context that is active can change what a program sees.
 */
static void find_kinds(struct probed_machine *machine, const struct plan *plan)
{
	struct offer *offer = &machine->offer;

	offer->spe_type = number_in(SPE_TYPE_FILE);
	offer->etm_type = number_in(ETM_TYPE_FILE);
	offer->tracepoint_id = number_in(TRACEPOINT_ID_FILE);
	for (int64_t kind = 0; kind < KIND_COUNT; kind++) {
		if (offer->kinds >> kind & 1 &&
		    !(may_have_kind(offer, plan, kind) &&
		      can_open(offer, (struct op){ .kind = kind, .flags = FLAG_DISABLED },
			       machine->sleeper, &machine->held[kind])))
			offer->kinds &= ~(1 << kind);
		if (!kind_is_exact(kind) || kind == KIND_BREAKPOINT)
			event_close(&machine->held[kind]);
	}
}

static void find_flags(struct offer *offer)
{
	offer->flags = (1 << FLAG_COUNT) - 1;
	if (!accepts(offer, (struct op){ .flags = FLAG_REMOVE_ON_EXEC }))
		offer->flags &= ~(FLAG_REMOVE_ON_EXEC | FLAG_INHERIT_THREAD);
	if (!core_pmu_has("format/long"))
		offer->flags &= ~FLAG_LONG;
	if (!core_pmu_has("format/rdpmc") || !file_number(0, "/proc/sys/" USER_ACCESS_SYSCTL))
		offer->flags &= ~FLAG_RDPMC;
	/* Without KVM, nothing tells a host from a guest. */
	if (!file_exists("/dev/kvm"))
		offer->flags &= ~FLAG_EXCLUDE_HOST;
	offer->has_format_lost = true;
	offer->has_format_lost = accepts(offer, (struct op){ .amount = 1 });
}

static bool has_cgroup_events(const struct offer *offer)
{
	AUTO_FD int dir = make_cgroups() ? -1 : cgroup_fd(1);

	if (dir < 0 || open_event(0, offer_attr(offer, &(struct op){ 0 }), dir,
				  offer_cpu(offer, FIRST_CPU), 0, PERF_FLAG_PID_CGROUP))
		return false;
	close(events[0].fd);
	return true;
}

static void find_types(struct offer *offer)
{
	AUTO_FD int bpf = offer->types & (1 << OP_SET_BPF | 1 << OP_QUERY_BPF) ? load_bpf() : -1;

	if (!(offer->scopes >> SCOPE_CGROUP & 1) || !has_cgroup_events(offer)) {
		offer->scopes &= ~(1 << SCOPE_CGROUP);
		offer->types &= ~(1 << OP_ENTER_CGROUP);
	}
	if (bpf < 0)
		offer->types &= ~(1 << OP_SET_BPF | 1 << OP_QUERY_BPF);
	if (!(offer->kinds >> KIND_CYCLES & 1))
		offer->types &= ~(1 << OP_FILL_PMU);
	if (!file_number(0, "/sys/devices/system/cpu/cpu%d/online", (int)offer->cpus[1]))
		offer->types &= ~(1 << OP_HOTPLUG);
}

/* The probes then take away what the machine lacks. */
static void offer_wanted(struct offer *offer, const struct program *program)
{
	for (size_t i = 0; i < program->count; i++) {
		const struct op *op = &program->ops[i];

		offer->types |= 1 << op->type;
		offer->kinds |=
			1 << op->kind | (kind_is_hardware(op->kind) || op->type == OP_FILL_PMU)
						<< KIND_CYCLES;
		offer->scopes |= 1 << op->scope;
	}
}

int machine_probe(struct probed_machine *machine, const struct plan *plan,
		  const struct program *programs, size_t count, struct error *error)
{
	struct offer *offer = &machine->offer;

	*machine = (struct probed_machine){ .offer.limits.counter_hz = (int64_t)counter_hz() };
	machine->executor.offer = offer;
	if (offer->limits.counter_hz)
		offer->limits.counter_step_ns =
			(int64_t)counter_step_ticks() * NS_PER_S / offer->limits.counter_hz + 1;
	offer->types = count ? 0 : (1 << OP_TYPE_COUNT) - 1;
	offer->kinds = count ? 1 << KIND_PAGE_FAULTS : (1 << KIND_COUNT) - 1;
	offer->scopes = count ? 0 : (1 << SCOPE_COUNT) - 1;
	for (size_t i = 0; i < count; i++)
		offer_wanted(offer, &programs[i]);
	choose_cpus(offer, plan);
	if (pin_to_cpu(offer_cpu(offer, FIRST_CPU), error))
		return -1;
	machine->sleeper = process_fork(error);
	while (!machine->sleeper)
		pause();
	if (machine->sleeper < 0)
		return -1;
	find_kinds(machine, plan);
	if (!(offer->kinds >> KIND_PAGE_FAULTS & 1))
		return fail(error, "cannot open a page-faults event that counts in the kernel too");
	find_flags(offer);
	machine->has_made_cgroups = offer->scopes >> SCOPE_CGROUP & 1;
	find_types(offer);
	return 0;
}

void machine_release(struct probed_machine *machine)
{
	executor_stop(&machine->executor);
	for (size_t i = 0; i < ARRAY_SIZE(machine->held); i++)
		event_close(&machine->held[i]);
	if (machine->sleeper > 0)
		process_stop(machine->sleeper);
	if (machine->has_made_cgroups)
		remove_cgroups();
}
