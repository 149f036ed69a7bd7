/*
 * What the workload's polls show: how far the count ran, with interrupts enabled, while no sample
 * came. That tells a missing sample from a late one. If the workload is held up it shows less, but
 * nothing false.
 */
#include "check/period/account_ledger.h"

/* The time for which the event has run, as well as the polls know it. */
static int64_t event_time(const struct ledger *ledger, const struct posting *posting)
{
	return has_rule(ledger, RULE_WITNESSED) ? posting->running_ns : posting->time_ns;
}

static void end_step(struct ledger *ledger, const struct posting *end)
{
	struct polls *polls = &ledger->polls;
	int64_t *longest_ns = &polls->next.silence.longest_ns;

	*longest_ns = MAX(*longest_ns, difference(event_time(ledger, end), polls->seen_ns));
	polls->seen_ns = event_time(ledger, end);
}

static void check_not_falling(struct polls *polls, int64_t count)
{
	int64_t fall = difference(polls->least_count, count);

	polls->next.silence.fall = MAX(polls->next.silence.fall, fall);
}

/*
 * An interrupt that was owed at one poll has come by a later one: a PMU's by the next, and a
 * timer's by the one that finds that another timer, set later, has expired. If the event was off
 * the PMU before the next reading, its interrupt may wait until it is back.
 */
static void extend_silence(struct ledger *ledger, const struct posting *next)
{
	struct polls *polls = &ledger->polls;
	const struct posting *first = &polls->first, *armed = &polls->armed;

	if (!polls->is_silent)
		return;
	polls->is_silent = false;
	end_step(ledger, &polls->last);
	if (polls->last.causes & CAUSE_TIMER) {
		polls->vouched_ns = polls->timer_ns;
		polls->timer_ns = polls->last.time_ns;
	}
	if (!has_rule(ledger, RULE_WITNESSED))
		return;
	polls->least_count = polls->last.count;
	if (next->causes & CAUSE_MULTIPLEXED)
		return;
	if (ledger->account->source == SOURCE_TIMER && !(polls->last.causes & CAUSE_TIMER))
		return;
	/* A timer may have expired long before the poll that finds it so. */
	if (ledger->account->source != SOURCE_TIMER)
		polls->vouched_running_ns = polls->last.running_ns;
	else if (polls->has_first)
		polls->vouched_running_ns = armed->running_ns;
	if (polls->has_first) {
		polls->next.posting.quiet = difference(armed->count, first->count);
		polls->next.silence.time_ns = difference(armed->time_ns, first->time_ns);
		polls->next.silence.running_ns = difference(armed->running_ns, first->running_ns);
	} else {
		polls->first = polls->last;
	}
	polls->has_first = true;
	polls->armed = polls->last;
}

void ledger_poll(struct ledger *ledger, const struct posting *poll)
{
	struct polls *polls = &ledger->polls;
	struct posting *next = &polls->next.posting;
	int64_t step_ns =
		difference(poll->time_ns, (polls->has_last ? polls->last : ledger->start).time_ns);

	extend_silence(ledger, poll);
	if (has_rule(ledger, RULE_WITNESSED)) {
		check_not_falling(polls, poll->count);
		if (polls->has_last)
			polls->next.silence.fall = MAX(polls->next.silence.fall,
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

/* The time before a posting in which the workload is not known to have taken interrupts. */
static int64_t tail_ns(const struct ledger *ledger, const struct posting *end)
{
	const struct polls *polls = &ledger->polls;

	if (!has_rule(ledger, RULE_WITNESSED))
		return MAX(0, difference(end->time_ns,
					 MAX(polls->vouched_ns, ledger->arrived.time_ns)));
	return difference(end->running_ns,
			  MAX(polls->vouched_running_ns, ledger->arrived.running_ns));
}

struct queued polls_take(struct ledger *ledger, const struct posting *end, bool is_last)
{
	struct polls *polls = &ledger->polls;
	struct queued taken = { .posting = *end };

	if (has_rule(ledger, RULE_STALLS)) {
		taken.silence.longest_ns = end->delay_ns;
		taken.silence.tail_ns = end->stops ? 0 : end->delay_ns;
	}
	if (!has_rule(ledger, RULE_POLLS))
		return taken;
	if (is_last) {
		extend_silence(ledger, end);
		polls->next.posting.delay_ns =
			limited(polls->next.posting.delay_ns + polls->last_delay_ns);
	}
	check_not_falling(polls, end->count);
	end_step(ledger, end);
	taken.posting.quiet = polls->next.posting.quiet;
	taken.posting.delay_ns = polls->next.posting.delay_ns;
	taken.silence = polls->next.silence;
	taken.silence.tail_ns = tail_ns(ledger, end);
	taken.silence.since_poll = difference(end->count, polls->least_count);
	polls->next = (struct queued){ 0 };
	polls->has_first = polls->is_silent = false;
	polls->least_count = end->count;
	return taken;
}
