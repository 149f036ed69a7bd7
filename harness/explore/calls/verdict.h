/* SPDX-License-Identifier: GPL-2.0 */
#pragma once

#include "explore/calls/events.h"

#define must(call) ((call) < 0 ? err(99, "%s", #call) : (void)0)

/* All tasks share it. */
static struct {
	long long ns, last_ns, weight;
	struct reading before;
	long long samples_before, aux_bytes_before;
	int is_wrong;
} * shared;

/* From here on, each nanosecond that passes adds this much to shared->ns. */
static inline void weigh_time(int weight)
{
	long long now = now_ns();

	shared->ns += shared->weight * (now - shared->last_ns);
	shared->last_ns = now;
	shared->weight = weight;
}

static inline void expect(const char *what, double seen, int is_most, double limit)
{
	shared->is_wrong = is_most ? seen > limit : seen < limit;
	printf("%s is %.0f, expected at %s %.0f\n", what, seen, is_most ? "most" : "least", limit);
	fflush(stdout);
}

/* Preemption can hide the defect, so there are several tries, each in a process of its own. */
static inline int try_out(int (*program)(int task), int tries)
{
	int wrong = 0, status = 0;

	for (int i = 0; i < tries; i++) {
		shared = mmap(NULL, sizeof(*shared), PROT_READ | PROT_WRITE,
			      MAP_SHARED | MAP_ANONYMOUS, -1, 0);
		if (!fork()) {
			alarm(60);
			exit(program(0));
		}
		must(wait(&status));
		if (WIFSIGNALED(status))
			printf("died of signal %d, expected to exit\n", WTERMSIG(status));
		else if (status)
			return 99;
		fflush(stdout);
		wrong += shared->is_wrong || status;
	}
	printf("wrong in %d of %d tries\n", wrong, tries);
	return wrong >= 2;
}
