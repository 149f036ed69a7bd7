// SPDX-License-Identifier: GPL-2.0
#include "check/stat/program.h"

#include <inttypes.h>

/* Far above what the generator asks for, and low enough that no sum of them overflows. */
#define MAX_AMOUNT (INT64_C(1) << 40)
#define MAX_HITS 4096

static const struct {
	const char *name;
	const char *amount; /* what its amount is called, if it has one */
} types[OP_TYPE_COUNT] = {
	[OP_OPEN] = { "open", NULL },
	[OP_CLOSE] = { "close", NULL },
	[OP_READ] = { "read", NULL },
	[OP_WORK] = { "work", "loops" },
	[OP_SLEEP] = { "sleep", "ns" },
	[OP_MIGRATE] = { "migrate", NULL },
	[OP_ENABLE] = { "enable", NULL },
	[OP_DISABLE] = { "disable", NULL },
	[OP_RESET] = { "reset", NULL },
	[OP_REFRESH] = { "refresh", "overflows" },
	[OP_PERIOD] = { "period", "value" },
	[OP_PAUSE_OUTPUT] = { "pause-output", "paused" },
	[OP_SET_OUTPUT] = { "set-output", NULL },
	[OP_SET_FILTER] = { "set-filter", "rejects" },
	[OP_SET_BPF] = { "set-bpf", NULL },
	[OP_QUERY_BPF] = { "query-bpf", NULL },
	[OP_MODIFY_ATTRIBUTES] = { "modify-attributes", "elsewhere" },
	[OP_PRCTL_ENABLE] = { "prctl-enable", NULL },
	[OP_PRCTL_DISABLE] = { "prctl-disable", NULL },
	[OP_FORK] = { "fork", NULL },
	[OP_THREAD] = { "thread", NULL },
	[OP_EXIT] = { "exit", NULL },
	[OP_EXEC] = { "exec", "loops" },
	[OP_FILL_PMU] = { "fill-pmu", NULL },
	[OP_FREE_PMU] = { "free-pmu", NULL },
	[OP_ENTER_CGROUP] = { "enter-cgroup", NULL },
	[OP_HOTPLUG] = { "hotplug", NULL },
};

static bool is_below(int64_t value, int64_t limit)
{
	return value >= 0 && value < limit;
}

bool op_is_well_formed(const struct op *op)
{
	_Static_assert(CGROUP_LEVELS == MAX_TASKS, "the target of an operation is either");

	return is_below(op->type, OP_TYPE_COUNT) && is_below(op->task, MAX_TASKS) &&
	       is_below(op->event, MAX_EVENTS + 1) && is_below(op->leader, MAX_EVENTS + 1) &&
	       is_below(op->kind, KIND_COUNT) && is_below(op->scope, SCOPE_COUNT) &&
	       is_below(op->target, MAX_TASKS) && is_below(op->cpu, BOTH_CPUS) &&
	       is_below(op->flags, 1 << FLAG_COUNT) && is_below(op->amount, MAX_AMOUNT) &&
	       is_below(op->hits, MAX_HITS);
}

const char *op_type_name(int64_t type)
{
	return types[type].name;
}

const char *kind_name(int64_t kind)
{
	static const char *const names[KIND_COUNT] = {
		"page-faults", "task-clock",   "cpu-clock",
		"cycles",      "instructions", "context-switches",
		"breakpoint",  "tracepoint",   "cnt-cycles",
		"spe",	       "etm",
	};

	return names[kind];
}

const char *scope_name(int64_t scope)
{
	static const char *const names[SCOPE_COUNT] = { "task", "cpu-wide", "cgroup" };

	return names[scope];
}

const char *flag_name(int bit)
{
	static const char *const names[FLAG_COUNT] = {
		"disabled",	  "inherit", "pinned",	     "exclusive",      "exclude-kernel",
		"exclude-host",	  "freq",    "inherit-stat", "inherit-thread", "enable-on-exec",
		"remove-on-exec", "long",    "rdpmc",	     "mmap",	       "stack-user",
		"group",	  "spin",
	};

	return names[bit];
}

void op_describe(const struct op *op, struct text *text)
{
	if (op->task)
		text_add(text, "t%" PRId64 ": ", op->task);
	text_add(text, "%s", types[op->type].name);
	if (op->event)
		text_add(text, " e%" PRId64, op->event);
	if (op->type == OP_OPEN)
		text_add(text, " %s", kind_name(op->kind));
	if (op->scope)
		text_add(text, " %s", scope_name(op->scope));
	if (op->scope == SCOPE_CGROUP || op->type == OP_ENTER_CGROUP)
		text_add(text, " level=%" PRId64, op->target);
	else if (op->target)
		text_add(text, " t%" PRId64, op->target);
	if (op->leader)
		text_add(text, " %s=e%" PRId64, op->type == OP_OPEN ? "leader" : "to", op->leader);
	if (op->cpu)
		text_add(text, " cpu=%d", op->cpu == SECOND_CPU);
	if (types[op->type].amount || op->amount)
		text_add(text, " %s=%" PRId64,
			 types[op->type].amount
				 ?: op->flags & FLAG_FREQ ? "hz"
							  : "period",
			 op->amount);
	if (op->hits)
		text_add(text, " hits=%" PRId64, op->hits);
	for (int bit = 0; bit < FLAG_COUNT; bit++)
		if (op->flags >> bit & 1)
			text_add(text, " %s", flag_name(bit));
}

char *program_describe(const struct program *program)
{
	struct text text = { 0 };

	for (size_t i = 0; i < program->count; i++) {
		text_add(&text, "%s", i ? "; " : "");
		op_describe(&program->ops[i], &text);
	}
	return text_take(&text);
}
