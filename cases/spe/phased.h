/* An SPE recording of the phased workload: making one, and finding the phase of each record. */
#pragma once

#include "run/case.h"
#include "trace/spe_walk.h"
#include "workload/markers.h"
#include "workload/phases.h"

#define PHASED_NEEDS (NEED_SPE | NEED_PERF_TOOL | NEED_TIME_ZERO)

/* On more CPUs than this, each runs fewer phases. */
#define MANY_CPUS 32

/* A case's variant. */
struct phased_shape {
	int64_t phases; /* on each CPU; fewer on a large machine */
	int64_t mean_phase_ns, spacing_ns;
	const char *terms;
	bool count_instructions;
	bool system_wide; /* the caller adds -C; the kernel is sampled too */
	bool keeps_few;
};

int record_phased(struct evidence *out, const struct plan *plan, struct error *error);
/* With more options for perf, and the words of a workload that goes on to run the phases. */
int record_phased_with(struct evidence *out, const struct plan *plan, const struct strlist *more,
		       const struct strlist *wrapper, struct error *error);

struct phased_cpu;

struct phased {
	struct cpus cpus;
	struct layout_row layout;
	struct phased_cpu *by_cpu[MAX_CPUS];
	struct time_conv conv; /* perf's TIME_CONV */
	bool has_conv, system_wide;
	bool timestamps_asked; /* perf opened every SPE event with ts_enable */
	uint64_t period;       /* with which it opened them */
	struct cpus recorded;  /* those for which perf opened an SPE event, if it says */
};

/* Reads the tables and the markers. NULL is trouble with the evidence. */
struct phased *phased_load(struct evidence *in);
void phased_free(struct phased *phased);
/* Whether a PC lies in a phase that ran on that CPU. */
bool phased_ran(const struct phased *phased, int32_t cpu, uint64_t pc);
/* The markers around that phase, or the next ones out where those were lost; false if none ran. */
bool phased_bracket(const struct phased *phased, int32_t cpu, uint64_t pc, uint64_t *after_ns,
		    uint64_t *before_ns);
/* The workload's reads of the counter around that phase; false if it made none. */
bool phased_reads(const struct phased *phased, int32_t cpu, uint64_t pc, uint64_t *after_ticks,
		  uint64_t *before_ticks);
/*
 * Another program may have code at the same address, but would not run it in the same order. Call
 * this once for each record, in order; it is always true of a phase unless other tasks are traced.
 */
bool phased_in_sequence(const struct phased *phased, int32_t cpu, uint64_t pc);
uint64_t phased_pc(const struct phased *phased, uint64_t copy);
void phased_walk(struct evidence *in, spe_sample_fn *visit, void *context);
/* A filter in --spe-terms may rightly leave out the workload, which has no loads or stores. */
bool phased_filtered(struct evidence *in);
