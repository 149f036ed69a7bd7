// SPDX-License-Identifier: GPL-2.0
/* Follows each instance from sample to sample, and hands on the intervals between them. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "check/period/event_state.h"

/* perf_swevent_hrtimer() never sets a shorter timer, whatever period it reports. */
#define TIMER_FLOOR_NS 10000

struct account *account_new(const char *subject, enum source source, unsigned int rules)
{
	struct account *account = xcalloc(1, sizeof(*account));

	account->subject = xstrdup(subject);
	account->source = source;
	account->rules = rules;
	account->point_stride = 1;
	return account;
}

void account_free(struct account *account)
{
	if (account)
		free(account->subject);
	free(account);
}

void account_unsampled(struct account *account, double events)
{
	account->all.error.high += events;
	account->all.suspicious += events;
	account->all.unsampled += events;
}

struct event_state *state_open(struct account *account, int cpu, const struct count_sample *start)
{
	struct event_state *state = xcalloc(1, sizeof(*state));

	state->account = account;
	state->cpu = cpu;
	state->correction = account->source == SOURCE_TIMER ? TERM_TIMER : TERM_LATE;
	state->begun = start != NULL;
	if (start)
		state->start = *start;
	state->start.period = MAX(1, limited(state->start.period));
	state->last = state->arrived = state->start;
	state->polls.least_count = state->start.count;
	state->polls.seen_ns = has_rule(state, RULE_READ_POLLS) ? 0 : state->start.time_ns;
	return state;
}

static void add_point(struct account *account)
{
	if (account->all.samples % account->point_stride)
		return;
	account->points[account->point_count][0] = (double)account->terms[TERM_COUNT];
	account->points[account->point_count++][1] = (double)account->terms[TERM_PERIODS];
	if (account->point_count < SERIES_POINTS)
		return;
	account->point_count /= 2;
	account->point_stride *= 2;
	for (size_t i = 0; i < account->point_count; i++) {
		account->points[i][0] = account->points[2 * i + 1][0];
		account->points[i][1] = account->points[2 * i + 1][1];
	}
}

/* The events that a sample of this period stands for, and the term that takes the difference. */
static int64_t events_due(const struct event_state *state, int64_t period, enum term_kind *rest)
{
	enum source source = state->account->source;

	*rest = source == SOURCE_TIMER ? TERM_TIMER : TERM_AHEAD;
	if (source == SOURCE_TIMER)
		return MAX(period, TIMER_FLOOR_NS);
	/* perf_swevent_set_period() arms the period that the sample reports. */
	if (source == SOURCE_SOFTWARE && has_rule(state, RULE_FREQUENCY))
		return state->last.period;
	return period;
}

static double wall_between(const struct event_state *state, const struct count_sample *earlier,
			   const struct count_sample *later)
{
	int64_t wall_ns = difference(later->time_ns, earlier->time_ns);

	return has_rule(state, RULE_TIMED) && wall_ns >= 0 ? (double)wall_ns : INFINITY;
}

/* A poll knows of a delay when its step ends, which is after that step's samples were posted. */
static double delay_around(const struct event_state *state)
{
	double own_ns = fmax(0, (double)state->queue[0].sample.delay_ns);

	for (size_t i = 1; i < state->queued; i++) {
		if (state->queue[i].sample.delay_ns > 0 || state->queue[i].sample.events_no_sample)
			return own_ns + fmax(0, (double)state->queue[i].sample.delay_ns);
	}
	return own_ns;
}

static void time_interval(const struct event_state *state, struct interval *interval)
{
	const struct count_sample *end = interval->end;

	interval->wall_ns = state->begun ? wall_between(state, &state->last, end) : INFINITY;
	interval->next_wall_ns = interval->is_last ? 0 : INFINITY;
	if (state->queued > 1)
		interval->next_wall_ns = wall_between(state, end, &state->queue[1].sample);
	interval->elapsed_ns = interval->wall_ns;
	if (has_rule(state, RULE_RUNNING))
		interval->elapsed_ns =
			fmax(0, (double)difference(end->running_ns, state->last.running_ns));
	interval->free_ns = interval->throttled ? 0 : interval->wall_ns;
	if (interval->throttled && has_rule(state, RULE_THROTTLE_TIMES)) {
		interval->free_ns = fmax(0, interval->wall_ns - (double)end->throttled_ns);
		/* A clock may count through the throttle, which a counter never does. */
		if (!is_timer(state) ||
		    (double)interval->events < interval->elapsed_ns - (double)end->throttled_ns / 2)
			interval->elapsed_ns =
				fmax(0, interval->elapsed_ns - (double)end->throttled_ns);
	}
	interval->delay_ns = delay_around(state);
	interval->delayed_ns = interval->wall_ns;
	if (has_rule(state, RULE_POLLS))
		interval->delayed_ns =
			fmax(0, interval->wall_ns - (double)interval->no_sample->time_ns);
	else if (has_rule(state, RULE_READ_POLLS))
		interval->delayed_ns =
			fmin(interval->wall_ns, interval->delay_ns + 2 * usual_polls_ns(state));
}

/* If a period is missing and no LOST record came before, the one behind it is this interval's. */
static int64_t take_lost(struct event_state *state, const struct interval *interval)
{
	const struct queued *own = state->queue;
	struct count_sample *next = &state->queue[1].sample;

	if (own->sample.lost > 0 || own->lost_behind <= 0 ||
	    interval->events - interval->due <= interval->due / 2)
		return MAX(0, limited(own->sample.lost));
	if (state->queued > 1)
		next->lost = MAX(0, difference(next->lost, own->lost_behind));
	return own->lost_behind;
}

static void judge_oldest(struct event_state *state, bool is_last)
{
	struct account *account = state->account;
	const struct count_sample *end = &state->queue[0].sample;
	int64_t period = is_last ? state->last.period : end->period;
	enum term_kind rest;
	struct interval interval = {
		.end = end,
		.no_sample = &state->queue[0].no_sample,
		.is_first = !state->stats.samples,
		.is_last = is_last,
		.throttled = was_throttled(&state->last, end),
		.events = difference(end->count, state->last.count),
		.due = events_due(state, period, &rest),
		.sched_outs = MAX(0, limited(end->sched_outs)),
	};

	interval.next_due = interval.due;
	if (account->source == SOURCE_COUNTER && state->queued > 1 && state->queue[1].sample.period)
		interval.next_due = state->queue[1].sample.period;
	interval.lost = take_lost(state, &interval);
	time_interval(state, &interval);
	add_term(account, TERM_COUNT, interval.events);
	if (!is_last) {
		add_term(account, TERM_PERIODS, period);
		add_term(account, rest, interval.due - period);
	}
	balance_interval(state, &interval);
	compare_with_twin(state, &interval);
	stats_interval(state, &interval);
	if (!is_last)
		add_point(account);
	state->begun = true;
	state->last = *end;
	memmove(state->queue, state->queue + 1, --state->queued * sizeof(state->queue[0]));
}

void state_sample(struct event_state *state, const struct count_sample *sample)
{
	struct queued *queued;

	if (state->queued > LOOKAHEAD)
		judge_oldest(state, false);
	queued = &state->queue[state->queued++];
	*queued = polls_take(state, sample, false);
	queued->sample.period = MAX(1, limited(sample->period));
	if (state->begun || state->queued > 1) {
		rates_add(state, queued);
		state->period_varies |= queued->sample.period != state->arrived.period;
	}
	state->arrived = queued->sample;
}

void state_lost_behind(struct event_state *state, int64_t records)
{
	if (state->queued)
		state->queue[state->queued - 1].lost_behind = limited(records);
}

/* The periods and the time limit the count's error, and so does a twin. */
static void settle(struct event_state *state)
{
	struct span by_twin;

	add_term(state->account, TERM_SKID, state->residue);
	weigh_last_skid(state);
	if (settle_twin(state, &by_twin) &&
	    (is_timer(state) ||
	     by_twin.high - by_twin.low < state->error.high - state->error.low)) {
		state->error = (struct span){ by_twin.low - state->early, by_twin.high };
		state->suspicious = 0;
	}
	for_each_stats(stats, state) {
		stats->suspicious += state->suspicious;
		stats->error.low += state->error.low;
		stats->error.high += state->error.high;
	}
}

void state_close(struct event_state *state, const struct count_sample *end)
{
	struct account *account = state->account;
	bool has_end = end && (state->begun || state->queued);
	struct account_finding verdict;

	if (has_end) {
		if (state->queued > LOOKAHEAD)
			judge_oldest(state, false);
		state->queue[state->queued] = polls_take(state, end, true);
		state->queue[state->queued++].sample.period = 0;
	}
	while (state->queued)
		judge_oldest(state, has_end && state->queued == 1);
	settle(state);
	/* One CPU may be wrong among many that are right, as on big.LITTLE. */
	stats_diagnose(account, &state->stats, INSTANCE_CHANCE, &verdict);
	if (verdict.failure)
		cpus_add(&account->failed_cpus, state->cpu);
	if (verdict.failure > account->worst.failure)
		account->worst = verdict;
	if (end && !state->stats.on_time)
		cpus_add(&account->starved, state->cpu);
	free(state);
}
