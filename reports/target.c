// SPDX-License-Identifier: GPL-2.0
#include "reports/target.h"

#include <stdlib.h>
#include <string.h>

#include "api/match.h"

#define ARM 0x41
/* The architecture field is 0xf on every arm64 core. */
#define MIDR_MODEL(implementer, part) ((uint32_t)(implementer) << 24 | 0xf << 16 | (part) << 4)

static const struct {
	uint32_t model;
	const char *name;
} cores[] = {
	{ MIDR_MODEL(ARM, 0xd03), "Cortex-A53" },  { MIDR_MODEL(ARM, 0xd05), "Cortex-A55" },
	{ MIDR_MODEL(ARM, 0xd07), "Cortex-A57" },  { MIDR_MODEL(ARM, 0xd08), "Cortex-A72" },
	{ MIDR_MODEL(ARM, 0xd09), "Cortex-A73" },  { MIDR_MODEL(ARM, 0xd0a), "Cortex-A75" },
	{ MIDR_MODEL(ARM, 0xd0b), "Cortex-A76" },  { MIDR_MODEL(ARM, 0xd0c), "Neoverse N1" },
	{ MIDR_MODEL(ARM, 0xd0d), "Cortex-A77" },  { MIDR_MODEL(ARM, 0xd40), "Neoverse V1" },
	{ MIDR_MODEL(ARM, 0xd41), "Cortex-A78" },  { MIDR_MODEL(ARM, 0xd44), "Cortex-X1" },
	{ MIDR_MODEL(ARM, 0xd46), "Cortex-A510" }, { MIDR_MODEL(ARM, 0xd47), "Cortex-A710" },
	{ MIDR_MODEL(ARM, 0xd48), "Cortex-X2" },   { MIDR_MODEL(ARM, 0xd49), "Neoverse N2" },
	{ MIDR_MODEL(ARM, 0xd4d), "Cortex-A715" }, { MIDR_MODEL(ARM, 0xd4e), "Cortex-X3" },
	{ MIDR_MODEL(ARM, 0xd4f), "Neoverse V2" }, { MIDR_MODEL(ARM, 0xd80), "Cortex-A520" },
	{ MIDR_MODEL(ARM, 0xd81), "Cortex-A720" }, { MIDR_MODEL(ARM, 0xd82), "Cortex-X4" },
	{ MIDR_MODEL(ARM, 0xd84), "Neoverse V3" }, { MIDR_MODEL(ARM, 0xd8e), "Neoverse N3" },
	{ MIDR_MODEL(0x48, 0xd01), "TSV110" },	   { MIDR_MODEL(0xc0, 0xac3), "AmpereOne" },
};

static uint32_t id_register(const json_t *cpu, const char *name)
{
	return (uint32_t)strtoull(json_get_text(cpu, name, "0"), NULL, 16);
}

/* Empties the text. */
static void add_fact(json_t *facts, const char *label, struct text *words)
{
	AUTO_FREE char *clean = text_clean(text_get(words), true);
	AUTO_FREE char *key = text_clean(label, true);

	if (*clean)
		json_object_set_new(facts, key, json_string(clean));
	text_free(words);
}

static void add_scalar(struct text *words, const json_t *value)
{
	if (json_is_string(value))
		text_add(words, "%s", json_string_value(value));
	else if (json_is_number(value))
		text_add(words, "%.15g", json_number_value(value));
	else if (json_is_boolean(value))
		text_add(words, "%s", json_is_true(value) ? "yes" : "no");
}

void text_add_value(struct text *words, const json_t *value)
{
	size_t start = words->length, i;
	const json_t *item;
	const char *key;

	add_scalar(words, value);
	json_array_foreach(value, i, item) {
		if (json_is_object(item) || json_is_array(item))
			continue;
		text_add(words, "%s", words->length > start ? ", " : "");
		add_scalar(words, item);
	}
	json_object_foreach((json_t *)value, key, item) {
		if (json_is_object(item) || json_is_array(item))
			continue;
		text_add(words, "%s%s=", words->length > start ? ", " : "", key);
		add_scalar(words, item);
	}
}

static void add_core(struct text *words, uint32_t midr)
{
	for (size_t i = 0; i < ARRAY_SIZE(cores); i++)
		if (cores[i].model == (midr & MIDR_MODEL_MASK))
			text_add(words, "%s r%up%u, ", cores[i].name, midr >> 20 & 0xf, midr & 0xf);
	text_add(words, "MIDR 0x%08x", midr);
}

/* A fact for each kind of core. */
static void add_cpus(json_t *facts, const json_t *cpus)
{
	struct cpus done = { 0 };
	const json_t *first, *other;
	size_t i, j;

	json_array_foreach(cpus, i, first) {
		struct text words = { 0 };
		struct cpus same = { 0 };

		if (i >= MAX_CPUS || cpus_has(&done, (int64_t)i))
			continue;
		json_array_foreach(cpus, j, other) {
			if (id_register(other, "midr") != id_register(first, "midr") ||
			    id_register(other, "revidr") != id_register(first, "revidr"))
				continue;
			cpus_add(&done, (int64_t)j);
			cpus_add(&same, json_integer_value(json_object_get(other, "cpu")));
		}
		if (id_register(first, "midr"))
			add_core(&words, id_register(first, "midr"));
		else
			text_add(&words, "online");
		if (id_register(first, "revidr"))
			text_add(&words, ", REVIDR 0x%x", id_register(first, "revidr"));
		add_fact(facts, show_cpus(&same).text, &words);
	}
}

static void add_pmus(json_t *facts, const json_t *pmus)
{
	struct text words = { 0 };
	const json_t *pmu;
	size_t i;

	json_array_foreach(pmus, i, pmu) {
		text_add(&words, "%s%s", i ? ", " : "", json_get_text(pmu, "name", "?"));
		if (json_get_text(pmu, "cpus", NULL))
			text_add(&words, " (%s)", json_get_text(pmu, "cpus", NULL));
	}
	add_fact(facts, "PMUs", &words);
}

/* Units that are alike share an entry. */
static void add_units(json_t *facts, const json_t *units)
{
	const json_t *unit;
	size_t i;

	json_array_foreach(units, i, unit) {
		struct text words = { 0 };

		text_add(&words, "on CPUs %s: ", json_get_text(unit, "cpus", "?"));
		text_add_value(&words, json_object_get(unit, "registers"));
		add_fact(facts, show_text(i ? "ETM, kind %zu" : "ETM", i + 1).text, &words);
	}
}

static void add_spe_caps(json_t *facts, const json_t *pmus)
{
	const json_t *pmu;
	size_t i;

	json_array_foreach(pmus, i, pmu) {
		struct text words = { 0 };

		if (!starts_with(json_get_text(pmu, "name", ""), "arm_spe"))
			continue;
		text_add(&words, "caps: ");
		text_add_value(&words, json_object_get(pmu, "caps"));
		add_fact(facts, json_get_text(pmu, "name", ""), &words);
	}
}

static void add_counter(json_t *facts, const json_t *hz)
{
	struct text words = { 0 };

	if (json_number_value(hz) > 0)
		text_add(&words, "%.9g MHz", json_number_value(hz) / 1e6);
	add_fact(facts, "Counter", &words);
}

json_t *target_facts(const struct results *results, unsigned int ranks)
{
	static const struct {
		enum fact_rank rank;
		const char *key, *label;
		void (*add)(json_t *facts, const json_t *value); /* for one with no label */
	} order[] = {
		{ FACTS_MAIN, "board", .label = "Board" },
		{ FACTS_MAIN, "machine", .label = "Likeness of" },
		{ FACTS_MAIN, "machine_lacks", .label = "It lacks" },
		{ FACTS_MAIN, "cpus", .add = add_cpus },
		{ FACTS_MAIN, "cpuid", .label = "CPU" },
		{ FACTS_MAIN, "pmus", .add = add_pmus },
		{ FACTS_TRACE, "pmus", .add = add_spe_caps },
		{ FACTS_TRACE, "trace_units", .add = add_units },
		{ FACTS_MAIN, "counter_hz", .add = add_counter },
		{ FACTS_MAIN, "kernel", .label = "Kernel" },
		{ FACTS_MAIN, "kernel_build", .label = "Build" },
		{ FACTS_MAIN, "perf", .label = "perf" },
		{ FACTS_MAIN, "perf_sent", .label = "perf was sent" },
		{ FACTS_MAIN, "virtualisation", .label = "Hypervisor" },
		{ FACTS_MAIN, "errata", .label = "Workarounds" },
		{ FACTS_OTHER, "arch", .label = "Architecture" },
		{ FACTS_OTHER, "firmware", .label = "Firmware" },
		{ FACTS_OTHER, "emulated", .label = "Emulated" },
		{ FACTS_OTHER, "timing", .label = "QEMU timing" },
		{ FACTS_OTHER, "modelled", .label = "Modelled" },
		{ FACTS_OTHER, "faults", .label = "Injected" },
		{ FACTS_OTHER, "quirks", .label = "Quirks" },
		{ FACTS_OTHER, "cmdline", .label = "Boot line" },
		{ FACTS_OTHER, "clocksource", .label = "Clock source" },
		{ FACTS_OTHER, "meltdown", .label = "Meltdown" },
		{ FACTS_OTHER, "sysctls", .label = "Sysctls" },
		{ FACTS_OTHER, "hostname", .label = "Host" },
	};
	json_t *facts = json_object();
	AUTO_JSON json_t *rest = json_copy(results->target);
	struct text words = { 0 };
	const json_t *value;
	const char *key;

	for (size_t i = 0; i < ARRAY_SIZE(order); i++) {
		value = json_object_get(results->target, order[i].key);
		/* A recording describes the trace units that it came from. */
		if (!value && order[i].rank == FACTS_TRACE &&
		    json_array_size(results->recordings) == 1)
			value = json_object_get(json_array_get(results->recordings, 0),
						order[i].key);
		json_object_del(rest, order[i].key);
		if (!(ranks & order[i].rank))
			continue;
		if (order[i].add) {
			order[i].add(facts, value);
		} else {
			text_add_value(&words, value);
			add_fact(facts, order[i].label, &words);
		}
	}
	json_object_foreach(ranks &FACTS_OTHER ? rest : NULL, key, value) {
		text_add_value(&words, value);
		add_fact(facts, key, &words);
	}
	return facts;
}

char *target_faults(const struct results *results)
{
	const json_t *faults = json_object_get(results->target, "faults");
	AUTO_TEXT struct text words = { 0 };

	/* A guest that never booted has no description. */
	if (!faults)
		faults = json_object_get(json_object_get(results->run, "settings"), "faults");
	text_add_value(&words, faults);
	return text_clean(text_get(&words), true);
}

char *target_text(const struct results *results)
{
	static const struct {
		const char *key, *lead;
	} parts[] = {
		{ "board", "" }, { "arch", "" }, { "kernel", "Linux " }, { "perf", "perf " }
	};
	bool emulated = json_is_true(json_object_get(results->target, "emulated"));
	const char *machine = emulated ? json_get_text(results->target, "machine", "") : "";
	size_t cpus = json_array_size(json_object_get(results->target, "cpus"));
	struct text words = { 0 };

	if (emulated)
		text_add(&words, "QEMU");
	if (*machine)
		text_add(&words, " as a likeness of '%s'", machine);
	for (size_t i = emulated; i < ARRAY_SIZE(parts); i++) {
		const char *value = json_get_text(results->target, parts[i].key, "");

		/* analyze says these of recordings that differ, or do not tell. */
		if (*value && strcmp(value, "various") && strcmp(value, "unknown"))
			text_add(&words, "%s%s%s", words.length ? ", " : "", parts[i].lead, value);
	}
	if (json_is_true(json_object_get(results->target, "perf_sent")))
		text_add(&words, " (sent)");
	if (cpus)
		text_add(&words, "%s%zu CPU%s", words.length ? ", " : "", cpus,
			 cpus > 1 ? "s" : "");
	if (!words.length)
		text_add(&words, "%s",
			 json_array_size(results->recordings) > 1 ? "various" : "unknown");
	return text_take_clean(&words);
}

char *injected_text(const struct results *results)
{
	AUTO_FREE char *faults = target_faults(results);
	struct text words = { 0 };

	if (*faults)
		text_add(&words, "%s (a fault put in on purpose, so this run is only a test)",
			 faults);
	return text_take_clean(&words);
}

char *modelled_text(const struct results *results)
{
	AUTO_FREE char *modelled = results_modelled(results);
	struct text words = { 0 };

	if (*modelled)
		text_add(&words, "%s (" MODELLED_MEANS ")", modelled);
	return text_take_clean(&words);
}
