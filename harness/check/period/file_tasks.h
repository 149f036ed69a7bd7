/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What a recording says of the lives of its tasks. An inherited event is known only by its task's
 * tid, and a tid can pass from one task to another.
 */
#pragma once

#include "perfdata/recording.h"

/* Zeroed is empty. It follows no more than PERIOD_INSTANCES tids. */
struct task_lives {
	void *tree;
	size_t count;
};

void task_lives_add(struct task_lives *lives, const struct record *record);
void task_lives_free(struct task_lives *lives);
/* How many tasks with this tid began within the recording. */
uint64_t task_births(const struct task_lives *lives, int32_t tid);
/* Whether the process called exec after it had a second thread, which may have taken its tid. */
bool task_may_have_changed(const struct task_lives *lives, int32_t pid);
