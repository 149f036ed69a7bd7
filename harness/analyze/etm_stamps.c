/* Tallies one window's packets for each CPU, and hands runs of stamps to the judges. */
#include <stdlib.h>

#include "analyze/etm_pass.h"

/* A stamp each cycle at 4 GHz, through one such update, or one tick of a 32,768 Hz clock. */
#define VIRTUAL_REPEATS 4096
#define ANY_REPEATS 131072
#define MOST_WAITING_RUNS 65536

/*
 * A live workload's exec and exit can outweigh its stubs, and nothing brackets their inside. So
 * only the two ends of such a run are judged, and it has no part in what counts as a lasting error.
 */
static uint64_t judged_count(struct etm_survey *survey, const struct run *run)
{
	const struct etm_knowledge *knowledge = &survey->knowledge;

	if (!knowledge->began_ns ||
	    (run->after_ns >= knowledge->began_ns && run->before_ns <= knowledge->ended_ns) ||
	    (run->after_ns < knowledge->began_ns && run->before_ns > knowledge->ended_ns))
		return run->count;
	survey->outer_stamps += run->count;
	return MIN(run->count, 2);
}

static void judge_run(struct etm_survey *survey, const struct run *run)
{
	uint64_t count;
	const struct time_conv *conv = &survey->recording->conv;
	struct observation least = { .cpu = run->cpu,
				     .after_ns = run->after_ns,
				     .before_ns = run->before_ns,
				     .allowance_ns = COUNTER_UPDATE_NS },
			   greatest = least;

	/* A live workload only starts on a CPU that was not chosen. */
	if (survey->knowledge.cpus && !cpus_has(survey->knowledge.cpus, run->cpu))
		return;
	count = judged_count(survey, run);
	if (conv->has_zero && !survey->has_other_clock && etm_is_virtual(survey, run->cpu)) {
		least.ticks = survey->pass->origin_ticks + (uint64_t)run->least;
		least.time_ns = ticks_to_ns(conv, least.ticks);
		greatest.ticks = survey->pass->origin_ticks + (uint64_t)run->greatest;
		greatest.time_ns = ticks_to_ns(conv, greatest.ticks);
		timing_add_run(survey->timing, &least, &greatest, count);
		order_expect_rate(survey->pass->order, ns_per_tick(conv));
	}
	if (run->after_ns != OPEN_AFTER && run->before_ns != OPEN_BEFORE)
		order_add(survey->pass->order,
			  &(struct span){ run->cpu, run->after_ns, run->before_ns, run->least,
					  run->greatest, count });
}

static int by_end(const void *left, const void *right)
{
	const struct run *one = left, *other = right;

	return (one->before_ns > other->before_ns) - (one->before_ns < other->before_ns);
}

void etm_judge_waiting(struct etm_survey *survey)
{
	struct etm_pass *pass = survey->pass;

	if (pass->waiting_count)
		qsort(pass->waiting, pass->waiting_count, sizeof(*pass->waiting), by_end);
	for (size_t i = 0; i < pass->waiting_count; i++) {
		struct run *run = &pass->waiting[i];
		uint64_t began_ns = etm_sinks_began_ns(pass->sinks, run->cpu, run->drain_ns);

		run->after_ns = MAX(run->after_ns, began_ns);
		judge_run(survey, run);
	}
	free(pass->waiting);
	pass->waiting = NULL;
	pass->waiting_count = 0;
}

static void end_run(struct open_window *window, struct strand *strand, uint64_t before_ns)
{
	struct etm_pass *pass = window->survey->pass;
	struct run run = strand->run;

	strand->run.count = 0;
	run.before_ns = MIN(before_ns, window->before_ns);
	if (!run.count || !window->is_covered || run.before_ns == OPEN_BEFORE)
		return;
	if (!window->is_shared || window->before_ns == OPEN_BEFORE) {
		judge_run(window->survey, &run);
		return;
	}
	*APPEND(pass->waiting, pass->waiting_count) = run;
	if (pass->waiting_count == MOST_WAITING_RUNS)
		etm_judge_waiting(window->survey);
}

static void check_step(struct etm_tally *tally, int64_t from, int64_t to)
{
	if (to >= from)
		return;
	tally->backwards++;
	tally->worst_backwards_ticks =
		MAX(tally->worst_backwards_ticks, (uint64_t)from - (uint64_t)to);
}

static void follow_stamp(struct open_window *window, struct strand *strand, int64_t stamp)
{
	struct etm_survey *survey = window->survey;
	struct etm_tally *tally = strand->tally;
	struct untimed_end *end = &survey->pass->ends[tally - survey->tallies];

	if (strand->repeats)
		check_step(tally, strand->last, stamp);
	else if (end->is_known && end->buffer == window->buffer && window->before_ns == OPEN_BEFORE)
		check_step(tally, end->last, stamp);
	strand->repeats = stamp == strand->last ? strand->repeats + 1 : 1;
	strand->last = stamp;
	tally->followed++;
	*end = (struct untimed_end){ true, window->buffer, stamp };
	if (strand->repeats > VIRTUAL_REPEATS)
		tally->stuck += strand->repeats > ANY_REPEATS || etm_is_virtual(survey, tally->cpu);
}

static void add_stamp(struct open_window *window, struct strand *strand,
		      const struct etm_packet *packet)
{
	unsigned int unused_bits = etm_timestamp_bits(packet->unit) == 48 ? 16 : 0;
	struct etm_pass *pass = window->survey->pass;
	struct etm_tally *tally = strand->tally;
	struct run *run = &strand->run;
	int64_t stamp;

	tally->stamps++;
	tally->windows += !strand->has_stamp;
	strand->has_stamp = true;
	strand->last_ticks = packet->value;
	if (!packet->value) {
		tally->zeros++;
		tally->zero_windows += !strand->has_zero;
		strand->has_zero = true;
		return;
	}
	pass->origin_ticks = pass->origin_ticks ?: packet->value;
	tally->first_ticks = tally->first_ticks ?: packet->value;
	tally->varies |= packet->value != tally->first_ticks;
	/* With no AUX record to say where the seams are, bytes of two ages may lie side by side. */
	if (!window->is_covered)
		return;
	stamp = (int64_t)((packet->value - pass->origin_ticks) << unused_bits) >> unused_bits;
	follow_stamp(window, strand, stamp);
	run->least = run->count ? MIN(run->least, stamp) : stamp;
	run->greatest = run->count ? MAX(run->greatest, stamp) : stamp;
	run->count++;
}

/* The stamps before an address are older than the end of its bracket; those after, younger than its
 * start. */
static void add_address(struct open_window *window, struct strand *strand, uint64_t address)
{
	const struct etm_knowledge *knowledge = &window->survey->knowledge;
	uint64_t after_ns, before_ns;

	if (!knowledge->bracket(knowledge->context, strand->tally->cpu, address, &after_ns,
				&before_ns))
		return;
	end_run(window, strand, before_ns);
	strand->run.after_ns = MAX(strand->run.after_ns, after_ns);
}

static void begin_strand(struct open_window *window, struct strand *strand,
			 const struct etm_unit *unit)
{
	struct etm_survey *survey = window->survey;
	bool is_placed = window->is_shared || window->cpu >= 0;
	struct etm_tally *tally = &survey->tallies[is_placed ? (size_t)(unit - survey->info.units)
							     : survey->info.count];

	strand->tally = tally;
	strand->run = (struct run){ .cpu = tally->cpu,
				    .after_ns = window->is_shared ? OPEN_AFTER : window->after_ns,
				    .drain_ns = window->before_ns };
	if (window->is_shared)
		etm_sinks_join(survey->pass->sinks, window->cpu, unit->cpu);
	if (window->after_ns != OPEN_AFTER && window->before_ns != OPEN_BEFORE) {
		tally->first_ns = MIN(tally->first_ns ?: window->after_ns, window->after_ns);
		tally->last_ns = MAX(tally->last_ns, window->before_ns);
	}
}

void etm_add_packet(void *context, const struct etm_packet *packet)
{
	struct open_window *window = context;
	size_t id = window->is_shared ? packet->unit->trace_id % ETM_TRACE_IDS : 0;
	struct strand *strand = &window->strands[id];

	if (!strand->tally)
		begin_strand(window, strand, packet->unit);
	strand->tally->packets++;
	strand->tally->branches += packet->kind == ETM_BRANCHES || packet->kind == ETM_ADDRESS;
	strand->tally->overflows += packet->kind == ETM_OVERFLOW;
	strand->tally->bad_packets += packet->kind == ETM_BAD;
	etm_gaps_add(&strand->tally->gaps, packet->kind, strand->has_sync);
	strand->has_sync |= packet->kind == ETM_SYNC;
	if (packet->kind == ETM_TIMESTAMP)
		add_stamp(window, strand, packet);
	else if (packet->kind == ETM_ADDRESS && window->survey->knowledge.bracket)
		add_address(window, strand, packet->value);
}

static void keep_for_reports(const struct open_window *window, const struct strand *strand)
{
	struct etm_survey *survey = window->survey;
	struct etm_tally *tally = strand->tally;

	if (!strand->has_stamp || window->before_ns == OPEN_BEFORE)
		return;
	etm_curve_add(&tally->curve, window->before_ns, strand->has_zero ? 0 : strand->last_ticks);
	if (strand->has_zero && survey->first_zero_count < DETAIL_VIOLATIONS)
		survey->first_zeros[survey->first_zero_count++] = (struct violation){
			.cpu = tally->cpu,
			.after_ns = window->is_shared ? OPEN_AFTER : window->after_ns,
			.before_ns = window->before_ns,
		};
}

void etm_close_window(struct open_window *window)
{
	for (size_t id = 0; id < (window->is_shared ? ETM_TRACE_IDS : 1); id++) {
		if (!window->strands[id].tally)
			continue;
		end_run(window, &window->strands[id], OPEN_BEFORE);
		keep_for_reports(window, &window->strands[id]);
		window->strands[id] = (struct strand){ 0 };
	}
	window->is_open = false;
}
