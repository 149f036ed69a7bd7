// SPDX-License-Identifier: GPL-2.0
/*
 * Random programs that keep clear of the known defects read counts, times and samples that the
 * reference model allows. This is a few seconds of `perfproof explore`, whose findings it judges
 * too.
 */
#include "api/case.h"
#include "explore/execute.h"
#include "explore/probe.h"
#include "explore/search.h"

#define PROGRAMS 100

struct recording {
	struct evidence *out;
	struct table *table;
};

static int add_finding(void *context, const struct finding_logs *finding, struct error *error)
{
	const struct recording *recording = context;

	(void)error;
	finding_record(finding, recording->out, recording->table);
	return 0;
}

static void add_passed(void *context, const struct trial *trial)
{
	trials_add(((const struct recording *)context)->table, trial);
}

static int record(struct evidence *out, const struct plan *plan, struct error *error)
{
	struct recording recording = { out, trials_create(out) };
	struct trial *trial = evidence_allocate(out, sizeof(*trial));
	AUTO(machine_release) struct probed_machine machine;
	struct search *search = search_new(&(struct search_options){
		.seed = plan->seed,
		.programs = plan->duration_ns ? 0 : PROGRAMS,
		.duration_ns = plan->duration_ns,
		.known = KNOWN_AVOID,
		.ends_at_finding = true,
		.context = &recording,
		.report = add_finding,
		.passed = add_passed,
	});
	int status = machine_probe(&machine, plan, NULL, 0, error)
			     ?: search_join(search, &machine, &machine.offer, error);

	for (const struct program *program; !status && (program = search_next(search, &machine));)
		status = execute_program(&machine.executor, program, trial, error)
				 ?: search_take(search, &machine, trial, NULL, NULL, error);
	status = status ?: search_finish(search, error);
	search_free(search);
	return status;
}

CASE(explore_programs) = {
	.name = SEARCH_CASE,
	.claim = "after any valid calls, counts, times and samples lie within what the work allows",
	.needs = NEED_KERNEL_EVENTS | NEED_SYSTEM_WIDE | NEED_ROOT | NEED_INTRUSIVE,
	.has_findings = true,
	.record = record,
	.judge = judge_programs,
};
