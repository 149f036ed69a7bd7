// SPDX-License-Identifier: GPL-2.0
/* The mmap page of an enabled event stays right while the event is not on its task's CPU. */
#include "cases/stat/program_case.h"

static bool is_triggered(const struct program_state *state, const struct op *op)
{
	const struct event_state *event = &state->events[op->event];

	return op_reads_page(state, op) &&
	       ((event->attr.cpu && event->attr.cpu != state->tasks[op->task].cpu) ||
		(event->is_multiplexed && event->attr.leader));
}

PROGRAM_CASE(
	page_while_inactive, "page-while-inactive",
	"time_enabled from the mmap page leaves out a sleep on a CPU that the event is not for",
	NEED_TWO_CPUS | NEED_USER_TIME, is_triggered,
	{ OP_OPEN, .event = 1, .cpu = SECOND_CPU, .flags = FLAG_MMAP }, { USUAL_SLEEP },
	{ USUAL_WORK }, { OP_READ, .event = 1 });
