/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The workload that must leave no gap in its trace. On one CPU it runs slices, each in code of its
 * own and behind a marker of that number. After each it waits for perf, which so always keeps up.
 */
#pragma once

#include "live/workload/phases.h"

#define MOST_SLICES 2048

/* The words for perf_record(). The workload writes layout_table into the evidence. */
void slices_command(int cpu, size_t count, bool in_stubs, struct evidence *out,
		    struct strlist *words);
