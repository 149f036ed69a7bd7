/* SPDX-License-Identifier: GPL-2.0 */
/* Sysctls that a case changes, put back by a process that outlives even kill -9 of the run. */
#pragma once

#include <sys/types.h>

#include "api/case.h"

#define SYSCTL_ROOT "/proc/sys"

struct sysctl_guard {
	pid_t pid; /* 0 when nothing was changed */
	int release_fd;
};

/* The first that this kernel lacks, and the first that does not have its value yet; or NULL. */
const struct sysctl *sysctl_absent(const char *root, const struct sysctl wanted[CASE_SYSCTLS]);
const struct sysctl *sysctl_differing(const char *root, const struct sysctl wanted[CASE_SYSCTLS]);
/* Call sysctls_restore() after it, even if it fails. */
int sysctls_apply(const char *root, const struct sysctl wanted[CASE_SYSCTLS],
		  struct sysctl_guard *guard, struct error *error);
int sysctls_restore(struct sysctl_guard *guard, struct error *error);
