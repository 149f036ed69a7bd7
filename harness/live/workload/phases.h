/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The phased workload. It goes from CPU to CPU and runs phases of seeded order and length, with a
 * marker between each two. A phase is one copy of the spin loop, and no copy runs twice on a CPU:
 * so a sample's CPU and PC say which two markers it must lie between, whatever its timestamp
 * claims.
 */
#pragma once

#include "api/evidence.h"
#include "base/cpus.h"
#include "base/strlist.h"

#define PHASE_ROUNDS 8
#define FEW_PHASES 256
#define MAX_PHASES 8192
#define MAX_PHASE_MARKERS (MAX_PHASES + PHASE_ROUNDS)

struct phases_request {
	struct cpus cpus;
	/* A multiple of PHASE_ROUNDS. Above FEW_PHASES, slow markers raise it to MAX_PHASES. */
	int64_t per_cpu;
	int64_t mean_ns; /* or longer, on a machine whose markers are slow */
	int64_t duration_ns;
	uint64_t seed;
	bool count_instructions;
	bool keeps_few; /* only the last few hundred samples will be kept */
};

/* The words for perf_record(). The workload writes the two tables below into the evidence. */
void phases_command(const struct phases_request *request, struct evidence *out,
		    struct strlist *words);

struct layout_row {
	uint64_t code_addr, marker_addr, marker_stride;
	uint64_t code_stride; /* 0 in older evidence */
};

struct phase_row {
	int64_t cpu;
	uint64_t copy;
	uint64_t marker;       /* the one before it; the next comes after it */
	uint64_t ticks;	       /* the counter, read just before the loop */
	uint64_t instructions; /* if they were counted */
	/* The counter just after the loop. Older evidence has 0, and ticks from either side. */
	uint64_t end_ticks;
};

extern const struct table_type layout_table, phase_table;
