/* SPDX-License-Identifier: GPL-2.0 */
#pragma once

#include "explore/calls/events.h"

#include <pthread.h>
#include <semaphore.h>
#include <signal.h>

/* The tasks take turns, so that only one makes a call at a time. */
static struct tasks {
	sem_t turn[3];
	pid_t tid[3];
	pthread_t thread[3];
	int (*body[3])(int task);
	int spins;
} * tasks;

static inline void await_turn(int task)
{
	for (int i = 0; tasks->spins && i < 1000; i++) {
		if (!sem_trywait(&tasks->turn[task]))
			return;
		sched_yield();
#ifdef __aarch64__
		__asm__ volatile("yield");
#endif
	}
	while (sem_wait(&tasks->turn[task]))
		;
}

static inline void pass_turn(int task)
{
	sem_post(&tasks->turn[task]);
}

static inline void *be_task(void *tid)
{
	int task = (int)((pid_t *)tid - tasks->tid);

	tasks->tid[task] = (pid_t)syscall(SYS_gettid);
	pass_turn(0);
	syscall(SYS_exit, tasks->body[task](task));
	return NULL;
}

static inline int start_task(int task, int (*body)(int task), int forks, int spins)
{
	pid_t pid = 1;

	if (!tasks) {
		tasks = mmap(NULL, sizeof(*tasks), PROT_READ | PROT_WRITE,
			     MAP_SHARED | MAP_ANONYMOUS, -1, 0);
		for (int i = 0; i < 3; i++)
			sem_init(&tasks->turn[i], 1, 0);
	}
	tasks->body[task] = body;
	tasks->spins |= spins;
	if (forks ? (pid = fork()) < 0
		  : (errno = pthread_create(&tasks->thread[task], NULL, be_task,
					    &tasks->tid[task])))
		return -1;
	if (!pid) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		/* Or an event would outlive its parent's close(). */
		for (int fd = 3; fd <= highest_fd; fd++)
			close(fd);
		be_task(&tasks->tid[task]);
	}
	await_turn(0);
	return 0;
}

/* Gives the task its last turn, and waits until it is gone. A process leaves its usage. */
static inline int end_task(int task, int was_forked, struct rusage *usage)
{
	int status = 0;

	pass_turn(task);
	if (was_forked && wait4(tasks->tid[task], &status, 0, usage) < 0)
		return -1;
	if (!was_forked)
		pthread_join(tasks->thread[task], NULL);
	/* That can return before the thread has left its events and its cgroup. */
	while (!was_forked && !syscall(SYS_tgkill, getpid(), tasks->tid[task], 0))
		usleep(20);
	errno = ECHILD;
	return status ? -1 : 0;
}
