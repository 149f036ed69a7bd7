/* SPDX-License-Identifier: GPL-2.0 */
/* Facts that many cases record: the CPUs, the counter's step, and the mmap page's conversion. */
#pragma once

#include "api/evidence.h"
#include "base/cpus.h"
#include "perfdata/timeconv.h"

void fact_set_cpus(struct evidence *out, const struct cpus *cpus);
void fact_cpus(struct evidence *in, struct cpus *cpus);
/* Whether the set holds all of those CPUs. So it does where older evidence does not list them. */
bool covers_recorded_cpus(struct evidence *in, const struct cpus *set);

/* Reads a fresh page, and records its conversion and the counter's step. */
int record_page_facts(struct evidence *out, struct error *error);
void fact_set_conv(struct evidence *out, const struct time_conv *conv, uint64_t step_ticks);
struct time_conv fact_conv(struct evidence *in);
/* A timestamp may trail the true time by one step of the counter, and by 1 ns of rounding. */
int64_t fact_allowance_ns(struct evidence *in);
