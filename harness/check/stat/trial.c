// SPDX-License-Identifier: GPL-2.0
#include "check/stat/trial.h"

#include <inttypes.h>

struct step_row {
	int64_t program;
	struct pmu_limits limits;
	int64_t signal, steps_left;
	struct step step;
};

static const struct table_type steps_table = {
	"steps",
	"program counters most_cycles_per_us counter_hz counter_step_ns signal steps_left "
	"type task event leader kind scope target cpu flags amount hits "
	"error end_ns unbroken_ns faults switches ended_faults ended_switches "
	"count enabled_ns running_ns samples period_sum last_period last_value aux_bytes "
	"untold_losses stopped first_count first_enabled_ns first_running_ns "
	"page_has_counter page_count page_has_time page_enabled_ns page_running_ns",
	sizeof(struct step_row),
};

/* More than any PMU has. */
#define MAX_COUNTERS 64

bool trial_is_well_formed(const struct trial *trial)
{
	bool is_sound = trial->count <= MAX_OPS && trial->limits.counters >= 0 &&
			trial->limits.counters <= MAX_COUNTERS;

	for (size_t i = 0; is_sound && i < trial->count; i++)
		is_sound = op_is_well_formed(&trial->steps[i].op);
	return is_sound;
}

void trial_program(const struct trial *trial, struct program *program)
{
	program->count = 0;
	for (const struct step *step = trial->steps; step < trial->steps + trial->count; step++)
		if (!step->error || step->op.type == OP_READ)
			program->ops[program->count++] = step->op;
}

struct table *trials_create(struct evidence *out)
{
	return table_create(out, &steps_table);
}

void trials_add(struct table *table, const struct trial *trial)
{
	for (size_t i = 0; i < trial->count; i++)
		table_add(table,
			  &(struct step_row){ trial->program, trial->limits, trial->signal,
					      (int64_t)(trial->count - 1 - i), trial->steps[i] });
}

struct table *trials_open(struct evidence *in)
{
	return table_open(in, &steps_table);
}

bool trials_next(struct evidence *in, struct table *table, struct trial *trial)
{
	struct step_row row = { 0 };

	for (trial->count = 0; trial->count < MAX_OPS && table_next(table, &row);) {
		trial->program = row.program;
		trial->limits = row.limits;
		trial->signal = row.signal;
		trial->steps[trial->count++] = row.step;
		if (row.steps_left)
			continue;
		if (trial_is_well_formed(trial))
			return true;
		break;
	}
	if (trial->count)
		evidence_complain(in, "steps.tsv: the log of program %" PRId64 " is damaged",
				  row.program);
	return false;
}
