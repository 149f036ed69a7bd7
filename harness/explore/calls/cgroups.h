/* SPDX-License-Identifier: GPL-2.0 */
#pragma once

#include "explore/calls/events.h"

#include <sys/stat.h>

static const char *const cgroups[3] = { "/sys/fs/cgroup", "/sys/fs/cgroup/perfproof",
					"/sys/fs/cgroup/perfproof/inner" };

static inline void remove_cgroups(void)
{
	rmdir(cgroups[2]);
	rmdir(cgroups[1]);
}

/* New ones, as the kernel keeps a clock for each that outlasts its events. */
static inline int make_cgroups(void)
{
	remove_cgroups();
	return access("/sys/fs/cgroup/cgroup.procs", W_OK) ?: mkdir(cgroups[1], 0755) ?: mkdir(cgroups[2], 0755);
}

/* For perf_event_open(), in place of a pid. */
static inline int cgroup_fd(int level)
{
	return open(cgroups[level], O_RDONLY);
}

static inline int enter_cgroup(int level)
{
	int dir = cgroup_fd(level), fd = openat(dir, "cgroup.procs", O_WRONLY);
	int status = write(fd, "0", 1) == 1 ? 0 : -1;

	close(fd);
	close(dir);
	return status;
}
