/* Keeps the books: what each interval between two samples adds to which term. */

#include <stdlib.h>

#include "judge/account_ledger.h"

/* perf_swevent_hrtimer() never sets a shorter timer, whatever period it reports. */
#define TIMER_FLOOR_NS 10000
/* The timer is on CLOCK_MONOTONIC, which NTP and adjtime() may each slew by 500 ppm. */
#define SLEW_DIVISOR 1000
/* Skid on silicon is some thousands of events at most, and tens of thousands under a hypervisor. */
#define SKID_EVENTS 50000
/* A stop takes one overflow; it does not make samples cease for this many periods. */
#define SILENT_PERIODS 8
/* CONFIG_HZ is at most 1000, and perf_event_mux_interval_ms at least 1. */
#define SHORTEST_TICK_NS NS_PER_MS

bool is_wrap(int64_t error)
{
	int64_t size = llabs(limited(error)), beyond = llabs((int32_t)(uint32_t)size);

	return size > INT32_MAX && beyond <= WRAP_SLACK;
}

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

struct ledger *ledger_open(struct account *account, int cpu, const struct posting *start)
{
	struct ledger *ledger = xcalloc(1, sizeof(*ledger));

	ledger->account = account;
	ledger->cpu = cpu;
	ledger->refund = start ? BOOK_TIMER : BOOK_BEFORE;
	ledger->begun = start != NULL;
	if (start) {
		ledger->begin_ns = start->time_ns;
		ledger->last.time_ns = start->time_ns;
		ledger->last.period = MAX(1, limited(start->period));
	}
	return ledger;
}

static void book(struct account *account, enum book which, int64_t events)
{
	account->books[which] += (uint64_t)events;
}

/* Moves events from the residue to a term. */
static void explain(struct ledger *ledger, struct interval *interval, enum book which,
		    int64_t events)
{
	book(ledger->account, which, events);
	interval->residue -= events;
	ledger->refund = which;
}

static int64_t whole_periods(const struct interval *interval)
{
	return interval->residue - interval->residue % interval->due;
}

/* Whether the workload ran on, taking interrupts, for more periods than this without a sample. */
static bool overdue(const struct interval *interval, int64_t periods)
{
	int64_t beyond = limited(interval->end->quiet) - MAX(interval->due / 4, SKID_EVENTS);

	return beyond / interval->due >= periods;
}

static void drop(struct ledger *ledger, struct interval *interval)
{
	bool exact = ledger->account->source == SOURCE_SOFTWARE;

	interval->dropped = true;
	interval->missing = exact ? interval->residue : whole_periods(interval);
	explain(ledger, interval, BOOK_UNEXPLAINED, interval->missing);
}

/* The driver gives up the backlog of an interrupt that is a period late. A timer keeps its beat. */
static void explain_late(struct ledger *ledger, struct interval *interval)
{
	bool timer = ledger->account->source == SOURCE_TIMER;

	explain(ledger, interval, BOOK_LATE, timer ? whole_periods(interval) : interval->residue);
}

/* Frequency mode and multiplexing stop the event at a tick and leave no record: one gap a tick. */
static bool spend_tick(struct ledger *ledger, const struct interval *interval)
{
	int64_t ticks = 1 + difference(interval->end->time_ns, ledger->begin_ns) / SHORTEST_TICK_NS;

	return (int64_t)ledger->tally.restarts < ticks;
}

static void explain_witnessed_gap(struct ledger *ledger, struct interval *interval)
{
	const struct posting *end = interval->end;
	unsigned int rules = ledger->account->rules;
	bool unrecorded = (rules & RULE_FREQUENCY) || (end->causes & CAUSE_MULTIPLEXED);
	bool ceased = interval->is_last && overdue(interval, SILENT_PERIODS);

	if (!overdue(interval, 1)) {
		explain_late(ledger, interval);
	} else if (!ceased && end->stops && !(rules & RULE_OWNS_STOPS)) {
		explain(ledger, interval, BOOK_VANISHED, whole_periods(interval));
	} else if (!ceased && unrecorded && spend_tick(ledger, interval)) {
		interval->restarted = true;
		if (rules & RULE_FREQUENCY)
			explain(ledger, interval, BOOK_FREQUENCY, interval->residue);
		else
			explain(ledger, interval, BOOK_VANISHED, whole_periods(interval));
	} else {
		drop(ledger, interval);
	}
}

/*
 * With no witness, the sample's phase is the evidence. A late interrupt ends anywhere in a
 * period, while the sample after a missing one has the same skid as ever.
 */
static void explain_unwitnessed_gap(struct ledger *ledger, struct interval *interval)
{
	const struct account *account = ledger->account;
	int64_t near = interval->due / 64;
	bool in_phase = (interval->events + near) % interval->due <= 2 * near;
	bool rotates =
		(interval->end->causes & CAUSE_MULTIPLEXED) && (account->rules & RULE_STOPS_KNOWN);

	if (account->source == SOURCE_TIMER || interval->due < STEADY_PERIOD ||
	    (account->rules & RULE_FREQUENCY) || !in_phase) {
		explain_late(ledger, interval);
		return;
	}
	/* A rotation that puts the event straight back leaves no trace, but few end on an overflow.
	 */
	interval->restarted = !interval->end->stops && rotates;
	interval->whole = !interval->end->stops && !rotates;
	interval->missing = whole_periods(interval);
	explain(ledger, interval, BOOK_VANISHED, interval->missing);
}

static void explain_excess(struct ledger *ledger, struct interval *interval)
{
	const struct account *account = ledger->account;
	const struct posting *end = interval->end;
	bool exact = account->source == SOURCE_SOFTWARE, timer = account->source == SOURCE_TIMER;
	bool in_period = interval->residue < (exact ? 1 : interval->due);
	/* A period that went unsampled may have been shorter than this one. */
	bool hidden = !exact && (account->rules & RULE_FREQUENCY) && overdue(interval, 1);

	if (end->lost > 0) {
		/* Elsewhere a lost record may be the THROTTLE or the switch that explains more. */
		bool counted = exact && !(account->rules & RULE_FREQUENCY);
		int64_t samples = MIN(interval->residue / interval->due, end->lost);

		explain(ledger, interval, BOOK_LOST,
			counted ? samples * interval->due : interval->residue);
	} else if (was_throttled(ledger, end)) {
		/* A counter or cpu-clock stops with its samples, so there is no more than skid. */
		interval->on_time = in_period;
		explain(ledger, interval, BOOK_THROTTLED, interval->residue);
	} else if (end->causes & CAUSE_NEW_PERIOD) {
		explain(ledger, interval, BOOK_NEW_PERIOD, interval->residue);
	} else if (timer && end->stops) {
		explain(ledger, interval, BOOK_TIMER, interval->residue);
	} else if (in_period && !hidden) {
		interval->on_time = true;
	} else if (timer && (account->rules & RULE_USER_ONLY)) {
		explain(ledger, interval, BOOK_KERNEL_TIME, whole_periods(interval));
	} else if (!exact) {
		interval->gap = true;
		if (account->rules & RULE_WITNESSED)
			explain_witnessed_gap(ledger, interval);
		else
			explain_unwitnessed_gap(ledger, interval);
	}
	if (exact && interval->residue > 0)
		drop(ledger, interval);
}

/* A sample cannot come before its period is over, however noisy the machine. */
static void check_not_early(struct ledger *ledger, struct interval *interval)
{
	const struct account *account = ledger->account;
	const struct posting *end = interval->end;
	int64_t most = MIN(ledger->most_skid, interval->due) + interval->events - interval->due;

	if (account->source == SOURCE_SOFTWARE) {
		most = interval->residue;
	} else if (account->source == SOURCE_TIMER) {
		/* A clock and its timer are stopped and started at slightly different times. */
		if (end->stops || end->causes || end->lost || !(account->rules & RULE_STOPS_KNOWN))
			most = interval->events < 0 ? most : interval->due;
		else
			most += interval->due / SLEW_DIVISOR + 1;
	}
	interval->early = most < 0;
	ledger->most_skid = MAX(most, 0);
	if (interval->early) {
		interval->missing = most;
		explain(ledger, interval, BOOK_UNEXPLAINED, interval->residue);
	} else if (interval->residue < 0) {
		explain(ledger, interval, ledger->refund, interval->residue);
	}
}

static bool check_wrap(struct ledger *ledger, struct interval *interval)
{
	const struct posting *end = interval->end;

	if (end->lost || was_throttled(ledger, end))
		return false;
	/* No core counts 2^32 of anything in a tenth of a second. */
	if (interval->residue > 0 && difference(end->time_ns, ledger->last.time_ns) > NS_PER_S / 10)
		return false;
	if (!is_wrap(interval->residue))
		return false;
	interval->wrap = interval->residue;
	explain(ledger, interval, BOOK_UNEXPLAINED, interval->residue);
	ledger->most_skid = LARGEST;
	return true;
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

/* The events that a sample of this period stands for, with the rest booked. */
static int64_t events_due(struct ledger *ledger, int64_t period)
{
	struct account *account = ledger->account;

	if (account->source == SOURCE_TIMER && period < TIMER_FLOOR_NS) {
		book(account, BOOK_TIMER, TIMER_FLOOR_NS - period);
		return TIMER_FLOOR_NS;
	}
	/* perf_swevent_set_period() arms the period that the sample reports. */
	if (account->source == SOURCE_SOFTWARE && (account->rules & RULE_FREQUENCY)) {
		book(account, BOOK_AHEAD, ledger->last.period - period);
		return ledger->last.period;
	}
	return period;
}

void ledger_sample(struct ledger *ledger, const struct posting *sample)
{
	struct account *account = ledger->account;
	struct interval interval = { .end = sample };
	int64_t period = MAX(1, limited(sample->period));

	interval.events = difference(sample->count, ledger->last.count);
	book(account, BOOK_COUNT, interval.events);
	book(account, BOOK_PERIODS, period);
	if (ledger->begun) {
		interval.due = events_due(ledger, period);
		interval.residue = ledger->residue + interval.events - interval.due;
		if (!check_wrap(ledger, &interval))
			check_not_early(ledger, &interval);
		if (!interval.wrap && !interval.early)
			explain_excess(ledger, &interval);
		if (interval.on_time) {
			account->most_skid = MAX(account->most_skid, interval.residue);
			account->longest_period = MAX(account->longest_period, interval.due);
		}
		tally_sample(&ledger->tally, ledger, &interval);
		tally_sample(&account->all, ledger, &interval);
	} else {
		book(account, BOOK_BEFORE, interval.events - period);
		ledger->most_skid = LARGEST;
		ledger->begun = true;
		ledger->tally.samples++;
		account->all.samples++;
	}
	add_point(account);
	ledger->residue = interval.residue;
	ledger->after_gap = interval.gap;
	ledger->last = *sample;
	ledger->last.period = period;
}

static void post_end(struct ledger *ledger, const struct posting *end)
{
	struct account *account = ledger->account;
	struct interval interval = { .end = end, .is_last = true, .due = ledger->last.period };
	/* In frequency mode no sample has told a counter's last period yet. */
	bool known = account->source != SOURCE_COUNTER || !(account->rules & RULE_FREQUENCY) ||
		     !ledger->tally.samples;

	interval.events = difference(end->count, ledger->last.count);
	interval.residue = interval.events;
	book(account, BOOK_COUNT, interval.events);
	if (!check_wrap(ledger, &interval) && interval.events < 0) {
		interval.early = true;
		interval.missing = interval.events;
		explain(ledger, &interval, BOOK_UNEXPLAINED, interval.events);
	}
	if (known && interval.residue >= interval.due) {
		int64_t unfinished = interval.residue % interval.due;

		interval.residue -= unfinished;
		explain_excess(ledger, &interval);
		interval.residue += unfinished;
	}
	book(account, BOOK_UNFINISHED, interval.residue);
	tally_end(&ledger->tally, ledger, &interval);
	tally_end(&account->all, ledger, &interval);
}

void ledger_close(struct ledger *ledger, const struct posting *end)
{
	struct account *account = ledger->account;
	struct verdict verdict;

	if (end && ledger->begun)
		post_end(ledger, end);
	book(account, BOOK_SKID, ledger->residue);

	/* One CPU may be wrong among many that are right, as on big.LITTLE. */
	tally_diagnose(account, &ledger->tally, &verdict);
	if (verdict.flaw)
		cpus_add(&account->flawed, ledger->cpu);
	if (verdict.flaw > account->worst.flaw)
		account->worst = verdict;
	if (end && !ledger->tally.on_time)
		cpus_add(&account->starved, ledger->cpu);
	free(ledger);
}
