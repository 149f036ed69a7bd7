/* SPDX-License-Identifier: GPL-2.0 */
/* A perf event of our own: opening it, its mmap page and its ring of records. */
#pragma once

#include <linux/perf_event.h>

#include "perfdata/timeconv.h"

/* PMUv3 has at most 31, and its cycle counter. */
#define MOST_COUNTERS 32

struct event {
	int fd;
	struct perf_event_mmap_page *page; /* NULL until mapped */
	size_t ring_size;
	void *record; /* holds a record that wraps around the ring's end */
	void *aux;    /* NULL until mapped */
};

/* A zeroed attr of this kind that counts user space only, which needs no privilege. */
struct perf_event_attr event_attr(uint32_t type, uint64_t config);
/* On the calling thread, on whichever CPU; the leader may be NULL. Leaves errno set. */
int event_open(struct event *event, const struct perf_event_attr *attr, const struct event *leader,
	       struct error *error);
/* As perf_event_open(2). */
int event_open_on(struct event *event, const struct perf_event_attr *attr, int pid, int cpu,
		  const struct event *leader, struct error *error);
/* For the tasks of the cgroup whose directory that descriptor is. */
int event_open_in_cgroup(struct event *event, const struct perf_event_attr *attr, int cgroup,
			 int cpu, struct error *error);
/* Maps the page and a ring of at least this many bytes, which may be 0. */
int event_map(struct event *event, size_t ring_bytes, struct error *error);
/* After event_map(): maps an AUX area of so many pages, a power of two. Leaves errno set. */
int event_map_aux(struct event *event, size_t pages, struct error *error);
void event_close(struct event *event);
int event_ioctl(const struct event *event, unsigned long request, unsigned long argument,
		struct error *error);
/* read(), which must give exactly this many bytes. errno is ENODATA if it lost its counter. */
int event_read(const struct event *event, void *values, size_t size, struct error *error);
/* The next record, valid until the next call; or NULL. */
const struct perf_event_header *event_next(struct event *event);

/* What read() gives with READ_WITH_TIMES. */
#define READ_WITH_TIMES (PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING)
struct timed_count {
	int64_t count, enabled_ns, running_ns;
};

/* How many pinned cycles events of the caller get a counter. The CPU is its own, or -1. */
int free_counters(int cpu);

/* One consistent copy of the page's time fields, with the counter read inside it. */
struct page_time {
	struct time_conv conv;
	uint64_t offset, enabled_ns, running_ns;
	uint64_t ticks;
	uint32_t index;
	bool has_time; /* cap_user_time */
};

void event_page_time(const struct event *event, struct page_time *time);
/* The same from an event opened for the purpose. */
int fresh_page_time(struct page_time *time, struct error *error);
