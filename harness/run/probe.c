// SPDX-License-Identifier: GPL-2.0
#include "run/probe.h"

#include <stdlib.h>

#include "live/machine.h"
#include "live/needs.h"
#include "run/sysctl.h"

int plan_from_options(struct plan *plan, const struct options *options, struct error *error)
{
	struct cpus wanted;
	int cpu;

	*plan = (struct plan){
		.duration_ns = options->duration_ns,
		.perf = options->perf ?: getenv(SENT_PERF_VARIABLE) ?: "perf",
		.spe_terms = options->spe_terms,
		.intrusive = options->intrusive,
		.trace_named = options->trace_named,
	};
	if (cpus_allowed(&plan->cpus, error))
		return -1;
	if (!options->cpus)
		return 0;
	if (cpus_parse(options->cpus, &wanted, error))
		return fail(error, "--cpus: %s", error->text);
	for_each_cpu(cpu, &wanted) {
		if (!cpus_has(&plan->cpus, cpu)) {
			AUTO_FREE char *usable = cpus_format(&plan->cpus);

			error_format(
				error, 0,
				"--cpus: CPU %d is absent, offline or outside our cpuset; the usable ones are %s",
				cpu, usable);
			return -1;
		}
	}
	plan->cpus = wanted;
	return 0;
}

static bool lacks(unsigned int needs, const struct plan *plan, struct result *result)
{
	for (unsigned int bit = 0; bit < NEED_COUNT; bit++) {
		const struct finding *finding =
			needs >> bit & 1 ? need_probe(1U << bit, plan) : NULL;

		if (finding && !finding->met) {
			result_skip(result, "%s%s%s", finding->why, finding->fix ? "; " : "",
				    finding->fix ? finding->fix : "");
			result->unmet = xstrdup(need_name(1U << bit));
			return true;
		}
	}
	return false;
}

bool case_cannot_run(const struct case_type *type, const struct plan *plan, struct result *result)
{
	const struct sysctl *absent = sysctl_absent(SYSCTL_ROOT, type->sysctls);
	const struct sysctl *differing = sysctl_differing(SYSCTL_ROOT, type->sysctls);

	if (lacks(type->needs | (type->needs & ARM64_NEEDS ? NEED_ARM64 : 0) | NEED_PERF_EVENTS,
		  plan, result))
		return true;
	if (absent) {
		result_skip(result, "this kernel has no " SYSCTL_ROOT "/%s", absent->name);
		return true;
	}
	if (differing && lacks(NEED_ROOT | NEED_INTRUSIVE, plan, result)) {
		result_skip(result, "it must set " SYSCTL_ROOT "/%s to %s: %s", differing->name,
			    differing->value, result->reason);
		return true;
	}
	return false;
}
