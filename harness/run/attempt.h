/* SPDX-License-Identifier: GPL-2.0 */
/* One attempt at a case: recorded and judged in a child, so that a crash or hang is one error. */
#pragma once

#include "api/case.h"

struct attempt {
	const struct case_type *type;
	const struct plan *plan;
	const char *dir; /* for the evidence; it exists and is empty */
	int64_t bound_ns, timeout_ns;
	int watch_fd; /* give up when this is hung up; or -1 */
	double count_bound;
};

/* Always fills in the result. Fails only if the whole run must stop. */
int attempt_run(const struct attempt *attempt, struct result *result, struct error *error);
