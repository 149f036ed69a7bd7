/* SPDX-License-Identifier: GPL-2.0 */
/* How much of a case's evidence stays on the disk. */
#pragma once

#include "api/result.h"

/* With less than this left, a write may have been cut short. perf script would not say so. */
#define FULL_BYTES (128 << 10)

/* What an unprivileged user can still write there. */
int64_t free_bytes(const char *dir);
/* Keeps all of a failure's evidence and a little of a pass's, and saves the plots beside it. */
void settle_evidence(const char *parent, const char *dir, struct result *result);
/* The journal must not speak of evidence that a power cut could still take away. */
void sync_evidence(const char *parent, const char *name);
