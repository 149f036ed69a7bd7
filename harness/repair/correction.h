/* SPDX-License-Identifier: GPL-2.0 */
/* A repair: the copy's TIME_CONV, and the timestamps that must move to be right under it. */
#pragma once

#include "perfdata/timeconv.h"
#include "repair/bounds.h"

/* Some timestamps of one CPU that lie on one line. */
struct part {
	uint64_t least, greatest; /* ticks */
	struct bounds bounds;
	struct line line;
	/* In the copy, line.through.ticks becomes this, and a tick becomes so many. */
	uint64_t new_ticks;
	double scale;
};

/* Where a CPU's time jumps. Its timestamps are counted from 0, in the order of its trace. */
struct step {
	uint64_t at;		       /* the first after it; 0 if there is no step */
	uint64_t from_ticks, to_ticks; /* the two around it */
	uint64_t clear_until;	       /* of a step forwards: an AUXTRACE offset before it, or 0 */
	uint64_t unsure_from, unsure_to; /* these may lie on either side */
};

struct cpu_trace {
	int32_t cpu;
	uint64_t count;		  /* timestamps that have a bracket */
	uint64_t least, greatest; /* of all */
	uint64_t first_ticks, last_ticks;
	uint64_t steps_back;
	struct step step_back; /* the last of them */

	struct step step;
	struct part parts[2]; /* the second comes after the step */
};

struct correction {
	struct time_conv old_conv; /* zeroed if the file has none that can be used */
	struct time_conv conv;
	struct cpu_trace **cpus; /* in the order in which they came */
	size_t cpu_count;
	struct cpu_trace *by_cpu[MAX_CPUS + 1]; /* the first is for an unknown CPU */
	bool has_thread_buffers;		/* so an AUXTRACE does not say whose trace it is */
	bool doubts_rate; /* old_conv takes a tick for a nanosecond, which may be no conversion at
			     all */
	bool is_one_line; /* for all CPUs */
	double other_shape_ns; /* the size of a step, where both it and a drift fit */
};

#define for_each_trace(trace, correction)                                                \
	for (size_t trace_at = 0; trace_at < (correction)->cpu_count; trace_at++)        \
		for (struct cpu_trace * (trace) = (correction)->cpus[trace_at]; (trace); \
		     (trace) = NULL)
#define for_each_part(part, trace)                                                                 \
	for (struct part * (part) = (trace)->parts; (part) <= (trace)->parts + !!(trace)->step.at; \
	     (part)++)

void correction_free(struct correction **correction);
/* NULL if it has no timestamp. */
struct cpu_trace *correction_trace(const struct correction *correction, int32_t cpu);
struct cpu_trace *correction_add_trace(struct correction *correction, int32_t cpu);
/* The line of a conversion, with no regard to a short counter. */
struct line conv_line(const struct time_conv *conv, uint64_t ticks);

/* Once every part has its line: chooses the conversion, and makes each line what it will be. */
void correction_settle(struct correction *correction);
bool part_moves(const struct part *part);
uint64_t part_new_ticks(const struct part *part, uint64_t ticks);
uint64_t part_old_ticks(const struct part *part, uint64_t new_ticks);
/* What it changes, as a clause. The caller frees it. */
char *correction_describe(const struct correction *correction);
