/* SPDX-License-Identifier: GPL-2.0 */
/* The times for which a workload of ours saw that it was held up. */
#pragma once

#include "api/evidence.h"

struct count_sample;

/* It ran at both moments, by the recording's clock, and made no progress between them. */
struct stall {
	int64_t from_ns, to_ns;
};

/* In order. They last as long as their evidence. */
struct stalls {
	const struct stall *items;
	size_t count;
};

extern const struct table_type stall_table;

/* The items are NULL if the evidence has no such table. */
struct stalls stalls_load(struct evidence *in);
/*
 * For how long the workload had been held up when this sample came. If the event was stopped since
 * the last, for how long it was held up while the event ran.
 */
int64_t stall_before(const struct stalls *stalls, const struct count_sample *last,
		     const struct count_sample *sample);
