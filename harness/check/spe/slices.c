#include "check/spe/slices.h"

/* Trace has been seen to run this far beyond a switch record. */
#define SWITCH_ALLOWANCE_NS (2 * NS_PER_US)

/* A lasting error is limited only by groups that it covers, so a short window gets small ones. */
#define GROUP_RECORDS 256
#define SMALLEST_GROUP 32
#define GROUPS_PER_WINDOW 24
/* Fewer could fit another task's turns by chance. */
#define MIN_STRETCH_RECORDS 16
#define MAX_CANDIDATES 128
/*
 * Every record is held against the turn at its own time. The wider search is rationed, to keep the
 * whole linear and quick: it covers a short file in full, and a share of a long one.
 */
#define FREE_SEARCHES 200000
#define SEARCHES_PER_GROUP 8

/* One end of a range of errors, and the record that set it; NULL where the search ended. */
struct limit {
	int64_t ns;
	const struct user_record *record;
};

struct range {
	struct limit low, high;
};

/* Disjoint, from the highest error down. */
struct candidates {
	struct range ranges[MAX_CANDIDATES];
	size_t count;
};

static int64_t allowance_ns(const struct user_record *record)
{
	return SWITCH_ALLOWANCE_NS + (int64_t)record->latency_cycles * SLOWEST_CYCLE_NS;
}

static bool may_be(const struct turn *turn, const struct user_record *record)
{
	return turn->tid == record->tid || turn->tid == ANY_TASK || !record->tid;
}

/* The true time of a stamp with this error, kept from wrapping. */
static uint64_t corrected(uint64_t time_ns, int64_t error_ns)
{
	__int128 true_ns = (__int128)time_ns - error_ns;

	return (uint64_t)MIN(MAX(true_ns, 0), (__int128)UINT64_MAX);
}

static struct range clamped(struct range range, __int128 low_ns, __int128 high_ns,
			    const struct user_record *record)
{
	if (low_ns > range.low.ns)
		range.low = (struct limit){ (int64_t)MIN(low_ns, range.high.ns), record };
	if (high_ns < range.high.ns)
		range.high = (struct limit){ (int64_t)MAX(high_ns, range.low.ns), record };
	return range;
}

/* Beyond the limit the last range grows instead, which can only keep too much. */
static void add_range(struct candidates *candidates, struct range range)
{
	struct range *last = candidates->count ? &candidates->ranges[candidates->count - 1] : NULL;

	if (!last || (range.high.ns < last->low.ns && candidates->count < MAX_CANDIDATES))
		candidates->ranges[candidates->count++] = range;
	else if (range.low.ns < last->low.ns)
		last->low = range.low;
}

/* Keeps the errors in the range under which the record falls in a turn of its task. */
static void narrow(struct turn_check *check, const struct turn_window *window, struct range range,
		   const struct user_record *record, struct candidates *kept)
{
	uint64_t time_ns = ticks_to_ns(window->conv, record->ticks);
	int64_t slack_ns = allowance_ns(record);
	uint64_t latest_ns = corrected(time_ns, range.low.ns - slack_ns);
	size_t first = turns_find(window->turns, corrected(time_ns, range.high.ns + slack_ns));

	check->spent++;
	for (size_t i = first; i < window->turns.count; i++) {
		const struct turn *turn = &window->turns.items[i];
		struct range fit = clamped(range, (__int128)time_ns - turn->out_ns - slack_ns,
					   (__int128)time_ns - turn->in_ns + slack_ns, record);

		if (turn->in_ns > latest_ns)
			break;
		if (i - first == 2 * MAX_CANDIDATES) {
			add_range(kept, (struct range){ range.low, fit.high });
			break;
		}
		check->spent++;
		if (may_be(turn, record))
			add_range(kept, fit);
	}
}

static void observe(struct turn_check *check, const struct turn_window *window, struct limit limit,
		    bool is_high)
{
	struct observation observation = { .cpu = window->cpu,
					   .after_ns = OPEN_AFTER,
					   .before_ns = OPEN_BEFORE };

	if (!limit.record)
		return;
	observation.ticks = limit.record->ticks;
	observation.time_ns = ticks_to_ns(window->conv, observation.ticks);
	*(is_high ? &observation.after_ns : &observation.before_ns) =
		corrected(observation.time_ns, limit.ns);
	timing_limit_run(check->timing, &observation, limit.record->index);
}

/* Takes records for as long as one error explains them all. Returns how many, and the hull. */
static size_t fit_stretch(struct turn_check *check, const struct turn_window *window,
			  const struct user_record *records, size_t count, struct range *hull)
{
	struct candidates sets[2], *now = &sets[0], *next = &sets[1];
	size_t taken;

	now->ranges[0] = (struct range){ .low.ns = window->low_ns, .high.ns = window->high_ns };
	now->count = 1;
	for (taken = 0; taken < count; taken++) {
		struct candidates *earlier = now;

		next->count = 0;
		for (size_t i = 0; i < now->count; i++)
			narrow(check, window, now->ranges[i], &records[taken], next);
		if (!next->count)
			break;
		now = next;
		next = earlier;
	}
	*hull = (struct range){ now->ranges[now->count - 1].low, now->ranges[0].high };
	return taken;
}

/* Returns how many records it has dealt with. */
static size_t search_stretch(struct turn_check *check, const struct turn_window *window,
			     const struct user_record *records, size_t count)
{
	struct range hull;
	size_t taken = fit_stretch(check, window, records, count, &hull);
	bool high_first;

	check->attribution.foreign += !taken;
	if (taken < MIN_STRETCH_RECORDS)
		return MAX(taken, 1);
	/* The error has changed, and the first records after that may have fitted by chance. */
	if (taken < count)
		fit_stretch(check, window, records, taken / 2, &hull);
	high_first = hull.high.record && hull.low.record && hull.high.record < hull.low.record;
	observe(check, window, high_first ? hull.high : hull.low, high_first);
	observe(check, window, high_first ? hull.low : hull.high, !high_first);
	return taken;
}

void attribution_add_wrong(struct attribution *attribution, int32_t cpu, int32_t named_tid,
			   int32_t running_tid, uint64_t time_ns)
{
	if (!attribution->wrong++) {
		attribution->first_wrong.cpu = cpu;
		attribution->first_wrong.named_tid = named_tid;
		attribution->first_wrong.running_tid = running_tid;
		attribution->first_wrong.time_ns = time_ns;
	}
	cpus_add(&attribution->wrong_cpus, cpu);
}

/* Returns the turn that the record fits if its time is right, or NULL. */
static const struct turn *attribute(struct attribution *attribution,
				    const struct turn_window *window,
				    const struct user_record *record, uint64_t time_ns)
{
	int64_t slack_ns = allowance_ns(record);
	size_t first = turns_find(window->turns, corrected(time_ns, slack_ns));
	size_t end = MIN(window->turns.count, first + MAX_CANDIDATES);
	const struct turn *fitting = NULL;
	int32_t running_tid = ANY_TASK;

	for (size_t i = first; i < end; i++) {
		const struct turn *turn = &window->turns.items[i];

		if (turn->in_ns > corrected(time_ns, -slack_ns))
			break;
		if (turn->tid == record->tid)
			return turn;
		if (turn->tid == ANY_TASK || i + 1 == first + MAX_CANDIDATES)
			fitting = turn;
		if (turn->in_ns <= time_ns && time_ns <= turn->out_ns)
			running_tid = turn->tid;
	}
	if (!fitting)
		attribution_add_wrong(attribution, window->cpu, record->tid, running_tid, time_ns);
	return fitting;
}

static void attribute_all(struct attribution *attribution, const struct turn_window *window,
			  const struct user_record *records, size_t count)
{
	const struct turn *turn = NULL;

	for (size_t i = 0; i < count; i++) {
		uint64_t time_ns = ticks_to_ns(window->conv, records[i].ticks);

		if (!records[i].tid)
			continue;
		if (!turn || time_ns < turn->in_ns || time_ns > turn->out_ns ||
		    !may_be(turn, &records[i]))
			turn = attribute(attribution, window, &records[i], time_ns);
		attribution->right += turn && turn->tid == records[i].tid;
	}
}

void turn_check_window(struct turn_check *check, const struct turn_window *window,
		       const struct user_record *records, size_t count)
{
	size_t group = MIN(MAX(count / GROUPS_PER_WINDOW, SMALLEST_GROUP), GROUP_RECORDS);

	for (size_t first = 0; first < count; first += group) {
		size_t end = MIN(count, first + group);
		uint64_t wrong = check->attribution.wrong;

		attribute_all(&check->attribution, window, records + first, end - first);
		check->spent -= (int64_t)(SEARCHES_PER_GROUP * (end - first) / GROUP_RECORDS);
		/* Misfits have a ration of their own, so that a late, small error gets its size. */
		if (check->spent > (check->attribution.wrong > wrong ? 4 : 1) * FREE_SEARCHES)
			continue;
		for (size_t at = first; at < end;)
			at += search_stretch(check, window, records + at, end - at);
	}
}
