/* SPDX-License-Identifier: GPL-2.0 */
#pragma once

#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

struct reading {
	long long count, enabled, running, lost;
};

static struct opened {
	int fd;
	unsigned long long id;
	struct perf_event_attr attr;
} events[7];

static int highest_fd;
static volatile long watched[512] __attribute__((aligned(4096)));

static inline long long now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC_RAW, &now);
	return now.tv_sec * 1000000000LL + now.tv_nsec;
}

static inline int migrate(int cpu)
{
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET(cpu, &set);
	return sched_setaffinity(0, sizeof(set), &set);
}

static inline int open_event(int e, struct perf_event_attr attr, int pid, int cpu, int leader,
			     unsigned long flags)
{
	int fd;

	attr.size = sizeof(attr);
	attr.read_format |=
		PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING | PERF_FORMAT_ID;
	fd = (int)syscall(SYS_perf_event_open, &attr, pid, cpu, leader ? events[leader].fd : -1,
			  flags);
	if (fd < 0)
		return -1;
	highest_fd = fd > highest_fd ? fd : highest_fd;
	events[e] = (struct opened){ .fd = fd, .attr = attr };
	return ioctl(fd, PERF_EVENT_IOC_ID, &events[e].id);
}

/* Reads an event by itself, or by a leader that has PERF_FORMAT_GROUP. */
static inline int read_event(int e, int by, struct reading *reading)
{
	int is_group = !!(events[by].attr.read_format & PERF_FORMAT_GROUP);
	int has_lost = !!(events[by].attr.read_format & 16); /* PERF_FORMAT_LOST */
	long long words[32] = { 0 };
	ssize_t size = read(events[by].fd, words, sizeof(words));

	if (!size)
		errno = ENODATA;
	if (size <= 0)
		return -1;
	*reading = (struct reading){ words[0], words[1], words[2], words[4] };
	for (int i = 3; is_group && i < size / 8; i += 2 + has_lost) {
		if ((unsigned long long)words[i + 1] == events[e].id) {
			reading->count = words[i];
			reading->lost = has_lost ? words[i + 2] : 0;
			return 0;
		}
	}
	errno = ENOENT;
	return -is_group;
}

/*
 * Makes so many page faults, getppid() calls and watched stores, and spins. Gives the time that it
 * took if the task was on its CPU throughout, and else 0.
 */
static inline long long work(long loops, long hits)
{
	long size = hits * getpagesize();
	volatile char *pages = mmap(NULL, size, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	struct rusage before, after;
	long long ns;

	getrusage(RUSAGE_THREAD, &before);
	ns = now_ns();
	for (long i = 0; i < hits; i++)
		watched[0] = pages[i * getpagesize()] + syscall(SYS_getppid);
#ifdef __aarch64__
	__asm__ volatile("1: subs %0, %0, #1; b.ne 1b" : "+r"(loops) : : "cc");
#else
	__asm__ volatile("1: subq $1, %0; jne 1b" : "+r"(loops) : : "cc");
#endif
	ns = now_ns() - ns;
	getrusage(RUSAGE_THREAD, &after);
	munmap((void *)pages, size);
	return before.ru_nvcsw + before.ru_nivcsw == after.ru_nvcsw + after.ru_nivcsw ? ns : 0;
}
