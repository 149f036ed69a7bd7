/* SPDX-License-Identifier: GPL-2.0 */
/* An arm64 guest: its kernel, its files and its QEMU command. */
#pragma once

#include "run/options.h"
#include "runners/qemu/initramfs.h"
#include "runners/qemu/machines.h"
#include "runners/qemu/model.h"

#define AGENT_PATH "build/arm64/perfproof"

/* What `perfproof shell` may vary besides. Zeroed is the guest of `perfproof run`. */
struct guest_extras {
	const char *machine_options;
	struct strlist qemu_arguments;
	struct strlist packages, overlays, stock_modules;
	struct strlist fault_models; /* loaded though no fault names them */
	bool no_models, no_perf;
};

/* What a model is to provide. */
struct hardware {
	char *need;
	char *trouble; /* why the model could not be built, or NULL */
};

struct guest {
	const struct options *options;
	const struct guest_extras *extras;
	struct machine machine;
	struct cache cache;
	struct kernel kernel;
	struct strlist trees;	     /* directories that are laid over its root, in order */
	struct strlist host_trees;   /* the same for the host of a nested guest */
	char *perf;		     /* a perf that replaces Debian's, or NULL */
	struct strlist module_files; /* in the order of loading... */
	struct strlist module_lines; /* ...and for each, its name and parameters */
	/* The first are for QEMU's devices. Those that follow, up to here, for a KVM guest's host.
	 */
	size_t device_modules, host_modules;
	struct hardware *modelled;
	size_t modelled_count;
	bool fixed; /* once is enough */
};

/* Refuses bad options, at no cost. */
int guest_check(const struct options *options, struct error *error);
/* Fetches and builds whatever the cache lacks. Free the guest even if it fails. */
int guest_prepare(struct guest *guest, const struct options *options,
		  const struct guest_extras *extras, struct error *error);
/* Checks every cached byte of it, and says whether something was damaged and is now fixed. */
bool guest_fix(struct guest *guest, struct error *error);
void guest_free(struct guest *guest);

/* By about how much its kernel's options and its nesting slow it. Timeouts grow by as much. */
int64_t guest_slowdown(const struct guest *guest);
/* What it adds to a target's description of itself. */
json_t *guest_description(const struct guest *guest);
