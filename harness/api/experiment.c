// SPDX-License-Identifier: GPL-2.0
#include "api/experiment.h"

#include <stdarg.h>
#include <string.h>

#include "base/text.h"

static json_t *list_of(struct result *failure, const char *key)
{
	if (!failure->experiments)
		failure->experiments = json_pack("{s[] s[]}", "runs", "conclusions");
	return json_object_get(failure->experiments, key);
}

void experiment_add(struct result *failure, const char *name, int cpu, const struct result *seen)
{
	json_t *run = json_pack("{so ss ss* so}", "name", json_text(name), "status",
				status_name(seen->status), "diagnosis",
				*seen->diagnosis ? seen->diagnosis : NULL, "reason",
				json_text(seen->reason));

	if (cpu >= 0)
		json_object_set_new(run, "cpu", json_integer(cpu));
	if (seen->has_error_ns)
		json_object_set_new(run, "error_ns",
				    json_pack("[II]", (json_int_t)seen->error_ns[0],
					      (json_int_t)seen->error_ns[1]));
	json_array_append_new(list_of(failure, "runs"), run);
}

void experiment_conclude(struct result *failure, const char *format, ...)
{
	AUTO_TEXT struct text words = { 0 };
	va_list args;

	va_start(args, format);
	text_add_list(&words, format, args);
	va_end(args);
	json_array_append_new(list_of(failure, "conclusions"), json_text(text_get(&words)));
}

const json_t *experiment_runs(const struct result *failure)
{
	return json_object_get(failure->experiments, "runs");
}

enum experiment_outcome experiment_outcome(const struct result *failure, const json_t *run)
{
	enum status status = status_from_name(json_get_text(run, "status", ""));
	const json_t *error_ns = json_object_get(run, "error_ns");
	int64_t low_ns = json_integer_value(json_array_get(error_ns, 0));
	int64_t high_ns = json_integer_value(json_array_get(error_ns, 1));
	bool overlaps =
		error_ns && low_ns <= failure->error_ns[1] && failure->error_ns[0] <= high_ns;

	/* A pass that is too coarse to exclude the failure's error says nothing of it. */
	if (status == STATUS_PASS)
		return overlaps ? EXPERIMENT_UNKNOWN : EXPERIMENT_PASSES;
	if (status != STATUS_FAIL)
		return EXPERIMENT_UNKNOWN;
	return overlaps ? EXPERIMENT_SAME : EXPERIMENT_DIFFERS;
}

enum experiment_outcome experiment_named(const struct result *failure, const char *name)
{
	const json_t *run;
	size_t i;

	json_array_foreach(experiment_runs(failure), i, run)
		if (!strcmp(json_get_text(run, "name", ""), name))
			return experiment_outcome(failure, run);
	return EXPERIMENT_UNKNOWN;
}

void experiment_cpus(const struct result *failure, enum experiment_outcome outcome,
		     struct cpus *cpus)
{
	const json_t *run;
	size_t i;

	json_array_foreach(experiment_runs(failure), i, run)
		if (json_object_get(run, "cpu") && experiment_outcome(failure, run) == outcome)
			cpus_add(cpus, json_integer_value(json_object_get(run, "cpu")));
}
