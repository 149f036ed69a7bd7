// SPDX-License-Identifier: GPL-2.0
#include "live/describe.h"

#include <stdlib.h>
#include <string.h>
#include <sys/klog.h>
#include <sys/utsname.h>

#include "api/results.h"
#include "base/files.h"
#include "base/json.h"
#include "live/machine.h"
#include "live/models.h"
#include "live/needs.h"
#include "live/perf_tool.h"

#define CPU_DIR "/sys/devices/system/cpu"
#define DMI_DIR "/sys/class/dmi/id"
#define DEVICE_TREE "/sys/firmware/devicetree/base"

/* From syslog(2). */
#define SYSLOG_READ_ALL 3
#define SYSLOG_SIZE_BUFFER 10

/* Frees the value, and leaves out one that is NULL or empty. */
static void take(json_t *object, const char *key, char *value)
{
	if (value && *value)
		json_object_set_new(object, key, json_text(value));
	free(value);
}

static bool has_path(const char *root, const char *path)
{
	AUTO_FREE char *full = xasprintf("%s%s", root, path);

	return file_exists(full);
}

static bool value_has(const char *root, const char *path, const char *part)
{
	AUTO_FREE char *value = file_value("%s%s", root, path);

	return value && strstr(value, part);
}

/* Adds the names in a directory, if it can be read, and frees its path. */
static void list_and_free(char *path, struct strlist *names)
{
	struct error ignored;

	dir_list(path, names, &ignored);
	free(path);
}

/* The DMI fields that exist, up to a NULL, with spaces between. */
static char *dmi_words(const char *root, const char *const *fields)
{
	struct text words = { 0 };

	for (; *fields; fields++) {
		AUTO_FREE char *value = file_value("%s" DMI_DIR "/%s", root, *fields);

		if (value && *value)
			text_add(&words, "%s%s", words.length ? " " : "", value);
	}
	return text_take(&words);
}

static void describe_board(json_t *target, const char *root)
{
	json_t *firmware = json_object();

	/* Each overrides the one before. */
	take(target, "board", file_value("%s" DEVICE_TREE "/compatible", root));
	take(target, "board",
	     dmi_words(root, (const char *[]){ "sys_vendor", "product_name", NULL }));
	take(target, "board", file_value("%s" DEVICE_TREE "/model", root));

	if (has_path(root, "/sys/firmware/acpi"))
		take(firmware, "tables", xstrdup("acpi"));
	else if (has_path(root, DEVICE_TREE))
		take(firmware, "tables", xstrdup("device-tree"));
	json_object_set_new(firmware, "efi", json_boolean(has_path(root, "/sys/firmware/efi")));
	take(firmware, "version", file_value("%s" DEVICE_TREE "/chosen/u-boot,version", root));
	take(firmware, "version",
	     dmi_words(root, (const char *[]){ "bios_vendor", "bios_version", "bios_date", NULL }));
	json_object_set_new(target, "firmware", firmware);
}

static json_t *describe_cpus(const char *root)
{
	AUTO_FREE char *list = file_value("%s" CPU_DIR "/online", root);
	json_t *cpus = json_array();
	struct cpus online = { 0 };
	struct error ignored;
	int cpu;

	if (list)
		cpus_parse(list, &online, &ignored);
	for_each_cpu(cpu, &online) {
		json_t *entry = json_pack("{si}", "cpu", cpu);

		take(entry, "midr",
		     file_value("%s" CPU_DIR "/cpu%d/regs/identification/midr_el1", root, cpu));
		take(entry, "revidr",
		     file_value("%s" CPU_DIR "/cpu%d/regs/identification/revidr_el1", root, cpu));
		json_array_append_new(cpus, entry);
	}
	return cpus;
}

static json_t *describe_pmu(const char *root, const char *name)
{
	json_t *pmu = json_pack("{so}", "name", json_text(name));
	AUTO_FREE char *dir = xasprintf("%s" PMU_DIR "/%s", root, name);
	AUTO_STRLIST struct strlist caps = { 0 }, terms = { 0 };
	json_t *values = json_object();

	take(pmu, "cpus", file_value("%s/cpumask", dir));
	take(pmu, "cpus", file_value("%s/cpus", dir));
	list_and_free(xasprintf("%s/caps", dir), &caps);
	for (size_t i = 0; i < caps.count; i++)
		take(values, caps.items[i], file_value("%s/caps/%s", dir, caps.items[i]));
	json_object_set_new(pmu, "caps", values);
	list_and_free(xasprintf("%s/format", dir), &terms);
	json_object_set_new(pmu, "terms", strlist_to_json(&terms));
	return pmu;
}

/* A server has hundreds of uncore PMUs, which no case uses. */
static json_t *describe_pmus(const char *root)
{
	AUTO_STRLIST struct strlist names = { 0 };
	json_t *pmus = json_array();

	list_and_free(xasprintf("%s" PMU_DIR, root), &names);
	for (size_t i = 0; i < names.count; i++) {
		const char *name = names.items[i];
		AUTO_FREE char *core_mark = xasprintf(PMU_DIR "/%s/cpus", name);

		if (starts_with(name, "arm_spe") || !strcmp(name, "cs_etm") ||
		    !strcmp(name, "cpu") || has_path(root, core_mark))
			json_array_append_new(pmus, describe_pmu(root, name));
	}
	return pmus;
}

/* TRCTRACEIDR is left out, as it differs on every CPU, and so is what changes with a recording. */
static json_t *describe_registers(const char *root, int cpu)
{
	static const char *const files[] = {
		"trcidr/trcidr0",  "trcidr/trcidr1",	 "trcidr/trcidr2", "trcidr/trcidr8",
		"mgmt/trcdevarch", "mgmt/trcauthstatus", "ts_source",
	};
	json_t *registers = json_object();

	for (size_t i = 0; i < ARRAY_SIZE(files); i++)
		take(registers, basename(files[i]),
		     file_value("%s" PMU_DIR "/cs_etm/cpu%d/%s", root, cpu, files[i]));
	return registers;
}

static void describe_trace_units(json_t *target, const char *root)
{
	AUTO_JSON json_t *units = json_array();
	const json_t *entry;
	size_t i;

	json_array_foreach(json_object_get(target, "cpus"), i, entry) {
		int cpu = (int)json_integer_value(json_object_get(entry, "cpu"));

		trace_units_add(units, cpu, describe_registers(root, cpu));
	}
	if (json_array_size(units))
		json_object_set(target, "trace_units", units);
}

/* The kernel names its active workarounds in its boot messages, and nowhere else. */
static json_t *describe_errata(const char *kernel_log)
{
	static const char *const leads[] = { "CPU features: detected: ", "arch_timer: Enabling " };
	AUTO_FREE char *copy = xstrdup(kernel_log);
	char *rest = copy, *line;
	AUTO_STRLIST struct strlist found = { 0 };
	json_t *errata;

	while ((line = strsep(&rest, "\n"))) {
		for (size_t i = 0; i < ARRAY_SIZE(leads); i++) {
			const char *what = strstr(line, leads[i]);

			if (!what)
				continue;
			what += strlen(leads[i]);
			if ((strcasestr(what, "errat") || strcasestr(what, "workaround")) &&
			    !strlist_has(&found, what))
				strlist_add(&found, what);
		}
	}
	errata = strlist_to_json(&found);
	return errata;
}

static bool is_qemu_virt(const char *root)
{
	/* kvmtool and others call themselves dummy-virt too, but have no fw_cfg device. */
	return (value_has(root, DEVICE_TREE "/compatible", "linux,dummy-virt") &&
		has_path(root, DEVICE_TREE "/fw-cfg@9020000")) ||
	       (value_has(root, DMI_DIR "/sys_vendor", "QEMU") &&
		value_has(root, DMI_DIR "/product_version", "virt"));
}

static char *virtualisation(const char *root, const char *kernel_log)
{
	char *type = file_value("%s/sys/hypervisor/type", root);

	if (type)
		return type;
	if (strstr(kernel_log, "KVM: hypervisor services detected") ||
	    value_has(root, DMI_DIR "/product_name", "KVM") ||
	    /* For a user who may not read the log: KVM has this firmware call, and QEMU does not.
	     */
	    (is_qemu_virt(root) && has_path(root, "/sys/bus/platform/devices/smccc_trng")))
		return xstrdup("kvm");
	if (is_qemu_virt(root))
		return xstrdup("qemu");
	/* A start at EL1 does not tell a guest from a board whose firmware keeps EL2. */
	return xstrdup(strstr(kernel_log, "All CPU(s) started at EL2") ? "none" : "unknown");
}

static json_t *describe_sysctls(const char *root)
{
	static const char *const names[] = {
		"perf_event_paranoid",
		"perf_event_max_sample_rate",
		"perf_cpu_time_max_percent",
		"perf_user_access",
		"tainted",
	};
	json_t *sysctls = json_object();

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		take(sysctls, names[i], file_value("%s/proc/sys/kernel/%s", root, names[i]));
	return sysctls;
}

/* Whatever runner loaded them, the target itself says which models are there. */
static json_t *describe_models(const char *root)
{
	json_t *modelled = json_array();

	for (unsigned int need = 1; need < 1U << NEED_COUNT; need <<= 1)
		for_each_registered(struct model, model, models()) {
			AUTO_FREE char *module = xasprintf("/sys/module/perfproof_%s", model->name);

			if (strlist_has(&model->provides, need_name(need)) &&
			    has_path(root, module))
				json_array_append_new(modelled, json_string(need_name(need)));
		}
	return modelled;
}

json_t *describe_tree(const char *root, const char *kernel_log)
{
	char *hypervisor = virtualisation(root, kernel_log ? kernel_log : "");
	json_t *target = json_object();

	json_object_set_new(target, "modelled", describe_models(root));
	/* Under KVM the machine is QEMU's, but the CPUs and the PMU are real. */
	json_object_set_new(target, "emulated",
			    json_boolean(is_qemu_virt(root) && strcmp(hypervisor, "kvm") != 0));
	take(target, "virtualisation", hypervisor);
	describe_board(target, root);
	take(target, "cmdline", file_value("%s/proc/cmdline", root));
	take(target, "clocksource",
	     file_value("%s/sys/devices/system/clocksource/clocksource0/current_clocksource",
			root));
	take(target, "meltdown", file_value("%s" CPU_DIR "/vulnerabilities/meltdown", root));
	/* Once the boot messages are gone, an empty list would claim too much. */
	if (kernel_log && strstr(kernel_log, "Booting Linux on physical CPU"))
		json_object_set_new(target, "errata", describe_errata(kernel_log));
	json_object_set_new(target, "sysctls", describe_sysctls(root));
	json_object_set_new(target, "cpus", describe_cpus(root));
	json_object_set_new(target, "pmus", describe_pmus(root));
	describe_trace_units(target, root);
	return target;
}

static char *read_kernel_log(void)
{
	int size = klogctl(SYSLOG_SIZE_BUFFER, NULL, 0);
	char *log;

	if (size <= 0 || size > INT32_MAX / 2)
		return NULL;
	/* As text it is longer than the buffer, and the oldest lines are the ones left out. */
	log = xcalloc(2 * (size_t)size + 1, 1);
	if (klogctl(SYSLOG_READ_ALL, log, 2 * size) >= 0)
		return log;
	free(log);
	return NULL;
}

json_t *describe_target(const struct plan *plan)
{
	AUTO_FREE char *kernel_log = read_kernel_log();
	AUTO_FREE char *perf = plan->perf ? perf_version(plan->perf) : NULL;
	struct utsname names = { 0 };
	json_t *target;

	uname(&names);
	target = json_pack("{so so so so so sI}", "arch", json_text(names.machine), "kernel",
			   json_text(names.release), "perf", perf ? json_text(perf) : json_null(),
			   "kernel_build", json_text(names.version), "hostname",
			   json_text(names.nodename), "counter_hz", (json_int_t)counter_hz());
	if (perf && !strcmp(plan->perf, getenv(SENT_PERF_VARIABLE) ?: ""))
		json_object_set_new(target, "perf_sent", json_true());
	json_object_update_new(target, describe_tree("", kernel_log));
	return target;
}
