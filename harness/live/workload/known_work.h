/* SPDX-License-Identifier: GPL-2.0 */
/* A workload whose least counts are known. A process and its child do half of it each. */
#pragma once

#include "base/strlist.h"

struct known_work {
	int64_t cpu;
	int64_t faults;
	int64_t loops;	 /* of at least two instructions, in user space */
	int64_t cpu_ns;	 /* it goes on until it has had so much CPU time */
	int64_t wait_ns; /* it first sleeps so long, and then until perf does */
};

/* The words for perf_record(). */
void known_work_command(const struct known_work *work, struct strlist *words);
/* Causes this many page faults. */
int fault_pages(unsigned int count, struct error *error);
