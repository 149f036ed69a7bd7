// SPDX-License-Identifier: GPL-2.0
#include "runners/qemu/machines.h"

#include <string.h>

#include "base/cpus.h"
#include "base/embedded.h"
#include "base/units.h"

#define PARENT "fixtures/machines"
#define DEFAULT_CPU_MODEL "neoverse-n1"
#define DEFAULT_COUNTER_HZ 62500000

static struct registry all_machines = { .kind = "machine" };

static int read_setting(struct machine *machine, const struct line *line, struct error *error)
{
	const char *key = line->words.items[0], *value = line->words.items[1];
	const struct {
		const char *key;
		int64_t *number;
		struct strlist *list;
	} settings[] = {
		{ "smp", &machine->cpu_count, NULL },
		{ "memory", &machine->memory_mib, NULL },
		{ "counter-hz", &machine->counter_hz, NULL },
		{ "quirk", NULL, &machine->quirks },
		{ "config", NULL, &machine->configs },
		{ "skips", NULL, &machine->skips },
	};

	for (size_t i = 0; value && i < ARRAY_SIZE(settings); i++) {
		if (strcmp(key, settings[i].key))
			continue;
		if (settings[i].number)
			return parse_integer(value, 1, NS_PER_S, settings[i].number, error);
		strlist_extend(settings[i].list, &line->words, 1);
		return 0;
	}
	return fail(error, "'%s' is no key, or lacks its value", key);
}

static int read_line(const struct line *line, void *context, struct error *error)
{
	AUTO_FREE char *whole = strlist_join(&line->words, " ");
	const char *key = line->words.items[0], *value = line->words.items[1];
	struct machine *machine = context;

	if (!strcmp(key, "summary") && line->remark)
		machine->summary = xstrdup(line->remark);
	else if (!strcmp(key, "lacks") && line->remark)
		machine->lacks = xstrdup(line->remark);
	else if (!strcmp(key, "cpu") && value)
		machine->cpu_model = xstrdup(value);
	else if (!strcmp(key, "model") && value)
		strlist_add(&machine->models, whole + strlen("model "));
	else if (!strcmp(key, "el2"))
		machine->has_el2 = true;
	else if (!strcmp(key, "nested"))
		machine->is_nested = true;
	else
		return read_setting(machine, line, error);
	return 0;
}

const struct registry *machines(void)
{
	static struct strlist names;

	if (!names.count)
		embedded_dirs(PARENT, "machine.conf", &names);
	while (all_machines.count < names.count) {
		struct machine *machine = xcalloc(1, sizeof(*machine));

		*machine = (struct machine){ .name = names.items[all_machines.count],
					     .summary = "",
					     .cpu_model = DEFAULT_CPU_MODEL,
					     .cpu_count = 2,
					     .memory_mib = 1024,
					     .counter_hz = DEFAULT_COUNTER_HZ };
		embedded_parse(PARENT, machine->name, "machine.conf", read_line, machine);
		registry_add(&all_machines, machine);
	}
	return &all_machines;
}

int machine_check(const struct options *options, struct error *error)
{
	const struct machine *machine =
		registry_find(machines(), options->machine ?: DEFAULT_MACHINE, error);
	struct cpus cpus;

	if (!machine)
		return -1;
	if (options->kvm && (options->cpu_model || options->counter_hz))
		return fail(error, "with --accel kvm the CPU and its counter are the host's");
	if (options->kvm && strcmp(machine->name, DEFAULT_MACHINE))
		return fail(error, "with --accel kvm the machine is the host, so it cannot be %s",
			    machine->name);
	if (options->cpus && !cpus_parse(options->cpus, &cpus, error) &&
	    cpus_next(&cpus, (int)machine_of(options).cpu_count - 1) >= 0)
		return fail(error, "--cpus %s: the guest has %s CPUs; --smp N gives it more",
			    options->cpus, show_count(machine_of(options).cpu_count).text);
	return 0;
}

struct machine machine_of(const struct options *options)
{
	struct machine machine = *(const struct machine *)registry_find(
		machines(), options->machine ?: DEFAULT_MACHINE, NULL);

	machine.cpu_model = options->cpu_model ?: machine.cpu_model;
	machine.cpu_count = options->cpu_count ?: machine.cpu_count;
	machine.memory_mib = options->memory_mib ?: machine.memory_mib;
	machine.counter_hz = options->counter_hz ?: machine.counter_hz;
	return machine;
}

const char *machine_model(const struct machine *machine, const char *name)
{
	for (size_t i = 0; i < machine->models.count; i++) {
		const char *line = machine->models.items[i];

		if (starts_with(line, name) && strcspn(line, " ") == strlen(name))
			return line + strlen(name);
	}
	return NULL;
}
