// SPDX-License-Identifier: GPL-2.0
/* A tracepoint's first hit is sampled no more often than any other. */
#include "cases/stat/program_case.h"

static bool is_triggered(const struct program_state *state, const struct op *op)
{
	int64_t kind = op->type == OP_OPEN ? op->kind : state->events[op->event].attr.kind;

	return (op->type == OP_OPEN || op->type == OP_PERIOD) && kind == KIND_TRACEPOINT &&
	       op->amount > 1;
}

/* Another thread reads it, so that its mmap page is not judged too. */
PROGRAM_CASE(first_tracepoint_sample, "first-tracepoint-sample",
	     "a tracepoint with a period of 5 gives one sample for every 5 hits", NEED_TRACEPOINTS,
	     is_triggered,
	     { OP_OPEN, .event = 1, .kind = KIND_TRACEPOINT, .flags = FLAG_MMAP, .amount = 5 },
	     { OP_THREAD, .target = 1 }, { USUAL_WORK }, { OP_READ, .task = 1, .event = 1 });
