/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Holds the EL0 records of one AUX record against the schedule. A task has many time slices, and
 * picking one by the timestamp under test would hide an error. So this finds every constant error
 * under which a run of records all fall in time slices of their own tasks, and reports the range of
 * those.
 */
#pragma once

#include "check/spe/schedule.h"
#include "check/time/timing.h"
#include "decode/spe.h"

struct user_record {
	uint64_t ticks;
	int32_t tid;	/* by its context packet; 0 when that does not say */
	uint32_t index; /* among the AUX record's timestamps */
	uint16_t latency_cycles;
};

/* Counts of EL0 records that name a task, at times when the schedule does too. */
struct attribution {
	uint64_t right, wrong;
	uint64_t foreign; /* of the wrong ones: their task had no time slice anywhere near */
	struct cpus wrong_cpus;
	struct {
		int32_t cpu, named_tid,
			running_tid; /* running_tid is ANY_TASK between time slices */
		uint64_t time_ns;
	} first_wrong;
};

/* The index counts the timestamps of the AUX record. */
typedef void slice_limit_fn(void *context, const struct observation *limit, uint32_t index);

struct slice_check {
	slice_limit_fn *limit; /* receives the ranges too; or NULL */
	void *context;
	struct attribution attribution;
	struct timing *timing; /* receives the ranges */
	int64_t spent;	       /* searches made, less those that the records so far pay for */
};

struct slice_search {
	int32_t cpu;
	struct time_slices slices;
	const struct time_conv *conv;
	int64_t low_ns, high_ns; /* the errors to consider */
};

void attribution_add_wrong(struct attribution *attribution, int32_t cpu, int32_t named_tid,
			   int32_t running_tid, uint64_t time_ns);
void slice_check_records(struct slice_check *check, const struct slice_search *aux_rec,
			 const struct user_record *records, size_t count);
