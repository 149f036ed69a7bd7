// SPDX-License-Identifier: GPL-2.0
#include "check/time/order.h"

#include <math.h>
#include <stdlib.h>

#include "check/time/timing_state.h"

/* The slowest clock that systems keep time with, at 32,768 Hz, ticks 30 times in this. */
#define STUCK_NS NS_PER_MS
/* A clock may stop while its CPU idles, which would give two spans one value. */
#define STUCK_SPANS 3
#define MIN_SLICES 2
#define FASTEST_NS_PER_TICK 1e-3
#define SLOWEST_NS_PER_TICK 1e6
#define RATE_BISECTIONS 56
#define FAR_NS 1e18

struct order_entry {
	struct tick_span span;
	bool is_counted; /* with the batch before */
};

struct cpu_order {
	bool has_ended;
	int64_t greatest_ticks; /* of the spans that have ended */
	const struct tick_span *plateau;
	uint64_t plateau_spans;
	uint64_t slices;
	double low_ns, high_ns; /* the CPU's offset from a line */
	struct parts *parts;	/* the same along its timestamps */
	uint64_t timestamps;
};

struct order {
	int64_t bound_ns, allowance_ns;
	double expected_ns_per_tick;
	struct order_entry *entries;
	size_t count;
	struct cpu_order *lanes; /* by CPU + 1 */
	size_t lane_count;
	struct order_findings found;
};

struct order *order_new(int64_t bound_ns, int64_t allowance_ns)
{
	struct order *order = xcalloc(1, sizeof(*order));

	order->bound_ns = bound_ns;
	order->allowance_ns = allowance_ns;
	return order;
}

void order_free(struct order *order)
{
	if (order)
		free(order->entries);
	free(order);
}

void order_expect_rate(struct order *order, double ns_per_tick)
{
	order->expected_ns_per_tick = ns_per_tick;
}

static int by_start(const void *left, const void *right)
{
	const struct tick_span *one = left, *other = right;

	return COMPARE(one->after_ns, other->after_ns) ?: COMPARE(one->before_ns, other->before_ns);
}

static int by_end(const void *left, const void *right)
{
	return COMPARE((*(const struct tick_span *const *)left)->before_ns,
		       (*(const struct tick_span *const *)right)->before_ns);
}

static void check_after(struct inversions *inversions, const struct tick_span *span,
			int32_t earlier_cpu, int64_t earlier_ticks)
{
	uint64_t ticks = (uint64_t)earlier_ticks - (uint64_t)span->least_ticks;

	if (span->least_ticks >= earlier_ticks)
		return;
	inversions->count++;
	cpus_add(&inversions->cpus, earlier_cpu);
	cpus_add(&inversions->cpus, span->cpu);
	if (ticks <= inversions->worst.ticks)
		return;
	inversions->worst.ticks = ticks;
	inversions->worst.earlier_cpu = earlier_cpu;
	inversions->worst.later_cpu = span->cpu;
	inversions->worst.at_ns = span->after_ns;
}

static bool is_stuck(struct cpu_order *lane, const struct tick_span *span)
{
	if (span->least_ticks != span->greatest_ticks) {
		lane->plateau = NULL;
		return false;
	}
	if (!lane->plateau || lane->plateau->least_ticks != span->least_ticks) {
		lane->plateau = span;
		lane->plateau_spans = 0;
	}
	return ++lane->plateau_spans >= STUCK_SPANS && span->after_ns > lane->plateau->before_ns &&
	       span->after_ns - lane->plateau->before_ns >= STUCK_NS;
}

/* Keeps the ended spans with the greatest timestamps, of two different CPUs. */
static void end_span(struct order *order, const struct tick_span *top[2],
		     const struct tick_span *span)
{
	struct cpu_order *lane = &order->lanes[span->cpu + 1];

	if (!lane->has_ended || span->greatest_ticks > lane->greatest_ticks)
		lane->greatest_ticks = span->greatest_ticks;
	lane->has_ended = true;
	if (span->cpu < 0)
		return;
	if (!top[0] || span->greatest_ticks > top[0]->greatest_ticks) {
		if (top[0] && top[0]->cpu != span->cpu)
			top[1] = top[0];
		top[0] = span;
	} else if (span->cpu != top[0]->cpu &&
		   (!top[1] || span->greatest_ticks > top[1]->greatest_ticks)) {
		top[1] = span;
	}
}

/* Holds each span against all that ended before it began. */
static void sweep(struct order *order)
{
	AUTO_FREE const struct tick_span **ending = xcalloc(order->count, sizeof(*ending));
	const struct tick_span *top[2] = { NULL, NULL };
	struct order_findings *found = &order->found;
	size_t ended = 0;

	for (size_t i = 0; i < order->count; i++)
		ending[i] = &order->entries[i].span;
	qsort(ending, order->count, sizeof(*ending), by_end);
	for (size_t i = 0; i < order->count; i++) {
		const struct tick_span *span = &order->entries[i].span, *other;
		struct cpu_order *lane = &order->lanes[span->cpu + 1];
		bool stuck = is_stuck(lane, span);

		while (ended < order->count && ending[ended]->before_ns < span->after_ns)
			end_span(order, top, ending[ended++]);
		lane->slices += !i || order->entries[i - 1].span.cpu != span->cpu;
		if (order->entries[i].is_counted)
			continue;
		order->entries[i].is_counted = true;
		if (stuck) {
			found->stuck_spans++;
			cpus_add(&found->stuck, span->cpu);
		}
		if (lane->has_ended)
			check_after(&found->backwards, span, span->cpu, lane->greatest_ticks);
		other = top[0] && top[0]->cpu == span->cpu ? top[1] : top[0];
		if (other && span->cpu >= 0)
			check_after(&found->crossed, span, other->cpu, other->greatest_ticks);
	}
}

/* The offsets that all CPUs' spans leave to a line of some slope. */
struct room {
	double low_ns, high_ns;
	bool grows; /* with the slope */
};

static struct room room_at(struct order *order, double ns_per_tick)
{
	const struct tick_span *origin = &order->entries[0].span;
	double slack_ns = (double)order->allowance_ns, low_ticks = 0, high_ticks = 0;
	struct room room = { -FAR_NS, FAR_NS, false };

	for (size_t i = 0; i < order->lane_count; i++) {
		order->lanes[i].low_ns = -FAR_NS;
		order->lanes[i].high_ns = FAR_NS;
	}
	for (size_t i = 0; i < order->count; i++) {
		const struct tick_span *span = &order->entries[i].span;
		struct cpu_order *lane = &order->lanes[span->cpu + 1];
		/* A timestamp is taken up to a whole tick after the clock got that value. */
		double least = (double)span->least_ticks - (double)origin->least_ticks + 1;
		double greatest = (double)span->greatest_ticks - (double)origin->least_ticks;
		double low_ns = greatest * ns_per_tick -
				(double)(span->before_ns - origin->after_ns) - slack_ns;
		double high_ns = least * ns_per_tick - (double)(span->after_ns - origin->after_ns) +
				 slack_ns;

		lane->low_ns = MAX(lane->low_ns, low_ns);
		lane->high_ns = MIN(lane->high_ns, high_ns);
		if (low_ns > room.low_ns) {
			room.low_ns = low_ns;
			low_ticks = greatest;
		}
		if (high_ns < room.high_ns) {
			room.high_ns = high_ns;
			high_ticks = least;
		}
	}
	room.grows = high_ticks > low_ticks;
	return room;
}

/* The slope that leaves the most room, and so proves the least. The room is concave in it. */
static double roomiest_rate(struct order *order)
{
	double fast = FASTEST_NS_PER_TICK, slow = SLOWEST_NS_PER_TICK;

	for (int i = 0; i < RATE_BISECTIONS; i++) {
		double middle = sqrt(fast * slow);

		if (room_at(order, middle).grows)
			fast = middle;
		else
			slow = middle;
	}
	return fast;
}

static int64_t whole_ns(double ns)
{
	return (int64_t)MIN(MAX(ns, -FAR_NS), FAR_NS);
}

/* The offsets from the line that one timestamp of the span allows. */
static struct range offsets_of(const struct order *order, const struct tick_span *span,
			       int64_t ticks, double middle_ns)
{
	const struct tick_span *origin = &order->entries[0].span;
	double rate = order->found.ns_per_tick, slack_ns = (double)order->allowance_ns;
	double ns = ((double)ticks - (double)origin->least_ticks) * rate - middle_ns;

	return (struct range){
		whole_ns(floor(ns - (double)(span->before_ns - origin->after_ns) - slack_ns)),
		whole_ns(ceil(ns + rate - (double)(span->after_ns - origin->after_ns) + slack_ns)),
	};
}

static void limit_timestamps(struct order *order, double middle_ns)
{
	for (size_t i = 0; i < order->count; i++) {
		const struct tick_span *span = &order->entries[i].span;
		struct cpu_order *lane = &order->lanes[span->cpu + 1];
		struct range least = offsets_of(order, span, span->least_ticks, middle_ns);
		struct range greatest = offsets_of(order, span, span->greatest_ticks, middle_ns);
		uint64_t first = lane->timestamps, last = first + MAX(span->count, 1) - 1;

		if (!lane->parts)
			lane->parts = xcalloc(1, sizeof(*lane->parts));
		parts_limit(lane->parts, first, first, least);
		parts_limit(lane->parts, first, last, range_join(least, greatest));
		parts_limit(lane->parts, last, last, greatest);
		lane->timestamps = last + 1;
	}
}

/* How closely one line ties the CPUs together. It can only fail to show that they agree. */
static void resolve(struct order *order)
{
	struct order_findings *found = &order->found;
	double rate = order->expected_ns_per_tick, middle_ns;
	struct room room = room_at(order, rate);
	bool is_fitted = rate <= 0 || room.low_ns > room.high_ns;
	struct range others = EMPTY_RANGE;
	struct cpus resolved = { 0 };
	int64_t reach_ns = 0;
	int cpu;

	if (is_fitted) {
		rate = roomiest_rate(order);
		room = room_at(order, rate);
	}
	if (room.low_ns > room.high_ns) {
		found->is_unsteady = true;
		return;
	}
	found->ns_per_tick = rate;
	middle_ns = (room.low_ns + room.high_ns) / 2;
	limit_timestamps(order, middle_ns);
	for (size_t i = 1; i < order->lane_count; i++) {
		const struct cpu_order *lane = &order->lanes[i];
		struct range own;

		if (lane->slices < (is_fitted ? MIN_SLICES : 1))
			continue;
		own = parts_lasting_error(lane->parts, lane->timestamps,
					  (struct range){ whole_ns(lane->low_ns - middle_ns),
							  whole_ns(lane->high_ns - middle_ns) });
		found->widest_ns = MAX(found->widest_ns, range_reach(own));
		if (range_reach(own) > order->bound_ns)
			continue;
		if (!range_empty(others))
			found->apart_ns = MAX(found->apart_ns,
					      MAX(own.high - others.low, others.high - own.low));
		reach_ns = MAX(reach_ns, range_reach(own));
		others = range_join(others, own);
		cpus_add(&resolved, (int64_t)i - 1);
	}
	if (cpus_count(&resolved) < 2)
		return;
	for_each_cpu(cpu, &resolved)
		cpus_add(&found->resolved, cpu);
	found->reach_ns = MAX(found->reach_ns, reach_ns);
}

static void judge_batch(struct order *order)
{
	order->lanes = xcalloc(order->lane_count, sizeof(*order->lanes));
	qsort(order->entries, order->count, sizeof(*order->entries), by_start);
	sweep(order);
	resolve(order);
	for (size_t i = 0; i < order->lane_count; i++)
		free(order->lanes[i].parts);
	free(order->lanes);
	order->lanes = NULL;
}

void order_add(struct order *order, const struct tick_span *span)
{
	if (span->after_ns > span->before_ns || span->cpu < -1 || span->cpu >= MAX_CPUS)
		return;
	if (order->count == ORDER_SPANS) {
		judge_batch(order);
		order->count = ORDER_SPANS / 2;
		for (size_t i = 0; i < order->count; i++)
			order->entries[i] = order->entries[order->count + i];
	}
	if (!order->entries)
		order->entries = xreallocarray(NULL, ORDER_SPANS, sizeof(*order->entries));
	order->entries[order->count++] = (struct order_entry){ .span = *span };
	order->lane_count = MAX(order->lane_count, (size_t)(span->cpu + 2));
	order->found.spans++;
}

const struct order_findings *order_finish(struct order *order)
{
	if (order->count)
		judge_batch(order);
	order->count = 0;
	return &order->found;
}
