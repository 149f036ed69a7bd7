/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The workload for instruction trace. It hops from CPU to CPU and runs short stubs, each between
 * two markers and once on each CPU. A stub begins and ends with an indirect branch, whose target
 * the trace spells out: so a timestamp's place in the stream says which markers it lies between.
 */
#pragma once

#include "live/workload/phases.h"

#define HOP_ROUNDS 32		/* to each CPU, at most */
#define HOP_STUBS_PER_ROUND 128 /* at most */
#define HOP_STUBS (HOP_ROUNDS * HOP_STUBS_PER_ROUND)
#define HOP_STUB_BYTES 256
/* Stub n runs between the markers 2n and 2n + 1. */
#define HOP_MARKERS (2 * HOP_STUBS)

/* A stub's loop begins with its second instruction, and has so many. */
#define HOP_LOOP_INSTRUCTIONS 50

/* The values are the workload's argument. */
enum hop_style {
	HOP_LONG,
	HOP_SHORT, /* few enough stubs for perf to print every branch, and each on one CPU only */
	/* That, with the end of each round left to a child process or a thread. */
	HOP_SHORT_WITH_TASKS,
};

/*
 * The words for perf_record(). It sets the fact stubs_per_visit, and the workload writes
 * layout_table into the evidence. A dense run has all the stubs, so more timestamps near a marker.
 */
void hops_command(const struct cpus *cpus, int64_t duration_ns, enum hop_style style, bool is_dense,
		  struct evidence *out, struct strlist *words);
/* Both do nothing off arm64. */
uintptr_t hop_stubs_base(void);
void hop_stub_run(size_t stub, uint64_t loops);
