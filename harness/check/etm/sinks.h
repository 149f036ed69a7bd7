/* SPDX-License-Identifier: GPL-2.0 */
/*
 * When a CPU's trace in a shared sink (ETF, ETR) can have begun. Only the last CPU to stop drains
 * such a sink, so an AUX record holds other CPUs' trace, and its time is only an upper bound.
 * What has not been read yet, was lost or has been forgotten makes an answer earlier, never later.
 */
#pragma once

#include "perfdata/record.h"

struct etm_sinks;

struct etm_sinks *etm_sinks_new(void);
void etm_sinks_free(struct etm_sinks *sinks);
/* Give it every record. */
void etm_sinks_record(struct etm_sinks *sinks, const struct record *record);
/* The one CPU has drained trace of the other, so they have one sink. */
void etm_sinks_join(struct etm_sinks *sinks, int32_t cpu, int32_t other_cpu);
/* A time before all of that CPU's trace in the drain at drain_ns; 0 if none is known. */
uint64_t etm_sinks_began_ns(const struct etm_sinks *sinks, int32_t cpu, uint64_t drain_ns);
/* Once it is full, ask what there is to ask, and let it forget the older half. */
bool etm_sinks_full(const struct etm_sinks *sinks);
void etm_sinks_forget(struct etm_sinks *sinks);
