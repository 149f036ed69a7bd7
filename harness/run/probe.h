/* SPDX-License-Identifier: GPL-2.0 */
/* What this machine can run, and on which CPUs. */
#pragma once

#include "api/case.h"
#include "run/options.h"

int plan_from_options(struct plan *plan, const struct options *options, struct error *error);
/* If this machine lacks something that the case needs, makes the result a skip that says what. */
bool case_cannot_run(const struct case_type *type, const struct plan *plan, struct result *result);
