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
/* `perf script -i FILE OPTIONS`, with its output saved in the evidence. */
int perf_script(struct evidence *out, const struct plan *plan, const char *file,
		const struct strlist *options, const char *output, struct error *error);
/* "6.1.176", or NULL if it does not run. The caller frees it. */
char *perf_version(const char *perf);
/* Whether it is that version or a later one. */
bool perf_since(const char *perf, const char *version);
