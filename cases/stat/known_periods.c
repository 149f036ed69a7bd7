// SPDX-License-Identifier: GPL-2.0
/* The defects of periods that random programs come upon too. Their cases are in ../period. */
#include "cases/stat/program_case.h"

static bool sets_period_of_clock(const struct program_state *state, const struct op *op)
{
	return op->type == OP_PERIOD && kind_is_clock(state->events[op->event].attr.kind);
}

KNOWN_DEFECT(stale_clock_period) = {
	"stale-clock-period",
	PROGRAM({ OP_OPEN, .event = 1, .kind = KIND_CPU_CLOCK, .flags = FLAG_MMAP,
		  .amount = 3 * SHORTEST_PERIOD },
		{ OP_PERIOD, .event = 1, .amount = SHORTEST_PERIOD }, { OP_READ, .event = 1 },
		{ LONG_WORK }, { OP_READ, .event = 1 }),
	sets_period_of_clock,
};

static bool resets_user_counter(const struct program_state *state, const struct op *op)
{
	for_each_event(e)
		if (op->type == OP_RESET && op_reaches(state, op, e) &&
		    (state->events[e].attr.flags & (FLAG_RDPMC | FLAG_LONG)) == FLAG_RDPMC)
			return true;
	return false;
}

KNOWN_DEFECT(user_read_after_reset) = {
	"user-read-after-reset",
	PROGRAM({ OP_OPEN, .event = 1, .kind = KIND_CYCLES, .flags = FLAG_MMAP | FLAG_RDPMC },
		{ OP_RESET, .event = 1 }, { OP_READ, .event = 1 }),
	resets_user_counter,
};

static bool overflows_beside_counter(const struct program_state *state, const struct op *op)
{
	struct program_state after = *state;
	size_t counters, sampling = 0;

	state_apply(&after, op);
	counters = after.filler.type == OP_FILL_PMU;
	for_each_event(e) {
		const struct event_state *event = &after.events[e];

		counters += event->is_open && kind_is_hardware(event->attr.kind);
		sampling += event->is_open && kind_is_hardware(event->attr.kind) && event->period;
	}
	return sampling && counters > 1;
}

KNOWN_DEFECT(qemu_counter_race) = {
	"qemu-counter-race",
	PROGRAM({ OP_OPEN, .event = 1, .kind = KIND_CYCLES },
		{ OP_OPEN, .event = 2, .kind = KIND_CYCLES, .amount = SHORTEST_PERIOD },
		{ USUAL_WORK }, { USUAL_WORK }, { USUAL_WORK }, { USUAL_WORK }, { USUAL_WORK },
		{ OP_READ, .event = 1 }),
	overflows_beside_counter,
};
