/* SPDX-License-Identifier: GPL-2.0 */
/* What `perfproof run` was asked to do. Strings are as typed, and NULL when not given. */
#pragma once

#include "base/json.h"

struct options {
	struct strlist globs;
	const char *target; /* "local", "qemu" or "ssh:HOST" */

	/* For the QEMU runner. A number that was not given is 0, and is then the machine's own. */
	const char *machine, *kernel, *cpu_model, *append;
	struct strlist configs; /* fragments for a tree */
	struct strlist faults;	/* NAME[=VALUE] */
	struct strlist quirks;	/* NAME[=VALUE] */
	bool free_timing, kvm;
	int64_t counter_hz, cpu_count, memory_mib;
	int64_t jobs; /* guests at once */

	const char *perf; /* a version or "tree" for QEMU; or a path, on the target if not QEMU */
	const char *send_perf; /* a version or a path, for a board that has no perf */
	const char *cpus;
	const char *spe_terms;
	int64_t bound_ns, duration_ns;
	double count_bound; /* a share */
	bool explores;	    /* the target runs a search's programs, and no cases */
	int64_t programs;   /* how many; or 0 */
	int64_t repeat;
	int64_t seed;
	bool intrusive;
	bool trace_named; /* the user asked for CoreSight cases by name */
	int64_t slowdown; /* the target's kernel is slower than usual by this factor, or 0 */

	struct strlist expect; /* files; with none, the built-in set applies */
	struct strlist require;
	const char *label; /* the board's name in reports */
	const char *dir;
	bool force, resume, bisect;
};

void options_free(struct options *options);
/* What must not differ between a run and its resumption, for the run to store. */
json_t *settings_of(const struct options *options);
int check_same_settings(json_t *run, json_t *settings, struct error *error);
/* Adds the flags that say how cases are recorded and judged on a target. */
void options_to_arguments(const struct options *options, struct strlist *argv);
