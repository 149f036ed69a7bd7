/* SPDX-License-Identifier: GPL-2.0 */
/* This machine's CPUs, PMUs and counter. */
#pragma once

#include "base/cpus.h"
#include "base/text.h"

#define PMU_DIR "/sys/bus/event_source/devices"
/* The one tracepoint that we use. */
#define TRACEPOINT_ID_FILE "/sys/kernel/tracing/events/syscalls/sys_enter_getppid/id"

int cpus_allowed(struct cpus *set, struct error *error);
/* Moves the calling thread there, and keeps it there. */
int pin_to_cpu(int cpu, struct error *error);
int pin_to_cpus(const struct cpus *set, struct error *error);

/* Whether the running kernel is that version or a later one. */
bool kernel_is_since(const char *version);
/* The scheduler's tick. */
int64_t tick_ns(void);
/* How often the calling thread has been switched out. */
int64_t own_switches(void);

struct pmu {
	char name[64];
	uint32_t type;
	struct cpus cpus; /* all online ones, if it does not say */
};

/* The PMUs whose names match a glob, in order. The caller frees the array. */
size_t pmus_find(const char *glob, struct pmu **pmus);
/* The PMUs that count cycles and instructions: one for each kind of core. */
size_t core_pmus_find(struct pmu **pmus);

/* CNTVCT_EL0, ordered against the instructions on both sides of it. 0 off arm64. */
static inline uint64_t counter_read(void)
{
	uint64_t ticks = 0;

#ifdef __aarch64__
	__asm__ volatile("isb; mrs %0, cntvct_el0; isb" : "=r"(ticks) : : "memory");
#endif
	return ticks;
}

static inline uint64_t counter_hz(void)
{
	uint64_t hz = 0;

#ifdef __aarch64__
	__asm__ volatile("mrs %0, cntfrq_el0" : "=r"(hz));
#endif
	return hz;
}

/* The least by which two reads of the counter were seen to differ: an upper limit of its step. */
uint64_t counter_step_ticks(void);
