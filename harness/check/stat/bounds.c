// SPDX-License-Identifier: GPL-2.0
#include "check/stat/bounds.h"

#include <math.h>

/*
 * sched_clock() and CLOCK_MONOTONIC_RAW scale one counter, each with its own rounding: a few parts
 * in a million, and a nanosecond for each reading.
 */
#define RATE_ERROR 1e-3
#define ROUNDING_NS 2
/* A clock event's timer follows CLOCK_MONOTONIC, which adjtimex(2) can speed up by 10%. */
#define TIMER_RATE_LIMIT 1.125
/* The loop of known work is a subtraction and a branch. No core does four of them in a cycle. */
#define INSTRUCTIONS_PER_LOOP 2
#define LEAST_CYCLES_PER_LOOP 0.25
/* The widest cores retire ten. */
#define MOST_INSTRUCTIONS_PER_CYCLE 10
/* After its last getrusage() a thread touches its code, its stack, its robust list and its tid. */
#define EXIT_FAULTS 4
/* Work of this length spans dozens of SPE's intervals. */
#define TRACED_LOOPS 100000

/* Whether a rule is about time_enabled, or about what needs the event to be on its CPU. */
enum aspect {
	WHILE_ENABLED,
	WHILE_RUNNING
};

void history_build(struct history *history, const struct trial *trial)
{
	history->trial = trial;
	state_init(&history->states[0], trial->limits.counters);
	for (size_t i = 0; i < trial->count; i++) {
		history->states[i + 1] = history->states[i];
		if (!trial->steps[i].error)
			state_apply(&history->states[i + 1], &trial->steps[i].op);
	}
}

double limit_value(const struct limit *limit, const struct trial *trial, double idle_ns)
{
	double ns = 0, last_ns = 0;

	for (size_t i = 0; i < trial->count; i++) {
		const struct step *step = &trial->steps[i];

		ns += limit->elapsed[i] * ((double)step->end_ns - last_ns) +
		      limit->unbroken[i] * (double)step->unbroken_ns;
		last_ns = (double)step->end_ns;
	}
	return limit->constant +
	       (limit->per_ns * ns + limit->per_idle_ns * idle_ns) *
		       (limit->is_in_cycles ? (double)trial->limits.most_cycles_per_us / 1e3 : 1);
}

static const struct event_state *event_at_end(const struct step_range *range)
{
	return &range->history->states[range->to].events[range->event];
}

static const struct step *step_at(const struct step_range *range, size_t index)
{
	return &range->history->trial->steps[index];
}

static double counter_step_ns(const struct step_range *range)
{
	return (double)range->history->trial->limits.counter_step_ns;
}

/* The task that does the step's known work, or -1. */
static int64_t worker_of(const struct step *step)
{
	if (step->error)
		return -1;
	return step->op.type == OP_WORK	  ? step->op.task
	       : step->op.type == OP_EXEC ? step->op.target
					  : -1;
}

static void state_during(const struct step_range *range, size_t index, struct program_state *state)
{
	const struct step *step = step_at(range, index);

	*state = range->history->states[index];
	if (step->op.type == OP_EXEC && !step->error)
		state_exec(state, step->op.target);
}

/*
 * Whether the event follows a task that runs. A task event's time_enabled advances while its task
 * runs on any CPU, as that is its context's time. A cgroup event's advances while a task of the
 * cgroup, or of one below it, runs on its CPU (perf_cgroup_match(),
 * update_cgrp_time_from_cpuctx()).
 */
static enum certainty follows(const struct program_state *state, int64_t event, int64_t task,
			      enum aspect aspect)
{
	const struct op *attr = &state->events[event].attr;
	const struct task_state *runner = &state->tasks[task];
	bool is_on_cpu = !attr->cpu || attr->cpu == runner->cpu;

	if (!runner->is_alive)
		return NO;
	if (attr->scope == SCOPE_TASK)
		return is_on_cpu || aspect == WHILE_ENABLED ? state_enabled(state, event, task)
							    : NO;
	if (!is_on_cpu || (attr->scope == SCOPE_CGROUP && runner->cgroup < attr->target))
		return NO;
	return state_enabled(state, event, 0);
}

/* The CPUs on which it may have followed the task at some time in the step. */
static int64_t cpus_followed(const struct step_range *range, size_t index, int64_t task,
			     enum aspect aspect)
{
	struct program_state during;
	const struct program_state *states[] = { &range->history->states[index], &during,
						 &range->history->states[index + 1] };
	int64_t cpus = 0;

	state_during(range, index, &during);
	for (size_t i = 0; i < ARRAY_SIZE(states); i++)
		if (follows(states[i], range->event, task, aspect))
			cpus |= states[i]->tasks[task].cpu;
	return cpus;
}

static enum certainty enabled_in_step(const struct step_range *range, size_t index)
{
	enum certainty before = state_enabled(&range->history->states[index], range->event, 0);

	return before == state_enabled(&range->history->states[index + 1], range->event, 0) ? before
											    : MAYBE;
}

/* Throttling stops a group without a change of state, and a truncated trace disables its event. */
static bool may_have_stopped(const struct step_range *range)
{
	int64_t stopped = step_at(range, range->to)->reading.stopped;

	for (size_t i = range->from; stopped && i <= range->to; i++) {
		const struct event_state *events = range->history->states[i].events;

		for_each_event(e)
			if (stopped >> e & 1 && events[e].is_open &&
			    events[e].leader == events[range->event].leader)
				return true;
	}
	return false;
}

/* Whether it follows all of the step's known work, unless it is waiting for a counter. */
static bool follows_work(const struct step_range *range, size_t index, enum aspect aspect)
{
	int64_t worker = worker_of(step_at(range, index));
	struct program_state during;

	state_during(range, index, &during);
	return worker >= 0 && !may_have_stopped(range) &&
	       follows(&during, range->event, worker, aspect) == YES;
}

/*
 * Other calls do not count, as ctx_resched() stops events and their clocks for a moment. A CPU's
 * event also runs through a sleep, of which we ask for half: the switches at its ends may do that.
 */
static void least_time(const struct step_range *range, enum aspect aspect, struct limit *low)
{
	bool is_cpu_wide = event_at_end(range)->attr.scope == SCOPE_CPU;

	*low = (struct limit){ .per_ns = 1 - RATE_ERROR };
	for (size_t i = range->from + 1; i < range->to; i++) {
		const struct step *step = step_at(range, i);

		low->unbroken[i] = step->op.type == OP_WORK && follows_work(range, i, aspect);
		low->constant -= low->unbroken[i] * (counter_step_ns(range) + ROUNDING_NS);
		if (step->op.type == OP_SLEEP && !step->error && is_cpu_wide &&
		    enabled_in_step(range, i) == YES && !may_have_stopped(range))
			low->constant += (double)step->op.amount / 2;
	}
}

/* A CPU runs one task at a time, so unbroken work by a task that is not followed takes time away.
 */
static void most_time(const struct step_range *range, enum aspect aspect, struct limit *high)
{
	*high = (struct limit){ .per_ns = 1 + RATE_ERROR };
	for (size_t i = range->from; i <= range->to; i++) {
		const struct op *op = &step_at(range, i)->op;
		int64_t cpus = 0;

		for_each_task(t)
			cpus |= cpus_followed(range, i, t, aspect);
		if (event_at_end(range)->attr.scope == SCOPE_CPU)
			high->elapsed[i] = enabled_in_step(range, i) != NO;
		else
			high->elapsed[i] = __builtin_popcountll(cpus);
		if (op->type == OP_WORK && !cpus_followed(range, i, op->task, aspect) &&
		    cpus & range->history->states[i].tasks[op->task].cpu)
			high->unbroken[i] = -1;
		high->constant += (high->elapsed[i] - high->unbroken[i]) *
				  (counter_step_ns(range) + ROUNDING_NS);
	}
}

static bool may_have_run(const struct step_range *range)
{
	struct limit high;

	most_time(range, WHILE_RUNNING, &high);
	return high.constant > 0;
}

void enabled_limits(const struct step_range *range, struct limits *limits)
{
	least_time(range, WHILE_ENABLED, &limits->low);
	most_time(range, WHILE_ENABLED, &limits->high);
}

void running_limits(const struct step_range *range, struct limits *limits)
{
	least_time(range, WHILE_RUNNING, &limits->low);
	most_time(range, WHILE_RUNNING, &limits->high);
	if (event_at_end(range)->is_multiplexed)
		limits->low = (struct limit){ 0 };
}

/* How many events the step's known work causes, at least. */
static double known_events(const struct step_range *range, size_t index)
{
	const struct event_state *event = &range->history->states[index].events[range->event];
	const struct op *op = &step_at(range, index)->op;

	if (worker_of(step_at(range, index)) < 0 || event->ignores_work ||
	    event->attr.flags & FLAG_EXCLUDE_HOST)
		return 0;
	switch (event->attr.kind) {
	case KIND_PAGE_FAULTS:
	case KIND_TRACEPOINT:
		return (double)op->hits;
	case KIND_BREAKPOINT:
		/* A new image may have its variables elsewhere. */
		return op->type == OP_WORK ? (double)op->hits : 0;
	case KIND_CYCLES:
		return LEAST_CYCLES_PER_LOOP * (double)op->amount;
	case KIND_INSTRUCTIONS:
		return INSTRUCTIONS_PER_LOOP * (double)op->amount;
	default:
		return 0;
	}
}

/* The faults or switches that the step's log charges to the task so far, or NAN if it has none. */
static double usage_in_step(const struct step *step, int64_t task, int64_t kind)
{
	bool is_ended = op_ends_task(&step->op) && step->op.target == task && !step->error;
	const struct task_usage *usage = is_ended ? &step->ended_usage : &step->usage;

	if (!is_ended && step->op.task != task)
		return NAN;
	if (kind == KIND_PAGE_FAULTS)
		return (double)usage->faults + (is_ended ? EXIT_FAULTS : 0);
	/* Nothing tells how often a thread is preempted on its way out. */
	return is_ended ? INFINITY : (double)usage->switches;
}

/* What getrusage() saw beyond the known work, between those calls of it that enclose a step. */
static double unplanned_events(const struct step_range *range, int64_t task)
{
	int64_t kind = event_at_end(range)->attr.kind;
	double sum = 0, last = 0;
	bool is_followed = false;

	for (size_t i = 0; i < range->history->trial->count; i++) {
		const struct step *step = step_at(range, i);
		double usage = usage_in_step(step, task, kind);

		is_followed |= i >= range->from && i <= range->to &&
			       cpus_followed(range, i, task, WHILE_RUNNING);
		if (isnan(usage))
			continue;
		if (is_followed)
			sum += usage - last -
			       (worker_of(step) == task ? known_events(range, i) : 0);
		last = usage;
		is_followed = false;
	}
	return is_followed ? INFINITY : sum;
}

static void most_exact_events(const struct step_range *range, struct limit *high)
{
	const struct op *attr = &event_at_end(range)->attr;

	*high = (struct limit){ .rests_on_usage = attr->kind == KIND_PAGE_FAULTS ||
						  attr->kind == KIND_CONTEXT_SWITCHES };
	/* The tasks of others may cause any number. */
	if (attr->scope == SCOPE_CPU) {
		high->constant = may_have_run(range) ? INFINITY : 0;
		return;
	}
	for (size_t i = range->from; i <= range->to; i++) {
		const struct step *step = step_at(range, i);

		if (worker_of(step) < 0 || !cpus_followed(range, i, worker_of(step), WHILE_RUNNING))
			continue;
		high->constant += attr->kind == KIND_BREAKPOINT && step->op.type == OP_EXEC
					  ? INFINITY
					  : known_events(range, i);
	}
	for_each_task(t)
		high->constant += high->rests_on_usage ? unplanned_events(range, t) : 0;
}

static void scale(struct limit *limit, double factor)
{
	limit->constant *= factor;
	limit->per_ns *= factor;
}

static void most_events(const struct step_range *range, struct limit *high)
{
	const struct op *attr = &event_at_end(range)->attr;

	if (kind_is_exact(attr->kind)) {
		most_exact_events(range, high);
		return;
	}
	most_time(range, WHILE_RUNNING, high);
	high->is_in_cycles = attr->kind == KIND_CYCLES || attr->kind == KIND_INSTRUCTIONS;
	/* perf_event.h: "don't count in host". A trace event's read() is always 0. */
	if (attr->flags & FLAG_EXCLUDE_HOST || kind_is_trace(attr->kind))
		*high = (struct limit){ 0 };
	else if (attr->kind == KIND_INSTRUCTIONS)
		scale(high, MOST_INSTRUCTIONS_PER_CYCLE);
	else if (attr->kind == KIND_CNT_CYCLES)
		high->per_ns *= (double)range->history->trial->limits.counter_hz / 1e9;
}

/* A task that sleeps or is preempted within one step of its own is switched out that often. */
static double known_switches(const struct step_range *range, size_t index)
{
	const struct step *step = step_at(range, index);
	const struct step *last = step_at(range, index - 1);

	if (step->op.type != OP_SLEEP || last->op.task != step->op.task ||
	    may_have_stopped(range) ||
	    follows(&range->history->states[index], range->event, step->op.task, WHILE_RUNNING) !=
		    YES)
		return 0;
	return step->usage.switches > last->usage.switches;
}

void count_limits(const struct step_range *range, bool knows_idle, struct limits *limits)
{
	const struct event_state *event = event_at_end(range);
	struct limit *low = &limits->low;

	most_events(range, &limits->high);
	*low = (struct limit){ 0 };
	if (event->is_multiplexed && !knows_idle)
		return;
	if (kind_is_clock(event->attr.kind))
		least_time(range, WHILE_RUNNING, low);
	for (size_t i = range->from + 1; i < range->to; i++) {
		if (event->attr.kind == KIND_CONTEXT_SWITCHES)
			low->constant += known_switches(range, i);
		else if (follows_work(range, i, WHILE_RUNNING))
			low->constant += known_events(range, i);
	}
	if (!event->is_multiplexed)
		return;
	/* It can have missed only the work that fits in the time for which it waited. */
	low->is_in_cycles = kind_is_hardware(event->attr.kind);
	low->per_idle_ns =
		event->attr.kind == KIND_INSTRUCTIONS ? -MOST_INSTRUCTIONS_PER_CYCLE : -1;
	/* A clock's count begins a little after its time_running, at each of its turns. */
	if (kind_is_clock(event->attr.kind))
		low->per_idle_ns = -2;
}

/*
 * Any run of events as long as the period holds an overflow. A counter's interrupt may come late,
 * which drops the backlog (armpmu_event_set_period()); so of unbroken work that spans two periods
 * we ask one sample. Of timers and of cycles we ask nothing, as a stall can hold those up
 * throughout.
 */
static double least_samples(const struct step_range *range)
{
	const struct event_state *event = event_at_end(range);
	double period = (double)event->most_period, samples = 0;

	if (event->is_multiplexed)
		return 0;
	for (size_t i = range->from + 1; i < range->to; i++) {
		double periods = floor(known_events(range, i) / period);

		if (!range->history->states[i].events[range->event].ring ||
		    !follows_work(range, i, WHILE_RUNNING))
			continue;
		if (kind_is_exact(event->attr.kind))
			samples += periods;
		else if (event->attr.kind == KIND_INSTRUCTIONS)
			samples += periods >= 2 && step_at(range, i)->unbroken_ns;
	}
	return samples;
}

/* Each instance may bring an unfinished period and a late interrupt, and a new period ends one. */
static void most_samples(const struct step_range *range, struct limit *high)
{
	const struct event_state *event = event_at_end(range);
	bool is_exact = kind_is_exact(event->attr.kind);

	most_events(range, high);
	scale(high, (is_exact ? 1 : TIMER_RATE_LIMIT) / (double)event->least_period);
	if ((is_exact && event->most_period == 1) || !may_have_run(range))
		return;
	high->constant += (is_exact ? 1 : 2) * (event->was_inherited ? MAX_TASKS : 1);
	for (size_t i = 0; i <= range->to; i++)
		high->constant += step_at(range, i)->op.type == OP_PERIOD &&
				  step_at(range, i)->op.event == range->event;
}

void sample_limits(const struct step_range *range, struct limits *limits)
{
	const struct event_state *event = event_at_end(range);
	struct step_range before_refresh = *range;
	struct limit capped;

	*limits = (struct limits){ .high.constant = INFINITY };
	if (!event->period || event->attr.flags & FLAG_FREQ || kind_is_trace(event->attr.kind))
		return;
	if (step_at(range, range->from)->reading.untold_losses ==
	    step_at(range, range->to)->reading.untold_losses)
		limits->low.constant = least_samples(range);
	most_samples(range, &limits->high);
	if (!event->overflow_limit || event->is_past_limit)
		return;
	/* IOC_REFRESH enables it "for a number of overflows ..., after which it is disabled". */
	while (before_refresh.to > range->from &&
	       range->history->states[before_refresh.to].events[range->event].overflow_limit)
		before_refresh.to--;
	if (!event_at_end(&before_refresh)->is_open)
		return;
	most_samples(&before_refresh, &capped);
	capped.constant += (double)event->overflow_limit;
	if (limit_value(&capped, range->history->trial, 0) <
	    limit_value(&limits->high, range->history->trial, 0))
		limits->high = capped;
}

/* A driver tells of its trace when the event stops, at the latest (perf_aux_output_end()). */
void aux_limits(const struct step_range *range, struct limits *limits)
{
	const struct event_state *event = event_at_end(range);
	bool is_stopped = true;

	*limits = (struct limits){ .high.constant = may_have_run(range) ? INFINITY : 0 };
	for_each_task(t)
		is_stopped &=
			state_enabled(&range->history->states[range->to], range->event, t) == NO;
	if (!kind_is_trace(event->attr.kind) || !event->ring || event->is_multiplexed ||
	    !is_stopped)
		return;
	for (size_t i = range->from + 1; i < range->to; i++)
		if (follows_work(range, i, WHILE_RUNNING) &&
		    step_at(range, i)->op.amount >= TRACED_LOOPS)
			limits->low.constant = 1;
}
