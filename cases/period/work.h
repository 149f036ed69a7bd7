/* SPDX-License-Identifier: GPL-2.0 */
/* What the period cases make the machine do, and where and when. */
#pragma once

#include "api/plan.h"
#include "live/event.h"
#include "live/spin.h"

/* Causes this many page faults. */
int fault_pages(unsigned int count, struct error *error);

/* Whether we may count in the kernel as well. */
bool may_count_kernel(void);

/* Whether something beneath the kernel, such as a busy host, holds a running task up for long. */
bool is_often_held_up(void);

typedef int (*per_cpu_fn)(void *context, int cpu, struct error *error);
/* Calls the function on each CPU, once or for a soak's duration, until it returns other than 0. */
int run_on_each_cpu(const struct cpus *cpus, int64_t duration_ns, per_cpu_fn run_on_cpu,
		    void *context, struct error *error);
