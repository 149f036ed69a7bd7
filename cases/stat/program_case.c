// SPDX-License-Identifier: GPL-2.0
#include "cases/stat/program_case.h"

#include "explore/execute.h"
#include "explore/finding.h"
#include "explore/probe.h"

int record_programs(struct evidence *out, const struct plan *plan, const struct program *programs,
		    size_t count, size_t runs, struct error *error)
{
	struct trial *trials = evidence_allocate(out, runs * sizeof(*trials));
	AUTO(machine_release) struct probed_machine machine;
	AUTO_TEXT struct text lack = { 0 };
	struct table *table = NULL;

	if (machine_probe(&machine, plan, programs, count, error))
		return -1;
	for (size_t number = 0; number < count; number++) {
		const struct op *op = offer_first_lack(&machine.offer, &programs[number]);

		if (op && !lack.length)
			op_describe(op, &lack);
		for (size_t i = 0; !op && i < runs; i++) {
			if (execute_program(&machine.executor, &programs[number], &trials[i],
					    error))
				return -1;
			trials[i].program = (int64_t)number;
		}
		if (!op)
			finding_record(&(struct finding_logs){ .offer = &machine.offer,
							       .trials = trials,
							       .count = runs },
				       out, table = table ?: trials_create(out));
	}
	return table ? 0
		     : record_skip(error, "this machine or its kernel does not offer '%s'",
				   text_get(&lack));
}

int record_program(struct evidence *out, const struct plan *plan, struct error *error)
{
	return record_programs(out, plan, plan->variant, 1, FINDING_RUNS, error);
}

static int64_t first_of_pmu(int64_t kind)
{
	if (kind == KIND_CONTEXT_SWITCHES)
		return KIND_PAGE_FAULTS;
	return kind_is_hardware(kind) ? KIND_CYCLES : kind;
}

bool kinds_share_pmu(int64_t kind, int64_t other)
{
	return first_of_pmu(kind) == first_of_pmu(other);
}

bool may_be_enabled(const struct event_state *event)
{
	for_each_task(t)
		if (event->has_instance[t] && event->enabled[t] != NO)
			return true;
	return false;
}

bool may_be_disabled(const struct event_state *event)
{
	for_each_task(t)
		if (event->has_instance[t] && event->enabled[t] != YES)
			return true;
	return false;
}

bool op_enables(const struct program_state *state, const struct op *op, int64_t event)
{
	if (op->type == OP_MODIFY_ATTRIBUTES)
		return op->event == event && !(op->flags & FLAG_DISABLED);
	return (op->type == OP_ENABLE || op->type == OP_PRCTL_ENABLE || op->type == OP_REFRESH) &&
	       op_reaches(state, op, event) && may_be_disabled(&state->events[event]);
}

bool op_reads_page(const struct program_state *state, const struct op *op)
{
	const struct event_state *event = &state->events[op->event];

	return op->type == OP_READ && !op->flags && event->attr.flags & FLAG_MMAP &&
	       event->attr.scope == SCOPE_TASK && event->attr.target == op->task &&
	       !event->was_inherited && state_enabled(state, op->event, op->task) == YES;
}
