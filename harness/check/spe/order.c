// SPDX-License-Identifier: GPL-2.0
#include "check/spe/order.h"

#include <stdlib.h>
#include <string.h>

/* No core runs more: ten operations a cycle, at 5 GHz. */
#define MOST_OPERATIONS_PER_NS 50
/* PMSIRR_EL1 can hold no smaller interval. */
#define LEAST_INTERVAL 256
#define LEAST_STUCK_RECORDS 8
#define MOST_STUCK_RECORDS 256
/* How far back a record that is out of order by a legal amount is looked for. */
#define COMPARED_RECORDS 32
/* Too few for the share of them that have one PC to be known. */
#define FEW_EQUAL_TIMESTAMPS 16
#define LARGEST_ERROR_NS (INT64_C(1) << 61)

/* Without TIME_CONV, take the fastest counter that the architecture allows: 1 GHz. */
static int64_t duration_ns(const struct spe_order *order, uint64_t ticks)
{
	return order->conv->mult ? span_ns(order->conv, ticks)
				 : (int64_t)MIN(ticks, (uint64_t)LARGEST_ERROR_NS);
}

static uint64_t step_ticks(const struct spe_order *order)
{
	return order->conv->mult
		       ? (uint64_t)MIN(COUNTER_STEP_NS / ns_per_tick(order->conv), 1e9) + 1
		       : COUNTER_STEP_NS;
}

/* How many records can follow another within this time. */
static uint64_t records_within(const struct spe_order *order, int64_t ns)
{
	uint64_t interval = MAX(order->interval / LEAST_INTERVAL, 1) * LEAST_INTERVAL;

	return (uint64_t)ns * MOST_OPERATIONS_PER_NS / interval;
}

static int64_t difference_ns(uint64_t time_ns, uint64_t reference_ns)
{
	return MIN(MAX((int64_t)(time_ns - reference_ns), -LARGEST_ERROR_NS), LARGEST_ERROR_NS);
}

static void widen(struct error_span *span, int64_t low_ns, int64_t high_ns)
{
	span->low_ns = span->count ? MIN(span->low_ns, low_ns) : low_ns;
	span->high_ns = span->count ? MAX(span->high_ns, high_ns) : high_ns;
	span->count++;
}

/*
 * Either side of a step back may be wrong, alone or with others, so only their AUX records limit by
 * how much. But if just one timestamp is wrong, its true time lies between its neighbours'.
 * The next timestamp is 0 if there is none.
 */
static void settle_step_back(struct spe_order *order, struct step_back *step, uint64_t next_ticks)
{
	uint64_t earlier = step->earlier_ticks, from = step->from_ticks, to = step->to_ticks;
	int64_t back_ns = duration_ns(order, from - to), slack_ns = step->allowance_ns;
	bool first_is_late = to >= earlier, second_is_early = next_ticks >= from;
	struct error_span *error = &order->backwards_error, *lone = &order->lone_error;

	order->spikes += first_is_late || second_is_early;
	if (earlier && first_is_late && !second_is_early)
		widen(lone, back_ns - slack_ns, duration_ns(order, from - earlier) + slack_ns);
	else if (second_is_early && !first_is_late)
		widen(lone, -duration_ns(order, next_ticks - to) - slack_ns, slack_ns - back_ns);
	if (step->after_ns != OPEN_AFTER && step->before_ns != OPEN_BEFORE)
		widen(error,
		      difference_ns(ticks_to_ns(order->conv, to), step->before_ns) - slack_ns,
		      difference_ns(ticks_to_ns(order->conv, from), step->after_ns) + slack_ns);
	else
		error->is_open = true;
	*step = (struct step_back){ 0 };
}

/* Returns whether the step is more than the counter and the operations' latencies allow. */
static bool note_step_back(struct spe_order *order, struct spe_sequence *sequence,
			   const struct spe_source *source, const struct spe_record *record)
{
	const struct spe_record *previous = &sequence->previous;
	const struct step_back step = {
		.earlier_ticks = sequence->earlier_ticks,
		.from_ticks = previous->ticks,
		.to_ticks = record->ticks,
		.after_ns = sequence->previous_after_ns,
		.before_ns = source->before_ns,
		.allowance_ns = spe_order_allowance_ns(record, previous->latency_cycles),
	};
	const struct step_back *worst = &order->worst_backwards;

	if (duration_ns(order, step.from_ticks - step.to_ticks) <= step.allowance_ns)
		return false;
	if (order->backwards < DETAIL_VIOLATIONS)
		order->first_backwards[order->backwards] = (struct violation){
			source->cpu, record->ticks, ticks_to_ns(order->conv, record->ticks),
			ticks_to_ns(order->conv, previous->ticks), OPEN_BEFORE
		};
	order->backwards++;
	cpus_add(&order->backwards_cpus, source->cpu);
	if (step.from_ticks - step.to_ticks > worst->from_ticks - worst->to_ticks)
		order->worst_backwards = step;
	sequence->timestamps.is_disordered = true;
	sequence->pending = step;
	return true;
}

static bool is_copy(const struct spe_record *one, const struct spe_record *other)
{
	return one->ticks == other->ticks && one->pc == other->pc &&
	       one->address == other->address && one->context == other->context &&
	       one->events == other->events && one->latency_cycles == other->latency_cycles &&
	       one->el == other->el && one->has == other->has;
}

/* For a record whose timestamp is not above the one before it. */
static void note_no_advance(struct spe_order *order, struct spe_sequence *sequence,
			    const struct spe_source *source, const struct spe_record *records,
			    size_t index)
{
	const struct spe_record *record = &records[index];
	bool is_equal = record->ticks == sequence->previous.ticks;
	bool was_seen = is_copy(record, &sequence->previous);

	sequence->repeats = is_equal ? sequence->repeats + 1 : 0;
	if (!is_equal && note_step_back(order, sequence, source, record))
		return;
	for (size_t back = 2; !is_equal && back <= MIN(index, COMPARED_RECORDS); back++)
		was_seen |= is_copy(record, &records[index - back]);
	order->copies += was_seen;
	order->equal_timestamps += is_equal && !was_seen;
	if (was_seen)
		cpus_add(&order->copy_cpus, source->cpu);
	if (sequence->repeats < LEAST_STUCK_RECORDS ||
	    sequence->repeats < MIN(2 * records_within(order, COUNTER_STEP_NS), MOST_STUCK_RECORDS))
		return;
	order->longest_repeat = MAX(order->longest_repeat, sequence->repeats + 1);
	cpus_add(&order->stuck_cpus, source->cpu);
}

/* How far the timestamp lies outside the bracket; 0 or less if it is inside, or there is none. */
static int64_t outside_ns(const struct spe_order *order, const struct spe_source *source,
			  uint64_t ticks)
{
	uint64_t time_ns = ticks_to_ns(order->conv, ticks);

	if (source->after_ns == OPEN_AFTER || source->before_ns == OPEN_BEFORE)
		return 0;
	return MAX(difference_ns(time_ns, source->before_ns),
		   -difference_ns(time_ns, source->after_ns)) -
	       COUNTER_STEP_NS;
}

static void note_place(struct spe_order *order, struct spe_sequence *sequence,
		       const struct spe_source *source, uint64_t ticks)
{
	int64_t beyond_ns = outside_ns(order, source, ticks);
	uint64_t time_ns = ticks_to_ns(order->conv, ticks);

	sequence->outside_in_a_row = beyond_ns > 0 ? sequence->outside_in_a_row + 1 : 0;
	if (beyond_ns <= 0)
		return;
	order->outside++;
	order->longest_outside = MAX(order->longest_outside, sequence->outside_in_a_row);
	if ((uint64_t)beyond_ns <= source->before_ns - source->after_ns)
		return;
	widen(&order->wild_error, difference_ns(time_ns, source->before_ns) - COUNTER_STEP_NS,
	      difference_ns(time_ns, source->after_ns) + COUNTER_STEP_NS);
	cpus_add(&order->wild_cpus, source->cpu);
}

static void note_advance(struct spe_order *order, struct spe_sequence *sequence,
			 const struct spe_record *record, uint64_t close_ticks)
{
	uint64_t advance = record->ticks - sequence->previous.ticks;

	sequence->repeats = 0;
	order->advances++;
	order->close_same_pc += record->pc == sequence->previous.pc && advance <= close_ticks;
	if (sequence->previous.ticks && order->sampled_count < SAMPLED_ADVANCES)
		order->sampled_advances[order->sampled_count++] = advance;
}

static void add_one_by_one(struct spe_order *order, struct spe_sequence *sequence,
			   const struct spe_source *source, const struct spe_record *records,
			   size_t count, uint64_t close_ticks)
{
	struct spe_timestamps *timestamps = &sequence->timestamps;

	for (size_t i = 0; i < count; i++) {
		const struct spe_record *record = &records[i];

		if (!(record->has & SPE_HAS_TIMESTAMP)) {
			order->without_timestamp++;
			cpus_add(&order->cpus_without_timestamp, source->cpu);
			continue;
		}
		if (!record->ticks) {
			timestamps->zeros++;
			cpus_add(&order->zero_cpus, source->cpu);
			continue;
		}
		if (sequence->pending.from_ticks)
			settle_step_back(order, &sequence->pending, record->ticks);
		if (record->ticks > sequence->previous.ticks)
			note_advance(order, sequence, record, close_ticks);
		else
			note_no_advance(order, sequence, source, records, i);
		note_place(order, sequence, source, record->ticks);
		sequence->earlier_ticks = sequence->previous.ticks;
		sequence->previous = *record;
		sequence->previous_after_ns = source->after_ns;
		timestamps->least = MIN(timestamps->least, record->ticks);
		timestamps->greatest = MAX(timestamps->greatest, record->ticks);
		timestamps->count++;
	}
}

/* The quick way, for a batch whose timestamps all rise inside their bracket. Returns if it was. */
static bool add_rising(struct spe_order *order, struct spe_sequence *sequence,
		       const struct spe_source *source, const struct spe_record *records,
		       size_t count, uint64_t close_ticks)
{
	uint64_t ticks = sequence->previous.ticks, pc = sequence->previous.pc, close = 0;

	for (const struct spe_record *record = records; record < records + count; record++) {
		if (record->ticks <= ticks)
			return false;
		close += (record->pc == pc) & (record->ticks - ticks <= close_ticks);
		ticks = record->ticks;
		pc = record->pc;
	}
	if (outside_ns(order, source, records->ticks) > 0 || outside_ns(order, source, ticks) > 0)
		return false;
	order->advances += count;
	order->close_same_pc += close;
	sequence->earlier_ticks = count > 1 ? records[count - 2].ticks : sequence->previous.ticks;
	sequence->previous = records[count - 1];
	sequence->previous_after_ns = source->after_ns;
	sequence->repeats = sequence->outside_in_a_row = 0;
	sequence->timestamps.least = MIN(sequence->timestamps.least, records->ticks);
	sequence->timestamps.greatest = MAX(sequence->timestamps.greatest, ticks);
	sequence->timestamps.count += count;
	return true;
}

void spe_order_add(struct spe_order *order, struct spe_sequence *sequence,
		   const struct spe_source *source, const struct spe_record *records, size_t count)
{
	uint64_t close_ticks = step_ticks(order);

	if (!count || order->sampled_count < SAMPLED_ADVANCES || sequence->pending.from_ticks ||
	    !add_rising(order, sequence, source, records, count, close_ticks))
		add_one_by_one(order, sequence, source, records, count, close_ticks);
}

void spe_order_break(struct spe_order *order, struct spe_sequence *sequence)
{
	if (sequence->pending.from_ticks)
		settle_step_back(order, &sequence->pending, 0);
	sequence->previous = (struct spe_record){ 0 };
}

/*
 * The most that the counter's step can be. Each advance is a multiple of it, rounded up or down to
 * a tick, so of three different advances the least and the greatest are different multiples.
 */
static int64_t largest_step_ns(const struct spe_order *order)
{
	uint64_t sorted[SAMPLED_ADVANCES], most_ticks = UINT32_MAX;
	size_t distinct = 0;

	if (!order->conv->mult)
		return COUNTER_STEP_NS;
	memcpy(sorted, order->sampled_advances, sizeof(sorted));
	qsort(sorted, order->sampled_count, sizeof(*sorted), compare_u64s);
	for (size_t i = 0; i < order->sampled_count; i++)
		if (!distinct || sorted[i] != sorted[distinct - 1])
			sorted[distinct++] = sorted[i];
	for (size_t i = 2; i < distinct; i++)
		most_ticks = MIN(most_ticks, sorted[i] - sorted[i - 2]);
	return MIN(span_ns(order->conv, most_ticks + 2), COUNTER_STEP_NS);
}

/*
 * Two samples of one instruction can be equal if they fall in one step of the counter. Then others
 * fall on both sides of an update: one such pair for as many as fit in a step, on average.
 */
int64_t spe_order_chance_copies(const struct spe_order *order)
{
	uint64_t per_step = records_within(order, largest_step_ns(order));

	if (!per_step)
		return -1;
	return (int64_t)(MIN(order->equal_timestamps, FEW_EQUAL_TIMESTAMPS) +
			 2 * per_step * order->close_same_pc);
}
