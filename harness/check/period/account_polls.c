// SPDX-License-Identifier: GPL-2.0
/*
 * What the workload's polls show: how far the count ran, with interrupts enabled, while no sample
 * came. That tells a missing sample from a late one. If the workload is preempted it cannot tell
 * the two apart, so it reports neither.
 */
#include "check/period/event_state.h"

/* The time for which the event has run, as well as the polls know it. */
static int64_t event_time(const struct event_state *state, const struct count_sample *sample)
{
	return has_rule(state, RULE_READ_POLLS) ? sample->running_ns : sample->time_ns;
}

static void end_step(struct event_state *state, const struct count_sample *end)
{
	struct polls *polls = &state->polls;
	int64_t *longest_ns = &polls->next.no_sample.longest_ns;

	*longest_ns = MAX(*longest_ns, difference(event_time(state, end), polls->seen_ns));
	polls->seen_ns = event_time(state, end);
}

static void check_not_falling(struct polls *polls, int64_t count)
{
	int64_t fall = difference(polls->least_count, count);

	polls->next.no_sample.fall = MAX(polls->next.no_sample.fall, fall);
}

/*
 * An interrupt that was owed at one poll has come by a later one: a PMU's by the next, and a
 * timer's by the one that finds that another timer, set later, has expired. If the event was off
 * the PMU before the next reading, its interrupt may wait until it is back.
 */
static void extend_no_sample(struct event_state *state, const struct count_sample *next)
{
	struct polls *polls = &state->polls;
	const struct count_sample *first = &polls->first, *armed = &polls->armed;

	if (!polls->is_silent)
		return;
	polls->is_silent = false;
	end_step(state, &polls->last);
	if (polls->last.causes & CAUSE_TIMER) {
		polls->vouched_ns = polls->timer_ns;
		polls->timer_ns = polls->last.time_ns;
	}
	if (!has_rule(state, RULE_READ_POLLS))
		return;
	polls->least_count = polls->last.count;
	if (next->causes & CAUSE_MULTIPLEXED)
		return;
	if (state->account->source == SOURCE_TIMER && !(polls->last.causes & CAUSE_TIMER))
		return;
	/* A timer may have expired long before the poll that finds it so. */
	if (state->account->source != SOURCE_TIMER)
		polls->vouched_running_ns = polls->last.running_ns;
	else if (polls->has_first)
		polls->vouched_running_ns = armed->running_ns;
	if (polls->has_first) {
		polls->next.sample.events_no_sample = difference(armed->count, first->count);
		polls->next.no_sample.time_ns = difference(armed->time_ns, first->time_ns);
		polls->next.no_sample.running_ns = difference(armed->running_ns, first->running_ns);
	} else {
		polls->first = polls->last;
	}
	polls->has_first = true;
	polls->armed = polls->last;
}

void state_poll(struct event_state *state, const struct count_sample *poll)
{
	struct polls *polls = &state->polls;
	struct count_sample *next = &polls->next.sample;
	int64_t step_ns =
		difference(poll->time_ns, (polls->has_last ? polls->last : state->start).time_ns);

	extend_no_sample(state, poll);
	if (has_rule(state, RULE_READ_POLLS)) {
		check_not_falling(polls, poll->count);
		if (polls->has_last)
			polls->next.no_sample.fall =
				MAX(polls->next.no_sample.fall,
				    difference(polls->last.count, poll->count));
	}
	next->delay_ns = limited(next->delay_ns + polls->last_delay_ns);
	/* Nothing says how long the first step should take, and each may be an eighth longer. */
	polls->shortest_ns = polls->has_last
				     ? MIN(polls->shortest_ns + polls->shortest_ns / 8, step_ns)
				     : step_ns;
	polls->last_delay_ns = step_ns - (polls->has_last ? polls->shortest_ns : 0);
	polls->last = *poll;
	polls->has_last = polls->is_silent = true;
}

/* The time before a sample in which the workload is not known to have taken interrupts. */
static int64_t tail_ns(const struct event_state *state, const struct count_sample *end)
{
	const struct polls *polls = &state->polls;

	if (!has_rule(state, RULE_READ_POLLS))
		return MAX(0, difference(end->time_ns,
					 MAX(polls->vouched_ns, state->arrived.time_ns)));
	return difference(end->running_ns,
			  MAX(polls->vouched_running_ns, state->arrived.running_ns));
}

struct queued polls_take(struct event_state *state, const struct count_sample *end, bool is_last)
{
	struct polls *polls = &state->polls;
	struct queued taken = { .sample = *end };

	if (has_rule(state, RULE_STALLS)) {
		taken.no_sample.longest_ns = end->delay_ns;
		taken.no_sample.tail_ns = end->sched_outs ? 0 : end->delay_ns;
	}
	if (!has_rule(state, RULE_POLLS))
		return taken;
	if (is_last) {
		extend_no_sample(state, end);
		polls->next.sample.delay_ns =
			limited(polls->next.sample.delay_ns + polls->last_delay_ns);
	}
	check_not_falling(polls, end->count);
	end_step(state, end);
	taken.sample.events_no_sample = polls->next.sample.events_no_sample;
	taken.sample.delay_ns = polls->next.sample.delay_ns;
	taken.no_sample = polls->next.no_sample;
	taken.no_sample.tail_ns = tail_ns(state, end);
	taken.no_sample.since_poll = difference(end->count, polls->least_count);
	polls->next = (struct queued){ 0 };
	polls->has_first = polls->is_silent = false;
	polls->least_count = end->count;
	return taken;
}
