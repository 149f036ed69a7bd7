/* SPDX-License-Identifier: GPL-2.0 */
/* An SPE recording of the phased workload: making one, and finding the phase of each record. */
#pragma once

#include "api/case.h"
#include "check/spe/spe.h"
#include "live/workload/markers.h"
#include "live/workload/phases.h"

#define PHASED_NEEDS (NEED_SPE | NEED_PERF_TOOL | NEED_TIME_ZERO)

/* On more CPUs than this, each runs fewer phases. */
#define MANY_CPUS 32

/* A case's variant. */
struct phased_shape {
	int64_t phases; /* on each CPU; fewer on a large machine */
	int64_t mean_phase_ns, spacing_ns;
	uint64_t interval; /* in place of the spacing, or 0 */
	const char *terms;
	bool count_instructions;
	bool system_wide; /* the caller adds -C; the kernel is sampled too */
	bool keeps_few;
};

extern const struct witness spe_witnesses[];

int record_phased(struct evidence *out, const struct plan *plan, struct error *error);
/* With more options for perf, and the words of a workload that goes on to run the phases. */
int record_phased_with(struct evidence *out, const struct plan *plan, const struct strlist *more,
		       const struct strlist *wrapper, struct error *error);

struct phased_cpu;

struct phased {
	struct cpus cpus;
	struct layout_row layout;
	struct phased_cpu *by_cpu[MAX_CPUS];
	struct evidence *evidence;
	struct spe_phases phases;
	bool system_wide;
	uint64_t period;      /* with which perf opened the SPE events */
	struct cpus recorded; /* those for which perf opened an SPE event, if it says */
};

/* Reads the tables and the markers. It lasts as long as the evidence; NULL is trouble with that. */
struct phased *phased_load(struct evidence *in);
/* Whether a PC lies in a phase that ran on that CPU. */
bool phased_ran(const struct phased *phased, int32_t cpu, uint64_t pc);
/*
 * Another program may have code at the same address, but would not run it in the same order. Call
 * this once for each record, in order; it is always true of a phase unless other tasks are traced.
 */
bool phased_in_sequence(const struct phased *phased, int32_t cpu, uint64_t pc);
/* Where records are lacking on a machine whose cores power down, says that this may be why. */
void phased_note_idle(struct evidence *in, struct result *result);
/* Gives a verdict on the recording, with knowledge of its phases. */
void judge_phased(struct evidence *in, spe_verdict_fn *verdict, struct result *result);
