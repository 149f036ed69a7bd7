/* SPDX-License-Identifier: GPL-2.0 */
#pragma once

#include "explore/calls/files.h"

static int fillers[64], filler_count;

/* Opens so many more cycles events. */
static inline int fill_pmu(int count, int pid, int cpu, int is_pinned)
{
	struct perf_event_attr attr = { .size = sizeof(attr),
					.pinned = !!is_pinned,
					.exclude_guest = 1 };

	while (filler_count < count) {
		int fd = (int)syscall(SYS_perf_event_open, &attr, pid, cpu, -1, 0);

		if (fd < 0)
			return -1;
		highest_fd = fd > highest_fd ? fd : highest_fd;
		fillers[filler_count++] = fd;
	}
	return 0;
}

static inline int free_pmu(void)
{
	while (filler_count)
		close(fillers[--filler_count]);
	return 0;
}

/*
 * Twice the fastest that this CPU was seen or is said to run, which leaves room for a boost. A
 * counting and a sampling event each measure it, so that one wrong count cannot raise it. If one
 * counts nothing, the limit is a rate that no core reaches. Returns 0 if either does not open.
 */
static inline double most_cycles_per_ns(void)
{
	double rates[2] = { 0 }, fastest;
	char path[80];

	for (int i = 0; i < 8; i++) {
		struct perf_event_attr attr = { .sample_period = i % 2 ? 1 << 30 : 0,
						.exclude_guest = 1 };
		struct reading seen = { 0 };

		if (open_event(0, attr, 0, -1, 0, 0))
			return 0;
		work(200000, 1);
		if (!read_event(0, 0, &seen) && seen.running &&
		    (double)seen.count / (double)seen.running > rates[i % 2])
			rates[i % 2] = (double)seen.count / (double)seen.running;
		close(events[0].fd);
	}
	snprintf(path, sizeof(path), "/sys/devices/system/cpu/cpu%d/cpufreq/cpuinfo_max_freq",
		 sched_getcpu());
	fastest = rates[0] < rates[1] ? rates[0] : rates[1];
	if (number_in(path) / 1e6 > fastest)
		fastest = number_in(path) / 1e6;
	return fastest > 0 ? 2 * fastest : 8;
}
