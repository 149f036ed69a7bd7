/* SPDX-License-Identifier: GPL-2.0 */
/* What a search or a fixed program found, and its form as evidence. */
#pragma once

#include "api/result.h"
#include "check/stat/judge.h"
#include "explore/offer.h"

/* A program is run this often to see whether it keeps breaking its limits. */
#define FINDING_RUNS 5

struct finding_logs {
	const char *name; /* of its result */
	const struct offer *offer;
	const struct trial *trials;
	size_t count;
	/* Where the kernel complained or the target was lost: in one line, and its log. Or NULL. */
	const char *complaint, *kernel_log;
	bool is_oops; /* the complaint is the kernel's own */
};

/* Adds the logs to the table, and writes a reproducer if they show a failure. */
void finding_record(const struct finding_logs *finding, struct evidence *out, struct table *table);
