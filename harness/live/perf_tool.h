/* SPDX-License-Identifier: GPL-2.0 */
/* Running the perf under test. */
#pragma once

#include "api/evidence.h"
#include "api/plan.h"
#include "base/strlist.h"

/*
 * `perf record OPTIONS -o FILE -- perfproof workload WORKLOAD...`, with FILE in the evidence. The
 * command and what it printed are added to perf.log there; a failure quotes them.
 */
int perf_record(struct evidence *out, const struct plan *plan, const char *file,
		const struct strlist *options, const struct strlist *workload, struct error *error);
/* The same for `perf stat`, with its counts in FILE. */
int perf_stat(struct evidence *out, const struct plan *plan, const char *file,
	      const struct strlist *options, const struct strlist *workload, struct error *error);
/* `perf WORDS -i FILE`, such as script or report, with its output saved in the evidence. */
int perf_print(struct evidence *out, const struct plan *plan, const char *file,
	       const struct strlist *words, const char *output, struct error *error);
/* "6.1.176", or NULL if it does not run. The caller frees it. */
char *perf_version(const char *perf);
/* Whether it is that version or a later one. */
bool perf_since(const char *perf, const char *version);
