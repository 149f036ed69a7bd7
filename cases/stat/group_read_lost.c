// SPDX-License-Identifier: GPL-2.0
/* PERF_FORMAT_LOST is right in the read of a group that has living children. */
#include "cases/stat/program_case.h"

static bool is_triggered(const struct program_state *state, const struct op *op)
{
	const struct event_state *event = &state->events[op->event];

	return op->type == OP_READ && event->attr.flags & FLAG_GROUP && event->period &&
	       event->ring && event->was_inherited;
}

PROGRAM_CASE(group_read_lost, "group-read-lost",
	     "the read of an inherited group admits the samples that a paused ring lost", 0,
	     is_triggered,
	     { OP_OPEN, .event = 1, .cpu = FIRST_CPU, .amount = 1,
	       .flags = FLAG_INHERIT | FLAG_MMAP | FLAG_GROUP },
	     { OP_FORK, .target = 1 }, { OP_PAUSE_OUTPUT, .event = 1, .amount = 1 }, { USUAL_WORK },
	     { USUAL_WORK }, { OP_READ, .event = 1 });
