// SPDX-License-Identifier: GPL-2.0
/* The mmap page is written when its event is scheduled in, whichever PMU that belongs to. */
#include "cases/stat/program_case.h"

static bool is_triggered(const struct program_state *state, const struct op *op)
{
	int64_t kind = state->events[op->event].attr.kind;

	return op_reads_page(state, op) &&
	       (kind == KIND_TRACEPOINT || kind == KIND_BREAKPOINT || kind_is_trace(kind));
}

PROGRAM_CASE(page_of_breakpoint, "page-of-breakpoint",
	     "time_enabled from the mmap page of a breakpoint leaves out a sleep", NEED_USER_TIME,
	     is_triggered, { OP_OPEN, .event = 1, .kind = KIND_BREAKPOINT, .flags = FLAG_MMAP },
	     { USUAL_SLEEP }, { USUAL_WORK }, { OP_READ, .event = 1 });
