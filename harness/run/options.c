// SPDX-License-Identifier: GPL-2.0
#include "run/options.h"

#include <inttypes.h>

#include "api/result.h"

json_t *settings_of(const struct options *options)
{
	const struct {
		const char *key, *value;
	} texts[] = {
		{ "target", options->target },	     { "kernel", options->kernel },
		{ "perf", options->perf },	     { "cpus", options->cpus },
		{ "spe_terms", options->spe_terms }, { "machine", options->machine },
		{ "cpu", options->cpu_model },	     { "append", options->append },
	};
	json_t *settings = json_pack(
		"{so so ss sI sI sf sI sI sI}", "faults", strlist_to_json(&options->faults),
		"quirks", strlist_to_json(&options->quirks), "timing",
		options->free_timing ? "free" : "exact", "counter_hz",
		(json_int_t)options->counter_hz, "bound_ns", (json_int_t)options->bound_ns,
		"count_bound", options->count_bound, "duration_ns",
		(json_int_t)options->duration_ns, "repeat", (json_int_t)options->repeat, "seed",
		(json_int_t)options->seed);

	json_object_update_new(settings, json_pack("{so ss sI sI}", "configs",
						   strlist_to_json(&options->configs), "accel",
						   options->kvm ? "kvm" : "tcg", "smp",
						   (json_int_t)options->cpu_count, "memory_mib",
						   (json_int_t)options->memory_mib));
	for (size_t i = 0; i < ARRAY_SIZE(texts); i++)
		json_object_set_new(settings, texts[i].key,
				    texts[i].value ? json_text(texts[i].value) : json_null());
	return settings;
}

int check_same_settings(json_t *run, json_t *settings, struct error *error)
{
	json_t *stored = json_object_get(run, "settings");
	AUTO_JSON json_t *defaults =
		settings_of(&(struct options){ .count_bound = DEFAULT_COUNT_BOUND });
	const char *key;
	json_t *value;

	/* A run from before a flag existed had its default. */
	json_object_update_missing(stored, defaults);
	json_object_foreach(settings, key, value) {
		const json_t *then = json_object_get(stored, key);

		if (then && !json_equal(then, value))
			return fail(
				error,
				"--resume: the run had another '%s'; repeat its command and add --resume",
				key);
	}
	return 0;
}

void options_to_arguments(const struct options *options, struct strlist *argv)
{
	strlist_addf(argv, "--seed=%" PRId64, options->seed);
	strlist_addf(argv, "--repeat=%" PRId64, options->repeat);
	strlist_addf(argv, "--bound=%" PRId64 "ns", options->bound_ns);
	strlist_addf(argv, "--count-bound=%.9g%%", 100 * options->count_bound);
	if (options->duration_ns)
		strlist_addf(argv, "--duration=%" PRId64 "ns", options->duration_ns);
	if (options->cpus)
		strlist_addf(argv, "--cpus=%s", options->cpus);
	if (options->spe_terms)
		strlist_addf(argv, "--spe-terms=%s", options->spe_terms);
	if (options->explores)
		strlist_add(argv, "--explore");
	if (options->trace_named)
		strlist_add(argv, "--trace-named");
}

void options_free(struct options *options)
{
	strlist_free(&options->globs);
	strlist_free(&options->configs);
	strlist_free(&options->faults);
	strlist_free(&options->quirks);
	strlist_free(&options->expect);
	strlist_free(&options->require);
}
