/* SPDX-License-Identifier: GPL-2.0 */
/* This machine's CoreSight trace units, and the sink that most of them can reach. */
#pragma once

#include <linux/perf_event.h>

#include "base/cpus.h"

struct etm_setup {
	struct cpus cpus;	  /* those that have timestamps and reach the sink */
	struct cpus virtual_cpus; /* those of them whose ts_source is 1 */
	char sink[64];		  /* empty where the kernel's own choice serves */
	bool has_trbe;		  /* each CPU has a sink of its own */
};

/* Tries each of the wanted CPUs. If none can be traced it fails, and says how to fix that. */
int etm_setup_find(const char *pmu_dir, const struct cpus *wanted, struct etm_setup *setup,
		   struct error *error);
/* An event that traces user space into that sink. */
struct perf_event_attr etm_attr(const struct etm_setup *setup);
/* Leaves out the CPUs to which that kernel can give no trace id of their own. */
void etm_setup_limit_ids(struct etm_setup *setup, const char *release);
