// SPDX-License-Identifier: GPL-2.0
#include "run/experiments.h"

#include <stdlib.h>

#include "api/experiment.h"
#include "base/files.h"
#include "base/process.h"
#include "live/spe_setup.h"
#include "run/probe.h"

struct series {
	struct attempt attempt;
	int64_t deadline_ns;
	struct result *failure;
};

/* A failure that is known must not excuse this. */
static void take_kernel_warning(struct result *failure, const char *name, struct result *seen)
{
	result_note(failure, "the case's own verdict was %s: %s", status_name(failure->status),
		    failure->reason);
	result_fail(failure, DIAGNOSIS_KERNEL_WARNING, seen->suspects, "with %s, %s", name,
		    seen->reason);
	free(failure->kernel_log);
	failure->kernel_log = seen->kernel_log;
	seen->kernel_log = NULL;
}

static int run_one(const struct series *series, const struct plan *plan, const char *name, int cpu,
		   unsigned int needs, struct error *error)
{
	struct case_type type = *series->attempt.type;
	struct attempt attempt = series->attempt;
	AUTO_RESULT struct result seen = { 0 };
	int status = 0;

	type.needs |= needs;
	attempt.plan = plan;
	attempt.timeout_ns = MIN(attempt.timeout_ns, series->deadline_ns - monotonic_ns());
	result_init_like(&seen, series->failure);
	if (attempt.timeout_ns < NS_PER_S) {
		result_skip(&seen, "no time was left for it");
	} else if (!case_cannot_run(&type, plan, &seen)) {
		result_free(&seen);
		status = dir_make(attempt.dir, error) ?: attempt_run(&attempt, &seen, error);
		dir_remove(attempt.dir, &(struct error){ "" });
	}
	if (!status)
		experiment_add(series->failure, name, cpu, &seen);
	if (result_is(&seen, DIAGNOSIS_KERNEL_WARNING))
		take_kernel_warning(series->failure, name, &seen);
	return status;
}

/* perf records one SPE PMU at a time, so this takes the one that failed. */
static void keep_failing_pmu(struct plan *plan, const struct result *failure)
{
	AUTO_FREE struct pmu *pmus = NULL;
	size_t count = spe_pmus(plan, &pmus);
	struct cpus failing = result_affected_cpus(failure);

	for (size_t i = 0; i < count; i++)
		if (!i || cpus_has(&pmus[i].cpus, cpus_next(&failing, -1)))
			plan->cpus = pmus[i].cpus;
}

/* perf and the workload's start stay there too, or another CPU's error would count as its own. */
static int run_each_cpu(const struct series *series, struct plan plan, const struct cpus *all,
			struct error *error)
{
	struct cpus allowed;
	int cpu;

	if (cpus_allowed(&allowed, error))
		return -1;
	for_each_cpu(cpu, all) {
		struct shown name = show_text("CPU %d alone", cpu);

		plan.cpus = (struct cpus){ 0 };
		cpus_add(&plan.cpus, cpu);
		if (pin_to_cpu(cpu, error))
			experiment_add(series->failure, name.text, cpu,
				       &(struct result){ .reason = error->text });
		else if (run_one(series, &plan, name.text, cpu, 0, error))
			return -1;
	}
	return pin_to_cpus(&allowed, error);
}

int run_experiments(struct attempt attempt, const char *scratch, struct result *failure,
		    struct error *error)
{
	const struct experiments *wanted = attempt.type->experiments;
	struct series series = { attempt, monotonic_ns() + EXPERIMENT_ATTEMPTS * attempt.timeout_ns,
				 failure };
	struct plan plan = *attempt.plan;
	struct cpus all;
	int status = 0;

	if (!wanted || !result_is_offset(failure) || !(failure->suspects & SUSPECT_HARDWARE))
		return 0;
	series.attempt.dir = scratch;
	plan.variant = attempt.type->variant;
	plan.duration_ns = 0;
	spe_cpus(&plan, &all);
	keep_failing_pmu(&plan, failure);
	for (size_t i = 0; !status && i < ARRAY_SIZE(wanted->settings); i++) {
		const char *own = attempt.plan->spe_terms, *more = wanted->settings[i].spe_terms;
		/* Of two values for a term, perf takes the later. */
		AUTO_FREE char *terms = xasprintf("%s%s%s", own ?: "", own ? "," : "", more);
		struct plan varied = plan;

		varied.spe_terms = terms;
		status = run_one(&series, &varied, more, -1, wanted->settings[i].needs, error);
	}
	if (!status && cpus_count(&all) > 1)
		status = run_each_cpu(&series, plan, &all, error);
	if (!status)
		wanted->conclude(failure);
	return status;
}
