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

/*
 * The words for perf_record(). It sets the fact stubs_per_round, and the workload writes
 * layout_table into the evidence.
 */
void hops_command(const struct cpus *cpus, int64_t duration_ns, struct evidence *out,
		  struct strlist *words);
