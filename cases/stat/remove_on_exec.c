// SPDX-License-Identifier: GPL-2.0
/* A child's exec removes only the child's copy of an event with remove_on_exec. */
#include "cases/stat/program_case.h"

static bool is_triggered(const struct program_state *state, const struct op *op)
{
	for_each_event(e) {
		const struct event_state *event = &state->events[e];

		if (op->type == OP_EXEC && event->is_open && event->was_inherited &&
		    event->has_instance[op->target] && event->attr.flags & FLAG_REMOVE_ON_EXEC)
			return true;
	}
	return false;
}

/* The two tasks take turns on one CPU, so the kernel swaps their contexts unless another comes
 * between. */
PROGRAM_CASE_SINCE(
	"5.13", remove_on_exec, "remove-on-exec",
	"prctl() still reaches an inherited event with remove_on_exec after a child's exec", 0,
	is_triggered,
	{ OP_OPEN, .event = 1, .flags = FLAG_INHERIT | FLAG_REMOVE_ON_EXEC | FLAG_DISABLED },
	{ OP_FORK, .target = 1 },
	{ OP_EXEC, .target = 1, .amount = USUAL_LOOPS, .hits = USUAL_HITS },
	{ OP_FORK, .target = 2 },
	{ OP_EXEC, .target = 2, .amount = USUAL_LOOPS, .hits = USUAL_HITS },
	{ .type = OP_PRCTL_ENABLE }, { USUAL_WORK }, { OP_READ, .event = 1 });
