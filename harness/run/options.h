/* What `perfproof run` was asked to do. Strings are as typed, and NULL when not given. */
#pragma once

#include "base/text.h"

struct options {
	struct strlist globs;
	const char *target; /* "local", "qemu" or "ssh:HOST" */

	/* For the QEMU runner. */
	const char *kernel;
	struct strlist faults; /* NAME[=VALUE] */
	struct strlist quirks; /* NAME[=VALUE] */
	bool free_timing;
	int64_t counter_hz; /* 0: QEMU's own */

	const char *perf; /* a version or "tree" for QEMU; or a path, on the target if not QEMU */
	const char *cpus;
	const char *spe_terms;
	int64_t bound_ns, duration_ns;
	double count_bound; /* a share */
	int64_t repeat;
	int64_t seed;
	bool intrusive;

	struct strlist expect; /* files; with none, the built-in set applies */
	struct strlist require;
	const char *label; /* the board's name in reports */
	const char *folder;
	bool force, resume, bisect;
};
