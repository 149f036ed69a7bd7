// SPDX-License-Identifier: GPL-2.0
#include "explore/shrink.h"

#include <string.h>

#include "explore/valid.h"

#define SHORT_PROGRAM 8

/* What can be done to each operation. The early ones take most away. */
enum edit {
	DROP_WITH_DEPENDENTS,
	DROP,
	CALL_FROM_FIRST_TASK,
	USE_WORK,
	USE_SLEEP,
	USE_PLAIN_CALL,
	USE_USUAL_AMOUNT,
	LEAVE_GROUP,
	WATCH_OWN_TASK,
	USE_ANY_CPU,
	USE_FIRST_CPU,
	STOP_SAMPLING,
	CLEAR_FLAG,
	USE_IOCTL = CLEAR_FLAG + FLAG_COUNT,
	USE_KIND = USE_IOCTL + MAX_EVENTS,
	EDIT_COUNT = USE_KIND + KIND_COUNT
};

static void drop(struct program *program, size_t at)
{
	memmove(&program->ops[at], &program->ops[at + 1],
		(--program->count - at) * sizeof(struct op));
}

static void use_plain_call(struct op *op)
{
	if (op->type == OP_THREAD)
		op->type = OP_FORK;
	else if (op->type == OP_EXEC)
		*op = (struct op){ OP_EXIT, .target = op->target };
	else if (op->type == OP_REFRESH)
		*op = (struct op){ OP_ENABLE, .task = op->task, .event = op->event };
	else if (op->type == OP_MODIFY_ATTRIBUTES)
		*op = (struct op){ op->flags ? OP_DISABLE : OP_ENABLE, .task = op->task,
				   .event = op->event };
}

/* More work and not less, so that the error stands well clear of the limits. */
static void use_usual_amount(struct op *op)
{
	if (op->hits) {
		op->amount = USUAL_LOOPS;
		op->hits = USUAL_HITS;
	}
}

static void use_kind(struct op *op, int64_t kind)
{
	if (op->type != OP_OPEN || kind >= op->kind)
		return;
	if (op->amount && !(op->flags & FLAG_FREQ) &&
	    kind_is_exact(kind) != kind_is_exact(op->kind))
		op->amount = kind_is_exact(kind) ? 1 : SHORTEST_PERIOD;
	op->kind = kind;
}

static void clear_flag(struct op *op, int64_t flag)
{
	if (op->flags & flag & FLAG_FREQ)
		op->amount = kind_is_exact(op->kind) ? 1 : SHORTEST_PERIOD;
	op->flags &= ~flag;
}

/* A group's members must agree on these, so the edit of a leader goes to its siblings. */
static void edit_group(struct program *program, size_t at, enum edit edit)
{
	int64_t leader = program->ops[at].event;

	for (struct op *op = program->ops; op < program->ops + program->count; op++) {
		if (op->type != OP_OPEN || (op->event != leader && op->leader != leader))
			continue;
		if (edit == WATCH_OWN_TASK)
			op->scope = op->target = 0;
		else if (edit == USE_ANY_CPU)
			op->cpu = ANY_CPU;
		else
			op->flags &= ~(FLAG_INHERIT | FLAG_INHERIT_STAT | FLAG_INHERIT_THREAD);
	}
}

static void edit_program(struct program *program, size_t at, enum edit edit)
{
	struct op *op = &program->ops[at];
	bool has_dependents = op->type == OP_OPEN || op_starts_task(op);

	if (edit == (has_dependents ? DROP_WITH_DEPENDENTS : DROP))
		drop(program, at);
	else if (edit == CALL_FROM_FIRST_TASK)
		op->task = 0;
	else if (edit == USE_WORK && op->type != OP_WORK)
		*op = (struct op){ USUAL_WORK, .task = op->task };
	else if (edit == USE_SLEEP && op->type != OP_WORK)
		*op = (struct op){ USUAL_SLEEP, .task = op->task };
	else if (edit == USE_PLAIN_CALL)
		use_plain_call(op);
	else if (edit == USE_USUAL_AMOUNT)
		use_usual_amount(op);
	else if (edit == USE_FIRST_CPU && !at)
		for (size_t i = 0; i < program->count; i++)
			program->ops[i].cpu = MIN(program->ops[i].cpu, FIRST_CPU);
	else if (edit >= USE_KIND)
		use_kind(op, edit - USE_KIND);
	else if (edit >= USE_IOCTL && (op->type == OP_PRCTL_ENABLE || op->type == OP_PRCTL_DISABLE))
		*op = (struct op){ op->type == OP_PRCTL_ENABLE ? OP_ENABLE : OP_DISABLE,
				   .task = op->task, .event = edit - USE_IOCTL + 1 };
	else if (op->type == OP_OPEN && (edit == WATCH_OWN_TASK || edit == USE_ANY_CPU ||
					 edit == CLEAR_FLAG + __builtin_ctz(FLAG_INHERIT)))
		edit_group(program, at, edit);
	else if (edit >= CLEAR_FLAG && edit < USE_IOCTL)
		clear_flag(op, 1 << (edit - CLEAR_FLAG));
	else if (op->type == OP_OPEN && edit == LEAVE_GROUP)
		op->leader = 0;
	else if (op->type == OP_OPEN && edit == STOP_SAMPLING) {
		op->amount = 0;
		op->flags &= ~(FLAG_FREQ | FLAG_STACK_USER);
	}
}

static bool has_op(const struct program *program, enum op_type type)
{
	for (size_t i = 0; i < program->count; i++)
		if (program->ops[i].type == type)
			return true;
	return false;
}

bool shrink_next(const struct program *program, size_t *index, struct program *simpler)
{
	for (; *index < (size_t)EDIT_COUNT * MAX_OPS; ++*index) {
		size_t at = *index % MAX_OPS;

		if (at >= program->count)
			continue;
		*simpler = *program;
		edit_program(simpler, at, *index / MAX_OPS);
		if (simpler->count == program->count &&
		    !memcmp(simpler->ops, program->ops, program->count * sizeof(struct op)))
			continue;
		program_make_valid(simpler);
		/* Without work, an error is often too small to show on another machine. */
		if (has_op(simpler, OP_READ) &&
		    has_op(simpler, OP_WORK) >= has_op(program, OP_WORK))
			return true;
	}
	return false;
}

bool lengthen_next(const struct program *program, size_t *index, struct program *longer)
{
	for (; program->count < SHORT_PROGRAM && *index < program->count * MAX_TASKS; ++*index) {
		size_t at = *index / MAX_TASKS;

		*longer = *program;
		memmove(&longer->ops[at + 1], &longer->ops[at],
			(longer->count++ - at) * sizeof(struct op));
		longer->ops[at] = (struct op){ USUAL_WORK, .task = (int64_t)(*index % MAX_TASKS) };
		program_make_valid(longer);
		if (longer->count > program->count)
			return true;
	}
	return false;
}

void program_renumber(struct program *program)
{
	int64_t events[MAX_EVENTS + 1] = { 0 }, tasks[MAX_TASKS] = { 0 };
	int64_t event_count = 0, task_count = 0;

	for (struct op *op = program->ops; op < program->ops + program->count; op++) {
		if (op->type == OP_OPEN)
			events[op->event] = ++event_count;
		if (op_starts_task(op))
			tasks[op->target] = ++task_count;
		op->event = events[op->event];
		op->leader = events[op->leader];
		op->task = tasks[op->task];
		if (op->scope != SCOPE_CGROUP && op->type != OP_ENTER_CGROUP)
			op->target = tasks[op->target];
	}
}
