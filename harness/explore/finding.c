// SPDX-License-Identifier: GPL-2.0
#include "explore/finding.h"

#include "explore/reproducer.h"

void finding_record(const struct finding_logs *finding, struct evidence *out, struct table *table)
{
	const struct trial *shown = finding->complaint ? finding->trials : NULL;
	struct breach breach, last;
	size_t breaches = 0;
	FILE *file;

	for (const struct trial *trial = finding->trials; trial < finding->trials + finding->count;
	     trial++) {
		trials_add(table, trial);
		if (trial > finding->trials && trial->program != trial[-1].program && !shown)
			breaches = 0;
		if (!finding->complaint && model_check(trial, &breach, NULL) &&
		    ++breaches >= CONFIRMING_RUNS) {
			shown = trial;
			last = breach;
		}
	}
	file = shown ? evidence_create(out, REPRODUCER_FILE) : NULL;
	/* Enough tries to expect five wrong ones. */
	if (file)
		reproducer_write(
			file, finding->offer, shown, finding->complaint ? NULL : &last,
			FINDING_RUNS * (breaches ? (finding->count + breaches - 1) / breaches : 1));
}
