/* SPDX-License-Identifier: GPL-2.0 */
/* The description of a target that goes into every result directory. */
#pragma once

#include "api/plan.h"
#include "base/json.h"

/* This machine. reports/README.md lists the members; one that cannot be learned is left out. */
json_t *describe_target(const struct plan *plan);
/* The part that comes from /proc and /sys under a root, and from the kernel's log (or NULL). */
json_t *describe_tree(const char *root, const char *kernel_log);
