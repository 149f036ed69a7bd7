/* SPDX-License-Identifier: GPL-2.0 */
/* Which task each CPU ran and when, by the switch records, for as long as trace may refer to it. */
#pragma once

#include "base/cpus.h"
#include "perfdata/record.h"

/* For a time in which switches may have gone unrecorded. */
#define ANY_TASK (-1)

struct time_slice {
	uint64_t in_ns, out_ns; /* out_ns is UINT64_MAX while it lasts */
	int32_t tid;
};

/* In order of time. The first is for any task, and reaches back to 0. */
struct time_slices {
	const struct time_slice *items;
	size_t count;
};

struct schedule;

struct schedule *schedule_new(void);
void schedule_free(struct schedule *schedule);
/* Give it every record. */
void schedule_record(struct schedule *schedule, const struct record *record);
/* None for a CPU without switch records. Valid until the schedule changes. */
struct time_slices schedule_slices(const struct schedule *schedule, int32_t cpu);
void schedule_forget(struct schedule *schedule, int32_t cpu, uint64_t before_ns);
/* The index of the first time slice that ends at this time or later, or the count. */
size_t slices_find(struct time_slices slices, uint64_t time_ns);
