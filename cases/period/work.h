/* SPDX-License-Identifier: GPL-2.0 */
/* What the period cases make the machine do. */
#pragma once

#include "api/plan.h"
#include "live/cpu_loop.h"
#include "live/event.h"
#include "live/spin.h"
#include "live/workload/known_work.h"

/* Whether we may count in the kernel as well. */
bool may_count_kernel(void);

/* Whether it takes long to stop and start a counter, as where a hypervisor traps every access. */
bool pmu_is_slow(void);

/* Whether something beneath the kernel, such as a busy host, holds a running task up for long. */
bool is_often_held_up(void);
