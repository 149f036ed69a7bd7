/* SPDX-License-Identifier: GPL-2.0 */
/* What the markers and our own reading of the packets say about each stub of a short run. */
#pragma once

#include "cases/etm/traced.h"

#define STUB_CPUS 2

struct stub {
	int32_t tid;	  /* by its marker; 0 if that was lost */
	bool is_seen;	  /* the trace has an address in it */
	bool is_followed; /* and a branch after that, which was not the last of its piece of trace
			   */
	bool is_printed;  /* for the caller */
	bool is_left;	  /* its piece of trace goes on to other code */
	uint64_t packets; /* from its first branch on */
	size_t cpu;	  /* the index of the one whose trace has it */
	/* Timestamps that lie outside it, with one to spare before it; 0 where there is none. */
	uint64_t after_ticks, before_ticks;
};

struct stub_trace {
	struct layout_row layout;
	struct stub stubs[HOP_STUBS];
	size_t cpu_count;
	struct stub_cpu {
		int32_t number;
		struct stub *present, *latest; /* the first is NULL outside the stubs */
		struct stub *unbounded;	       /* the first that has no before_ticks yet */
		bool has_branched;
		uint64_t ticks[2]; /* the last timestamp, and the one before it */
		uint32_t context;
	} cpus[STUB_CPUS];
	uint64_t taken, addresses; /* within stubs */
	uint64_t contexts, wrong_contexts;
	struct {
		int32_t tid;
		uint32_t context;
	} first_wrong;
};

/* Reads the recording, and gives the verdict. Its knowledge has the trace as context. */
void stub_trace_judge(struct evidence *in, struct stub_trace *trace, etm_verdict_fn *verdict,
		      struct result *result);
/* Or NULL. */
struct stub *stub_at(struct stub_trace *trace, uint64_t address);
/* Gives a verdict if the trace cannot be read, or its context ids name the wrong tasks. */
bool stub_trace_fails(const struct stub_trace *trace, const struct etm_stats *stats,
		      struct result *result);
