/* SPDX-License-Identifier: GPL-2.0 */
/* Reads of the counter between two markers, each with the page's parameters of the moment. */
#pragma once

#include "api/case.h"

struct timestamp_row {
	int64_t cpu;
	uint64_t ticks, after_ns, before_ns;
	uint64_t time_zero, time_mult, time_shift, time_cycles;
};

extern const struct table_type timestamp_table;

int record_timestamps(struct evidence *out, const struct plan *plan, int rounds,
		      int64_t duration_ns, struct error *error);
/* With first_page, all are converted with the parameters from the start, as perf does. */
void judge_timestamps(struct evidence *in, const char *subject, bool first_page,
		      struct result *result);
