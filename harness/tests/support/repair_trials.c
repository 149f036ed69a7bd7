// SPDX-License-Identifier: GPL-2.0
#include "tests/support/repair_trials.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/files.h"
#include "cases/spe/phased.h"
#include "cases/spe/script.h"
#include "check/recordings.h"
#include "tests/support/scratch.h"

#define LEAST_SAMPLES 1000

static void write_trial(FILE *script, const struct repair_trial *trial)
{
	fprintf(script,
		"name=%s; parameter=/sys/module/perfproof_%s; echo %" PRId64 " >$parameter\n"
		"if perfproof run spe-alignment -o $name >$name.log 2>&1; then exit 1; fi\n"
		"echo 0 >$parameter\n"
		"perfproof repair $name/spe-alignment/" PERF_DATA " -o $name.data\n"
		"perf script -i $name.data --itrace=i1i --ns -F " SCRIPT_FIELDS
		" >$name.txt 2>$name.log\n",
		trial->name, trial->parameter, trial->value);
}

static char *output_path(const struct repair_trial *trial, const char *suffix)
{
	AUTO_FREE char *file = xasprintf("out/%s%s", trial->name, suffix);

	return xstrdup(scratch_path(file));
}

/* How far the printed samples lie outside their markers, or -1 if too few are of the workload. */
static int64_t furthest_outside_ns(const struct repair_trial *trial)
{
	AUTO_FREE char *folder = output_path(trial, "/spe-alignment"),
		       *path = output_path(trial, ".txt");
	struct evidence *evidence = evidence_in_dir(folder);
	const struct phased *phased = phased_load(evidence);
	AUTO_STREAM FILE *printed = fopen(path, "re");
	int64_t furthest_ns = 0, samples = 0;
	struct script_line line;
	struct spe_phase phase;

	while (phased && printed && script_next(printed, &line)) {
		if (!line.is_trace ||
		    !phased->phases.find(phased->phases.context, line.cpu, line.pc, &phase))
			continue;
		furthest_ns = MAX(furthest_ns, (int64_t)(phase.after_ns - line.time_ns));
		furthest_ns = MAX(furthest_ns, (int64_t)(line.time_ns - phase.before_ns));
		samples++;
	}
	evidence_free(evidence);
	return samples < LEAST_SAMPLES ? -1 : furthest_ns;
}

static void check_remainder(const struct repair_trial *trial, const json_t *recording,
			    struct text *problems)
{
	int64_t remainder_ns = json_integer_value(
		json_object_get(json_object_get(recording, "repaired"), "remainder_ns"));
	int64_t outside_ns = furthest_outside_ns(trial);

	progress("%s: the remainder is %s, and samples lie up to %s outside their markers",
		 trial->name, show_ns(remainder_ns).text, show_ns(outside_ns).text);
	if (outside_ns < 0 || outside_ns > remainder_ns || !remainder_ns ||
	    remainder_ns > trial->most_remainder_ns)
		text_add(problems,
			 "%s: %" PRId64 " ns outside, with a remainder of %" PRId64 " ns\n",
			 trial->name, outside_ns, remainder_ns);
}

static void check(const struct repair_trial *trial, struct text *problems)
{
	const struct analyze_options options = { .bound_ns = FILE_BOUND_NS };
	AUTO_FREE char *path = output_path(trial, ".data");
	struct results results;
	struct error error;

	results_init(&results, &(struct strlist){ 0 });
	if (analyze_path(path, 0, &options, &results, &error))
		text_add(problems, "%s\n", error.text);
	else
		check_remainder(trial, json_array_get(results.recordings, 0), problems);
	for (size_t i = 0; i < results.count; i++)
		if (results.items[i].status == STATUS_FAIL)
			text_add(problems, "%s: %s\n", trial->name, results.items[i].reason);
	results_free(&results);
}

/* perf script does not say which samples never retired, and so may lie in another phase's code. */
void repair_trials_run(const char *guest_flags, const struct repair_trial *trials, size_t count,
		       struct text *problems)
{
	FILE *script = allocated(fopen(scratch_path("trials.sh"), "we"));

	fputs("set -e\n", script);
	for (size_t i = 0; i < count; i++)
		write_trial(script, &trials[i]);
	fclose(script);
	if (scratch_shell(
		    "build/perfproof shell --model clock --quirk spe-unretired=0 %s -o $T/out $T/trials.sh",
		    guest_flags)) {
		text_add(problems, "%s\n", scratch_output());
		return;
	}
	for (size_t i = 0; i < count; i++)
		check(&trials[i], problems);
}
