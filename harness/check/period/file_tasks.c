// SPDX-License-Identifier: GPL-2.0
#include "check/period/file_tasks.h"

#include <stdlib.h>

#include "check/period/file_events.h"

/* Records of different CPUs come in no order, so this keeps times. */
struct life {
	int32_t tid;
	uint64_t births;
	bool has_thread, has_exec;
	uint64_t first_thread_ns, last_exec_ns;
};

static int compare(const void *left, const void *right)
{
	const struct life *a = left, *b = right;

	return COMPARE(a->tid, b->tid);
}

static struct life *life_of(struct task_lives *lives, int32_t tid)
{
	return period_find_or_add(&lives->tree, &lives->count, &(struct life){ .tid = tid },
				  sizeof(struct life), compare);
}

static void note_thread(struct task_lives *lives, int32_t pid, uint64_t time_ns)
{
	struct life *leader = life_of(lives, pid);

	if (leader && (!leader->has_thread || time_ns < leader->first_thread_ns)) {
		leader->has_thread = true;
		leader->first_thread_ns = time_ns;
	}
}

void task_lives_add(struct task_lives *lives, const struct record *record)
{
	const struct sample *sample = &record->sample;
	struct life *life;

	if (record->type == PERF_RECORD_SAMPLE && sample->tid != sample->pid)
		note_thread(lives, sample->pid, sample->time_ns);
	if (record->type == PERF_RECORD_FORK && record->task.tid != record->task.pid)
		note_thread(lives, record->task.pid, sample->time_ns);
	/* perf gives this flag to the FORK records that it makes up for tasks that it found. */
	if (record->type == PERF_RECORD_FORK && !(record->misc & PERF_RECORD_MISC_FORK_EXEC) &&
	    (life = life_of(lives, record->task.tid)))
		life->births++;
	if (record->type == PERF_RECORD_COMM && (record->misc & PERF_RECORD_MISC_COMM_EXEC) &&
	    (life = life_of(lives, record->task.pid))) {
		life->has_exec = true;
		life->last_exec_ns = MAX(life->last_exec_ns, sample->time_ns);
	}
}

void task_lives_free(struct task_lives *lives)
{
	tdestroy(lives->tree, free);
	*lives = (struct task_lives){ 0 };
}

static struct life known_life(const struct task_lives *lives, int32_t tid)
{
	struct life none = { .tid = tid }, **found = tfind(&none, &lives->tree, compare);

	return found ? **found : none;
}

uint64_t task_births(const struct task_lives *lives, int32_t tid)
{
	return known_life(lives, tid).births;
}

bool task_may_have_changed(const struct task_lives *lives, int32_t pid)
{
	struct life life = known_life(lives, pid);

	return life.has_thread && life.has_exec && life.first_thread_ns <= life.last_exec_ns;
}
