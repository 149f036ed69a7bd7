/* SPDX-License-Identifier: GPL-2.0 */
/* Why a machine has no SPE or no ETM, worked out as far as user space can see. */
#pragma once

#include "api/plan.h"
#include "live/needs.h"

struct finding finding_met(const char *why);
struct finding finding_unmet(const char *why, const char *fix);

struct finding probe_spe(const struct plan *plan);
struct finding probe_etm(const struct plan *plan);
