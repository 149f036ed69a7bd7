/* SPDX-License-Identifier: GPL-2.0 */
/* A case that runs the shrunk program of a known defect, and what their triggers have in common. */
#pragma once

#include "api/case.h"
#include "check/stat/judge.h"
#include "explore/steer.h"

/* Such a program makes cgroups, and moves itself between them. */
#define NEEDS_OF_CGROUP (NEED_CGROUPS | NEED_SYSTEM_WIDE | NEED_ROOT | NEED_INTRUSIVE)

/* Long beside an exit or a switch, also on fast cores, and shorter than a time slice. */
#define LONG_WORK OP_WORK, .amount = 3 * USUAL_LOOPS, .hits = USUAL_HITS

/* Runs each so many times. One that the machine cannot run is left out, and it skips if all are. */
int record_programs(struct evidence *out, const struct plan *plan, const struct program *programs,
		    size_t count, size_t runs, struct error *error);
/* For the program that is the variant. */
int record_program(struct evidence *out, const struct plan *plan, struct error *error);

/* Declares the known defect ID and its case, stat-ID. The operations come last. */
#define PROGRAM_CASE(...) PROGRAM_CASE_SINCE(NULL, __VA_ARGS__)
#define PROGRAM_CASE_SINCE(kernel, symbol, id, what, needed, trigger, ...) \
	KNOWN_DEFECT(symbol) = { id, PROGRAM(__VA_ARGS__), trigger };      \
	CASE(stat_##symbol) = {                                            \
		.name = "stat-" id,                                        \
		.claim = (what),                                           \
		.needs = NEED_KERNEL_EVENTS | (needed),                    \
		.since_kernel = (kernel),                                  \
		.variant = &registered_##symbol.program,                   \
		.record = record_program,                                  \
		.judge = judge_programs,                                   \
	}

/* Whether the kernel has the same struct pmu for both. */
bool kinds_share_pmu(int64_t kind, int64_t other);
/* In any task. */
bool may_be_enabled(const struct event_state *event);
bool may_be_disabled(const struct event_state *event);
/* Whether the operation may take the open event from disabled to enabled. */
bool op_enables(const struct program_state *state, const struct op *op, int64_t event);
/* Whether the operation is a read that also looks at the event's mmap page. */
bool op_reads_page(const struct program_state *state, const struct op *op);
