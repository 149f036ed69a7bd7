/* SPDX-License-Identifier: GPL-2.0 */
/* The totals that perf report prints for each event and task. */
#pragma once

#include "api/case.h"

#define REPORT_FILE "report.txt"

struct report_totals {
	double samples, periods;
	double event_count; /* of the heading */
};

/* Has perf report on a recording in the evidence, into the output file. */
int report_print(struct evidence *out, const struct plan *plan, const char *recording,
		 const char *output, struct error *error);
/* Of the event whose name begins so, for one task or with -1 for all. */
struct report_totals report_read(FILE *report, const char *event, int32_t tid);
