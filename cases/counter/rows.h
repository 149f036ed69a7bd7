/* SPDX-License-Identifier: GPL-2.0 */
/* The evidence of the counter cases. */
#pragma once

#include "api/case.h"

/* Four reads in a row, of which the third is lower than the second. */
struct fall_row {
	int64_t cpu;
	uint64_t first_ticks, second_ticks, third_ticks, fourth_ticks;
};

struct reads_row {
	int64_t cpu;
	uint64_t reads, falls, carries, first_ticks, last_ticks;
};

/* A CPU's read, between two of the reference CPU's. */
struct handshake_row {
	int64_t cpu;
	uint64_t after_ticks, ticks, before_ticks;
};

struct frequency_row {
	int64_t cpu;
	uint64_t cntfrq_hz;
};

/* A row of outside_table is a struct outside_reading. */
extern const struct table_type fall_table, reads_table, handshake_table, frequency_table,
	outside_table;
