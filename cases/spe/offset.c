// SPDX-License-Identifier: GPL-2.0
#include "cases/spe/offset.h"

#include "api/experiment.h"
#include "base/units.h"

#define VIRTUAL "pct_enable=0"
#define PHYSICAL "pct_enable=1"

static void conclude_counter(struct result *failure)
{
	enum experiment_outcome virtual = experiment_named(failure, VIRTUAL);
	enum experiment_outcome physical = experiment_named(failure, PHYSICAL);
	const char *shown;

	if (virtual == EXPERIMENT_UNKNOWN || physical == EXPERIMENT_UNKNOWN)
		shown = "one setting of pct_enable gave no verdict, so the choice of counter is not tested";
	else if (virtual == EXPERIMENT_SAME && physical == EXPERIMENT_SAME)
		shown = "pct_enable makes no difference: either the error is in both counters as SPE samples them, or PMSCR_ELx.PCT has no effect";
	else if (virtual == EXPERIMENT_PASSES && physical == EXPERIMENT_SAME)
		shown = "only the physical counter has the error, so SPE samples time correctly, and the physical counter differs from the virtual one that TIME_CONV describes";
	else if (virtual == EXPERIMENT_SAME && physical == EXPERIMENT_PASSES)
		shown = "only the virtual counter has the error, so it arises where SPE derives virtual time from physical time";
	else if (virtual == EXPERIMENT_SAME || physical == EXPERIMENT_SAME)
		shown = "both settings of pct_enable have an error, of different sizes, so PMSCR_ELx.PCT has an effect and the two counters differ";
	else
		shown = "neither setting of pct_enable gave this error again, so it is not the same in every recording";
	experiment_conclude(failure, "%s", shown);
}

static void conclude_cpus(struct result *failure)
{
	struct cpus same = { 0 }, right = { 0 }, other = { 0 }, unknown = { 0 };

	experiment_cpus(failure, EXPERIMENT_SAME, &same);
	experiment_cpus(failure, EXPERIMENT_PASSES, &right);
	experiment_cpus(failure, EXPERIMENT_DIFFERS, &other);
	experiment_cpus(failure, EXPERIMENT_UNKNOWN, &unknown);
	if (cpus_count(&same) && cpus_count(&right))
		experiment_conclude(
			failure,
			"alone, the error is%s and not%s, so it belongs to particular cores, and not to a source that all share",
			on_cpus(&same).text, on_cpus(&right).text);
	else if (cpus_count(&same) && !cpus_count(&other) && !cpus_count(&unknown))
		experiment_conclude(
			failure,
			"every CPU has the same error alone, so it comes from something that they share, and not from moving between them");
	else if (cpus_count(&right) && !cpus_count(&other) && !cpus_count(&unknown))
		experiment_conclude(
			failure,
			"no CPU has the error alone, so it takes several CPUs at once, or it is not in every recording");
	if (cpus_count(&other))
		experiment_conclude(failure, "alone, the error has another size%s",
				    on_cpus(&other).text);
}

static void conclude(struct result *failure)
{
	conclude_counter(failure);
	conclude_cpus(failure);
}

const struct experiments spe_offset_experiments = {
	.settings = { { VIRTUAL, 0 }, { PHYSICAL, NEED_ROOT } },
	.conclude = conclude,
};
