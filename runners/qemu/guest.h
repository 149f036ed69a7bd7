/* SPDX-License-Identifier: GPL-2.0 */
/* An emulated arm64 machine: its kernel, its files and its QEMU command. */
#pragma once

#include <sys/types.h>

#include "run/options.h"
#include "runners/qemu/initramfs.h"
#include "runners/qemu/model.h"

#define DEFAULT_COUNTER_HZ 62500000

/* What the tests vary to make a guest resemble a board. Zeroed is the guest of `perfproof run`. */
struct guest_extras {
	int64_t cpu_count, memory_mib;
	const char *cpu_model, *machine_options, *kernel_arguments;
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
	struct cache cache;
	struct kernel kernel;
	struct strlist trees;	     /* directories that are laid over its root, in order */
	char *perf;		     /* a perf that replaces Debian's, or NULL */
	struct strlist module_files; /* in the order of loading... */
	struct strlist module_lines; /* ...and for each, its name and parameters */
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

/* Its initramfs, as a descriptor. init.sh ends by running the job, a piece of shell. */
int guest_pack(const struct guest *guest, const char *job, struct error *error);
/* Adds QEMU and the flags that make the machine, without its kernel, initramfs or devices. */
void guest_machine(const struct guest *guest, struct strlist *argv);
/* The caller frees it. */
char *guest_kernel_arguments(const struct guest *guest);

struct boot {
	pid_t qemu, watchdog;
	int port; /* a socket: the other end of what init.sh's open_port opens */
	const char *console_path;
	off_t console_start;
};

/* Starts QEMU. The console and QEMU's own messages are appended to the file. */
int guest_boot(const struct guest *guest, const char *job, const char *console_path,
	       struct boot *boot, struct error *error);
/* Ends QEMU, and gives this boot's crash or else its console's tail, for the caller to free. */
char *guest_halt(struct boot *boot);
/* Where an oops or a BUG begins in text from the console, or NULL. */
const char *console_oops(const char *console);
