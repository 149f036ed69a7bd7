/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Counts the brackets that cannot be used. Chance spoils one now and then. Many on one CPU are no
 * shortage of samples, which another recording could make up for, but an anomaly.
 */
#pragma once

#include "api/result.h"

struct unusable_readings {
	uint32_t brackets[MAX_CPUS], voided[MAX_CPUS];
};

void unusable_count(struct unusable_readings *unusable, int64_t cpu, bool is_void);
/* If they are many, replaces any verdict but a failure. The cause says what voided a bracket. */
void unusable_judge(const struct unusable_readings *unusable, const char *cause,
		    struct result *result);
