// SPDX-License-Identifier: GPL-2.0
#include "check/stat/model.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

#include "base/units.h"

/* The page's time and the kernel's are each rounded once. */
#define PAGE_ROUNDING_NS 2

/* Where the next reading of an event starts from: a read, or a step that leaves it at 0. */
struct baselines {
	size_t count, times, ring;
};

struct walk {
	struct history history;
	struct baselines baselines[MAX_EVENTS + 1];
	bool was_reset[MAX_EVENTS + 1];
	size_t step;
	struct breach *breach;
	bool is_breached;
	struct model_coverage coverage;
};

static const struct step *step_of(const struct walk *walk, size_t index)
{
	return &walk->history.trial->steps[index];
}

static const struct event_reading *reading_at(const struct walk *walk, size_t index)
{
	static const struct event_reading zero;

	return step_of(walk, index)->op.type == OP_READ ? &step_of(walk, index)->reading : &zero;
}

/* The kernel's figures are unsigned, and a wrong one may be anything. */
static double difference(int64_t later, int64_t earlier)
{
	return (double)(int64_t)((uint64_t)later - (uint64_t)earlier);
}

static double idle_since(const struct walk *walk, size_t from)
{
	const struct event_reading *now = reading_at(walk, walk->step),
				   *then = reading_at(walk, from);

	return difference(now->enabled_ns, then->enabled_ns) -
	       difference(now->running_ns, then->running_ns);
}

static void hold(struct walk *walk, enum quantity quantity, size_t from, double seen,
		 const struct limits *limits)
{
	double idle_ns = fmax(idle_since(walk, from), 0);
	double low = limit_value(&limits->low, walk->history.trial, idle_ns);
	double high = limit_value(&limits->high, walk->history.trial, idle_ns);
	/* Whatever else is unsure, a sum never falls. */
	bool is_fall = seen < 0 && quantity <= QUANTITY_AUX;

	walk->coverage.demanding += low > 0 || (quantity == QUANTITY_COUNT && high == 0);
	if (walk->is_breached || (!is_fall && !(seen < low) && !(seen > high)))
		return;
	walk->is_breached = true;
	*walk->breach = (struct breach){
		.quantity = quantity,
		.is_high = !is_fall && seen > high,
		.step = walk->step,
		.since = from < walk->step && step_of(walk, from)->op.type == OP_READ
				 ? (ptrdiff_t)from
				 : -1,
		.seen = seen,
	};
	if (is_fall)
		return;
	walk->breach->expected = seen > high ? floor(high) : ceil(low);
	walk->breach->limit = seen > high ? limits->high : limits->low;
}

static void hold_between(struct walk *walk, enum quantity quantity, size_t from, double seen,
			 double low, double high)
{
	hold(walk, quantity, from, seen,
	     &(struct limits){ { .constant = low }, { .constant = high } });
}

static struct step_range range_from(const struct walk *walk, size_t from)
{
	return (struct step_range){ &walk->history, step_of(walk, walk->step)->op.event, from,
				    walk->step };
}

static void check_times(struct walk *walk, size_t from)
{
	const struct event_reading *now = reading_at(walk, walk->step),
				   *then = reading_at(walk, from);
	struct step_range range = range_from(walk, from);
	struct limits limits;

	enabled_limits(&range, &limits);
	hold(walk, QUANTITY_ENABLED, from, difference(now->enabled_ns, then->enabled_ns), &limits);
	running_limits(&range, &limits);
	hold(walk, QUANTITY_RUNNING, from, difference(now->running_ns, then->running_ns), &limits);
	/* __perf_update_times(): an event that is running is enabled. */
	hold_between(walk, QUANTITY_IDLE, from, idle_since(walk, from), 0, INFINITY);
}

/* PERF_EVENT_IOC_PERIOD: "the new period takes effect immediately". It reaches no child's event. */
static void check_period(struct walk *walk, const struct event_state *event, size_t from)
{
	const struct event_reading *now = reading_at(walk, walk->step);
	bool is_new = !event->was_inherited;

	if (kind_is_exact(event->attr.kind) || event->attr.flags & FLAG_FREQ || !now->last_period)
		return;
	for (size_t i = from; i < walk->step; i++)
		is_new &= walk->history.states[i + 1].events[event->attr.event].period ==
			  event->period;
	is_new &= difference(now->period_sum, reading_at(walk, from)->period_sum) >
		  (double)now->last_period;
	hold_between(walk, QUANTITY_PERIOD, walk->step, (double)now->last_period,
		     (double)(is_new ? event->period : event->least_period),
		     (double)(is_new ? event->period : event->most_period));
}

static void check_ring(struct walk *walk, const struct event_state *event, size_t from)
{
	const struct event_reading *now = reading_at(walk, walk->step),
				   *then = reading_at(walk, from);
	struct step_range range = range_from(walk, from);
	struct limits limits;

	sample_limits(&range, &limits);
	/* PERF_FORMAT_LOST counts THROTTLE records too. */
	if (now->stopped)
		limits.high.constant = INFINITY;
	hold(walk, QUANTITY_SAMPLES, from, difference(now->samples, then->samples), &limits);
	aux_limits(&range, &limits);
	hold(walk, QUANTITY_AUX, from, difference(now->aux_bytes, then->aux_bytes), &limits);
	check_period(walk, event, from);
	/* A period is reported when it has ended, so the count is never behind their sum. */
	if (now->last_value && !walk->was_reset[event->attr.event])
		hold_between(walk, QUANTITY_RESIDUE, walk->step,
			     difference(now->last_value, now->period_sum), 0, INFINITY);
}

static void hold_page(struct walk *walk, enum quantity quantity, int64_t first, int64_t page,
		      int64_t last)
{
	double rounding = quantity == QUANTITY_PAGE_COUNT ? 0 : PAGE_ROUNDING_NS;
	double lag = quantity == QUANTITY_PAGE_COUNT
			     ? 0
			     : (double)walk->history.trial->limits.counter_step_ns;

	hold_between(walk, quantity, walk->step, difference(page, first), -rounding - lag,
		     INFINITY);
	hold_between(walk, quantity, walk->step, difference(page, last), -INFINITY, rounding);
}

/*
 * As the comment on struct perf_event_mmap_page says to read it. That adds the time since the page
 * was written, which is right only while the event is enabled. The page leaves out children,
 * and perf_event_update_userpage() writes it for any event that has its ring.
 */
static void check_page(struct walk *walk, const struct event_state *event)
{
	const struct step *step = step_of(walk, walk->step);
	const struct event_reading *now = &step->reading;

	if (event->was_inherited || event->shares_page || now->stopped ||
	    state_enabled(&walk->history.states[walk->step], step->op.event, step->op.task) != YES)
		return;
	if (now->page_has_counter)
		hold_page(walk, QUANTITY_PAGE_COUNT, now->first_count, now->page_count, now->count);
	if (now->page_has_time)
		hold_page(walk, QUANTITY_PAGE_ENABLED, now->first_enabled_ns, now->page_enabled_ns,
			  now->enabled_ns);
	if (now->page_has_time && now->page_has_counter)
		hold_page(walk, QUANTITY_PAGE_RUNNING, now->first_running_ns, now->page_running_ns,
			  now->running_ns);
}

static void check_read(struct walk *walk)
{
	const struct step *step = step_of(walk, walk->step);
	const struct event_state *events = walk->history.states[walk->step].events;
	const struct event_state *event = &events[step->op.event];
	struct baselines *from = &walk->baselines[step->op.event];
	/* A read through the leader gives the leader's times. */
	bool is_direct = !(step->op.flags & FLAG_GROUP);
	struct step_range range = range_from(walk, from->count);
	struct limits limits;

	if (step->error == ERROR_END_OF_FILE &&
	    !(is_direct ? event : &events[event->leader])->may_be_in_error)
		hold_between(walk, QUANTITY_END_OF_FILE, walk->step, 1, 0, 0);
	if (step->error)
		return;
	walk->coverage.readings++;
	count_limits(&range, is_direct && from->count == from->times, &limits);
	hold(walk, QUANTITY_COUNT, from->count,
	     difference(step->reading.count, reading_at(walk, from->count)->count), &limits);
	from->count = walk->step;
	if (!is_direct)
		return;
	check_times(walk, from->times);
	check_ring(walk, event, from->ring);
	check_page(walk, event);
	from->times = from->ring = walk->step;
}

/* PERF_EVENT_IOC_RESET: "Reset the event count ... to zero. This resets only the counts". */
static void reset_counts(struct walk *walk, const struct op *op)
{
	for_each_event(e) {
		if (!op_reaches(&walk->history.states[walk->step], op, e))
			continue;
		walk->baselines[e].count = walk->step;
		walk->was_reset[e] = true;
	}
}

bool model_check(const struct trial *trial, struct breach *breach, struct model_coverage *coverage)
{
	AUTO_FREE struct walk *walk = xcalloc(1, sizeof(*walk));

	walk->breach = breach;
	history_build(&walk->history, trial);
	for (; walk->step + !!trial->signal < trial->count; walk->step++) {
		const struct step *step = &trial->steps[walk->step];
		size_t at = walk->step;

		if (step->op.type == OP_READ &&
		    walk->history.states[at].events[step->op.event].is_open)
			check_read(walk);
		else if (step->op.type == OP_OPEN)
			walk->baselines[step->op.event] = (struct baselines){ at, at, at };
		else if (step->op.type == OP_RESET && !step->error)
			reset_counts(walk, &step->op);
	}
	if (trial->signal && trial->count)
		hold_between(walk, QUANTITY_SIGNAL, walk->step, (double)trial->signal, 0, 0);
	if (coverage) {
		coverage->readings += walk->coverage.readings;
		coverage->demanding += walk->coverage.demanding;
	}
	return walk->is_breached;
}

char *breach_subject(const struct breach *breach, const struct trial *trial)
{
	static const char *const names[QUANTITIES] = {
		[QUANTITY_COUNT] = "the count",
		[QUANTITY_ENABLED] = "time_enabled",
		[QUANTITY_RUNNING] = "time_running",
		[QUANTITY_IDLE] = "time_enabled less time_running",
		[QUANTITY_SAMPLES] = "the number of samples",
		[QUANTITY_AUX] = "the number of AUX bytes",
		[QUANTITY_PERIOD] = "the period in the last sample",
		[QUANTITY_RESIDUE] = "the count in the last sample less the sum of the periods",
		[QUANTITY_PAGE_COUNT] = "the count from the mmap page",
		[QUANTITY_PAGE_ENABLED] = "time_enabled from the mmap page",
		[QUANTITY_PAGE_RUNNING] = "time_running from the mmap page",
		[QUANTITY_END_OF_FILE] = "the number of end-of-file reads",
		[QUANTITY_SIGNAL] = "the fatal signal",
	};
	const char *base = breach->since >= 0 ? ", since its last read," : "";

	if (breach->quantity >= QUANTITY_PAGE_COUNT && breach->quantity <= QUANTITY_PAGE_RUNNING)
		base = breach->is_high ? ", less the read() after it,"
				       : ", less the read() before it,";
	return xasprintf("%s of e%" PRId64 "%s", names[breach->quantity],
			 trial->steps[breach->step].op.event, base);
}

char *breach_describe(const struct breach *breach, const struct trial *trial)
{
	const struct op *op = &trial->steps[breach->step].op;
	AUTO_FREE char *subject = breach_subject(breach, trial);

	if (breach->quantity == QUANTITY_SIGNAL && trial->signal == SIGALRM)
		return xasprintf("the program hung in its operation '%s'", op_type_name(op->type));
	if (breach->quantity == QUANTITY_SIGNAL)
		return xasprintf("the program died of signal %" PRId64 " in its operation '%s'",
				 trial->signal, op_type_name(op->type));
	if (breach->quantity == QUANTITY_END_OF_FILE)
		return xasprintf("read() of e%" PRId64
				 " gives end-of-file, though nothing keeps it from a counter",
				 op->event);
	return xasprintf("%s is %s, but must be at %s %s", subject, show_amount(breach->seen).text,
			 breach->is_high ? "most" : "least", show_amount(breach->expected).text);
}
