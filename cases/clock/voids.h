/*
 * Counts the brackets that cannot be used. Chance voids one now and then. Many on one CPU are no
 * shortage of samples, which another recording could make up for, but an anomaly.
 */
#pragma once

#include "api/result.h"

struct voids {
	uint32_t brackets[MAX_CPUS], voided[MAX_CPUS];
};

void voids_count(struct voids *voids, int64_t cpu, bool is_void);
/* If they are many, replaces any verdict but a failure. The cause says what voided a bracket. */
void voids_judge(const struct voids *voids, const char *cause, struct result *result);
