/* SPDX-License-Identifier: GPL-2.0 */
/* For a workload that must know what its parent, perf record, is doing. */
#pragma once

#include "base/base.h"

/* Until perf is in that state of proc(5). With a nap of 0 the caller never leaves its CPU. */
int await_perf(char wanted, int64_t nap_ns, struct error *error);
