// SPDX-License-Identifier: GPL-2.0
/* Gathering a guest's parts. */
#include "runners/qemu/guest.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/files.h"
#include "base/places.h"
#include "runners/qemu/modules.h"
#include "runners/qemu/static_perf.h"
#include "runners/qemu/tree.h"

#define DEBUG_SLOWDOWN 10
#define NESTED_SLOWDOWN 3

static int check_perf(const struct options *options, struct error *error)
{
	const char *perf = options->perf;

	if (!perf || series_find(perf))
		return 0;
	if (!strcmp(perf, "tree"))
		return options->kernel && !series_find(options->kernel)
			       ? 0
			       : fail(error, "--perf tree needs --kernel DIR");
	if (arm64_program_check(perf, &(bool){ false }, error))
		return fail(error, "--perf %s is not 5.10, 6.1, 6.12, latest or tree, and %s", perf,
			    error->text);
	return 0;
}

int guest_check(const struct options *options, struct error *error)
{
	if (machine_check(options, error) || kernel_check(options->kernel, error) ||
	    tree_check_configs(options->kernel, &options->configs, error) ||
	    check_perf(options, error))
		return -1;
	return modules_check(options, error);
}

/* With a program, only that file and its libraries are taken from the packages. */
static int add_packages(struct guest *guest, struct strlist *trees, const char *suite,
			const char *packages, const char *program, const char *name,
			struct error *error)
{
	AUTO_STRLIST struct strlist inputs = { 0 };
	AUTO_FREE char *action = xasprintf("fetching %s for arm64 from Debian %s", packages, suite);
	struct recipe recipe = { .name = name, .action = action, .script = "userland.sh" };
	AUTO_FREE char *dir = NULL;

	strlist_add_all(&recipe.arguments, suite, packages, program, name, NULL);
	strlist_extend(&inputs, &recipe.arguments, 0);
	recipe.inputs = &inputs;
	if (suite_add_version(suite, &guest->cache, &inputs, error))
		strlist_free(&recipe.arguments);
	else
		dir = cache_get(&guest->cache, &recipe, error);
	if (!dir)
		return -1;
	strlist_addf(trees, "%s/root", dir);
	return 0;
}

/* A perf given by its path may need libraries, so it replaces Debian's and keeps those. */
static int add_perf(struct guest *guest, const struct series *series, struct error *error)
{
	const char *wanted = guest->options->perf;

	if (wanted && !strcmp(wanted, "tree")) {
		guest->perf = tree_build_perf(&guest->kernel, &guest->cache, error);
		return guest->perf ? 0 : -1;
	}
	if (wanted && !series_find(wanted))
		guest->perf = xstrdup(wanted);
	return add_packages(guest, &guest->trees, series->perf_suite, series->perf_package,
			    series->perf_program, "perf", error);
}

static int add_userland(struct guest *guest, struct error *error)
{
	const struct guest_extras *extras = guest->extras;
	const struct series *series =
		guest->options->perf ? series_find(guest->options->perf) : NULL;
	AUTO_FREE char *packages = strlist_join(&extras->packages, ",");
	int status;

	if (!series)
		series = series_find(DEFAULT_SERIES);
	status = add_packages(guest, &guest->trees, "bookworm", "busybox-static", "bin/busybox",
			      "busybox", error);
	strlist_extend(&guest->host_trees, &guest->trees, 0);
	if (!status && guest->machine.is_nested)
		status = add_packages(guest, &guest->host_trees, "bookworm", "qemu-system-arm",
				      "usr/bin/qemu-system-aarch64", "qemu-system-aarch64", error);
	if (!status && !extras->no_perf)
		status = add_perf(guest, series, error);
	/* From perf's suite, since they share one C library. */
	if (!status && *packages)
		status = add_packages(guest, &guest->trees, series->perf_suite, packages, NULL,
				      "packages", error);
	strlist_extend(&guest->trees, &extras->overlays, 0);
	return status;
}

static int gather(struct guest *guest, struct error *error)
{
	AUTO_STRLIST struct strlist configs = { 0 };

	guest->machine = machine_of(guest->options);
	strlist_extend(&configs, &guest->machine.configs, 0);
	strlist_extend(&configs, &guest->options->configs, 0);
	guest->cache.dir = place_cache(error);
	if (!guest->cache.dir ||
	    kernel_prepare(&guest->kernel, &guest->cache, guest->options->kernel, &configs, error))
		return -1;
	if (guest->machine.is_nested && !kernel_has(&guest->kernel, "KVM"))
		return fail(error, "the machine %s needs a kernel with CONFIG_KVM=y",
			    guest->machine.name);
	if (add_userland(guest, error))
		return -1;
	return modules_prepare(guest, error);
}

static int gather_again(struct guest *guest, struct error *error)
{
	struct guest fresh = { guest->options, guest->extras, .fixed = true };

	guest_free(guest);
	*guest = fresh;
	return gather(guest, error);
}

int guest_prepare(struct guest *guest, const struct options *options,
		  const struct guest_extras *extras, struct error *error)
{
	AUTO_FREE char *agent = place_data(AGENT_PATH);
	int status = 0;
	bool whole;

	*guest = (struct guest){ .options = options, .extras = extras };
	if (!file_exists(agent))
		status = fail(error, "%s is missing; `make arm64` builds it", agent);
	if (status || guest_check(options, error))
		return -1;
	status = gather(guest, error);
	whole = !status;
	for (size_t i = 0; i < guest->modelled_count; i++)
		whole &= !guest->modelled[i].trouble;
	return !whole && cache_find_damage(&guest->cache) ? gather_again(guest, error) : status;
}

bool guest_fix(struct guest *guest, struct error *error)
{
	return !guest->fixed && cache_find_damage(&guest->cache) && !gather_again(guest, error);
}

void guest_free(struct guest *guest)
{
	cache_close(&guest->cache);
	kernel_free(&guest->kernel);
	strlist_free(&guest->trees);
	strlist_free(&guest->host_trees);
	strlist_free(&guest->module_files);
	strlist_free(&guest->module_lines);
	free(guest->perf);
	for (size_t i = 0; i < guest->modelled_count; i++) {
		free(guest->modelled[i].need);
		free(guest->modelled[i].trouble);
	}
	free(guest->modelled);
	*guest = (struct guest){ 0 };
}

/* Rounded up from what each costs the suite. */
int64_t guest_slowdown(const struct guest *guest)
{
	return (kernel_is_debug(&guest->kernel) ? DEBUG_SLOWDOWN : 1) *
	       (guest->machine.is_nested ? NESTED_SLOWDOWN : 1);
}

json_t *guest_description(const struct guest *guest)
{
	const struct options *options = guest->options;
	const struct machine *machine = &guest->machine;
	json_t *about = json_pack("{sb}", "emulated", !options->kvm);

	if (!options->kvm)
		json_object_update_new(about,
				       json_pack("{ss sI}", "timing",
						 options->free_timing ? "free" : "exact",
						 "counter_hz", (json_int_t)machine->counter_hz));
	if (options->kvm || machine->is_nested)
		json_object_set_new(about, "virtualisation", json_string("kvm"));
	if (strcmp(machine->name, DEFAULT_MACHINE))
		json_object_update_new(about, json_pack("{ss ss*}", "machine", machine->name,
							"machine_lacks", machine->lacks));
	if (options->faults.count)
		json_object_set_new(about, "faults", strlist_to_json(&options->faults));
	if (options->quirks.count)
		json_object_set_new(about, "quirks", strlist_to_json(&options->quirks));
	return about;
}
