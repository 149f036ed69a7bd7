/* SPDX-License-Identifier: GPL-2.0 */
/* Choosing an SPE interval for this machine, and naming its SPE events to perf. */
#pragma once

#include "api/plan.h"
#include "base/strlist.h"
#include "live/machine.h"

/*
 * The SPE PMUs, each with those of its CPUs that the plan has. The caller frees the array. perf
 * records only one at a time, so a case is given a plan for each in turn.
 */
size_t spe_pmus(const struct plan *plan, struct pmu **pmus);

/* The usable CPUs that have SPE. */
void spe_cpus(const struct plan *plan, struct cpus *cpus);
/*
 * The interval, in operations, at which a busy CPU writes a record about every spacing_ns: as the
 * driver would round it, and no less than any PMU's minimum. The period in --spe-terms overrides.
 */
uint64_t spe_interval(const struct plan *plan, int64_t spacing_ns);
/*
 * Adds "-e arm_spe_N/ts_enable=1,period=INTERVAL,TERMS,--spe-terms/MODIFIERS" for the plan's PMU,
 * and the size of the AUX buffer (a later -m overrides it). Either string may be "".
 */
void spe_add_events(struct strlist *options, const struct plan *plan, uint64_t interval,
		    const char *terms, const char *modifiers);
