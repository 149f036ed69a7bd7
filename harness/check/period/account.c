/* Follows each instance from posting to posting, and hands on the intervals between them. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "check/period/account_ledger.h"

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

struct ledger *ledger_open(struct account *account, int cpu, const struct posting *start)
{
	struct ledger *ledger = xcalloc(1, sizeof(*ledger));

	ledger->account = account;
	ledger->cpu = cpu;
	ledger->refund = account->source == SOURCE_TIMER ? BOOK_TIMER : BOOK_LATE;
	ledger->begun = start != NULL;
	if (start)
		ledger->start = *start;
	ledger->start.period = MAX(1, limited(ledger->start.period));
	ledger->last = ledger->arrived = ledger->start;
	ledger->polls.least_count = ledger->start.count;
	ledger->polls.seen_ns = has_rule(ledger, RULE_WITNESSED) ? 0 : ledger->start.time_ns;
	return ledger;
}

static void add_point(struct account *account)
{
	if (account->all.samples % account->point_stride)
		return;
	account->points[account->point_count][0] = (double)account->books[BOOK_COUNT];
	account->points[account->point_count++][1] = (double)account->books[BOOK_PERIODS];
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
static int64_t events_due(const struct ledger *ledger, int64_t period, enum book *rest)
{
	enum source source = ledger->account->source;

	*rest = source == SOURCE_TIMER ? BOOK_TIMER : BOOK_AHEAD;
	if (source == SOURCE_TIMER)
		return MAX(period, TIMER_FLOOR_NS);
	/* perf_swevent_set_period() arms the period that the sample reports. */
	if (source == SOURCE_SOFTWARE && has_rule(ledger, RULE_FREQUENCY))
		return ledger->last.period;
	return period;
}

static double wall_between(const struct ledger *ledger, const struct posting *earlier,
			   const struct posting *later)
{
	int64_t wall_ns = difference(later->time_ns, earlier->time_ns);

	return has_rule(ledger, RULE_TIMED) && wall_ns >= 0 ? (double)wall_ns : INFINITY;
}

/* A poll knows of a delay when its step ends, which is after that step's samples were posted. */
static double delay_around(const struct ledger *ledger)
{
	double own_ns = fmax(0, (double)ledger->queue[0].posting.delay_ns);

	for (size_t i = 1; i < ledger->queued; i++) {
		if (ledger->queue[i].posting.delay_ns > 0 || ledger->queue[i].posting.quiet)
			return own_ns + fmax(0, (double)ledger->queue[i].posting.delay_ns);
	}
	return own_ns;
}

static void time_interval(const struct ledger *ledger, struct interval *interval)
{
	const struct posting *end = interval->end;

	interval->wall_ns = ledger->begun ? wall_between(ledger, &ledger->last, end) : INFINITY;
	interval->next_wall_ns = interval->is_last ? 0 : INFINITY;
	if (ledger->queued > 1)
		interval->next_wall_ns = wall_between(ledger, end, &ledger->queue[1].posting);
	interval->elapsed_ns = interval->wall_ns;
	if (has_rule(ledger, RULE_RUNNING))
		interval->elapsed_ns =
			fmax(0, (double)difference(end->running_ns, ledger->last.running_ns));
	interval->free_ns = interval->throttled ? 0 : interval->wall_ns;
	if (interval->throttled && has_rule(ledger, RULE_THROTTLE_TIMES)) {
		interval->free_ns = fmax(0, interval->wall_ns - (double)end->throttled_ns);
		/* A clock may count through the throttle, which a counter never does. */
		if (!is_timer(ledger) ||
		    (double)interval->events < interval->elapsed_ns - (double)end->throttled_ns / 2)
			interval->elapsed_ns =
				fmax(0, interval->elapsed_ns - (double)end->throttled_ns);
	}
	interval->delay_ns = delay_around(ledger);
	interval->held_ns = interval->wall_ns;
	if (has_rule(ledger, RULE_POLLS))
		interval->held_ns = fmax(0, interval->wall_ns - (double)interval->silence->time_ns);
	else if (has_rule(ledger, RULE_WITNESSED))
		interval->held_ns =
			fmin(interval->wall_ns, interval->delay_ns + 2 * usual_polls_ns(ledger));
}

/* If a period is missing and no LOST record came before, the one behind it is this interval's. */
static int64_t take_lost(struct ledger *ledger, const struct interval *interval)
{
	const struct queued *own = ledger->queue;
	struct posting *next = &ledger->queue[1].posting;

	if (own->posting.lost > 0 || own->lost_behind <= 0 ||
	    interval->events - interval->due <= interval->due / 2)
		return MAX(0, limited(own->posting.lost));
	if (ledger->queued > 1)
		next->lost = MAX(0, difference(next->lost, own->lost_behind));
	return own->lost_behind;
}

static void judge_oldest(struct ledger *ledger, bool is_last)
{
	struct account *account = ledger->account;
	const struct posting *end = &ledger->queue[0].posting;
	int64_t period = is_last ? ledger->last.period : end->period;
	enum book rest;
	struct interval interval = {
		.end = end,
		.silence = &ledger->queue[0].silence,
		.is_first = !ledger->tally.samples,
		.is_last = is_last,
		.throttled = was_throttled(&ledger->last, end),
		.events = difference(end->count, ledger->last.count),
		.due = events_due(ledger, period, &rest),
		.stops = MAX(0, limited(end->stops)),
	};

	interval.next_due = interval.due;
	if (account->source == SOURCE_COUNTER && ledger->queued > 1 &&
	    ledger->queue[1].posting.period)
		interval.next_due = ledger->queue[1].posting.period;
	interval.lost = take_lost(ledger, &interval);
	time_interval(ledger, &interval);
	book(account, BOOK_COUNT, interval.events);
	if (!is_last) {
		book(account, BOOK_PERIODS, period);
		book(account, rest, interval.due - period);
	}
	balance_interval(ledger, &interval);
	compare_with_twin(ledger, &interval);
	tally_interval(ledger, &interval);
	if (!is_last)
		add_point(account);
	ledger->begun = true;
	ledger->last = *end;
	memmove(ledger->queue, ledger->queue + 1, --ledger->queued * sizeof(ledger->queue[0]));
}

void ledger_sample(struct ledger *ledger, const struct posting *sample)
{
	struct queued *queued;

	if (ledger->queued > LOOKAHEAD)
		judge_oldest(ledger, false);
	queued = &ledger->queue[ledger->queued++];
	*queued = polls_take(ledger, sample, false);
	queued->posting.period = MAX(1, limited(sample->period));
	if (ledger->begun || ledger->queued > 1) {
		rates_add(ledger, queued);
		ledger->period_varies |= queued->posting.period != ledger->arrived.period;
	}
	ledger->arrived = queued->posting;
}

void ledger_lost_behind(struct ledger *ledger, int64_t records)
{
	if (ledger->queued)
		ledger->queue[ledger->queued - 1].lost_behind = limited(records);
}

/* The periods and the time limit the count's error, and so does a twin. */
static void settle(struct ledger *ledger)
{
	struct span by_twin;

	book(ledger->account, BOOK_SKID, ledger->residue);
	weigh_last_skid(ledger);
	if (settle_twin(ledger, &by_twin) &&
	    (is_timer(ledger) ||
	     by_twin.high - by_twin.low < ledger->error.high - ledger->error.low)) {
		ledger->error = (struct span){ by_twin.low - ledger->early, by_twin.high };
		ledger->suspicious = 0;
	}
	for_each_tally(tally, ledger) {
		tally->suspicious += ledger->suspicious;
		tally->error.low += ledger->error.low;
		tally->error.high += ledger->error.high;
	}
}

void ledger_close(struct ledger *ledger, const struct posting *end)
{
	struct account *account = ledger->account;
	bool has_end = end && (ledger->begun || ledger->queued);
	struct verdict verdict;

	if (has_end) {
		if (ledger->queued > LOOKAHEAD)
			judge_oldest(ledger, false);
		ledger->queue[ledger->queued] = polls_take(ledger, end, true);
		ledger->queue[ledger->queued++].posting.period = 0;
	}
	while (ledger->queued)
		judge_oldest(ledger, has_end && ledger->queued == 1);
	settle(ledger);
	/* One CPU may be wrong among many that are right, as on big.LITTLE. */
	tally_diagnose(account, &ledger->tally, INSTANCE_CHANCE, &verdict);
	if (verdict.flaw)
		cpus_add(&account->flawed, ledger->cpu);
	if (verdict.flaw > account->worst.flaw)
		account->worst = verdict;
	if (end && !ledger->tally.on_time)
		cpus_add(&account->starved, ledger->cpu);
	free(ledger);
}
