// SPDX-License-Identifier: GPL-2.0
#include "check/spe/slices.h"

/* Trace has been seen to run this far beyond a switch record. */
#define SWITCH_ALLOWANCE_NS (2 * NS_PER_US)

/* Only groups that a lasting error covers can limit it, so short AUX records get small groups. */
#define GROUP_RECORDS 256
#define SMALLEST_GROUP 32
#define GROUPS_PER_AUX 24
/* Fewer could fit another task's time slices by chance. */
#define MIN_RUN_RECORDS 16
#define MAX_CANDIDATES 128
/*
 * Every record is held against the time slice at its own time. The wider search is rationed, to
 * keep the whole linear and quick: it covers a short file in full, and a share of a long one.
 */
#define FREE_SEARCHES 200000
#define SEARCHES_PER_GROUP 8

/* One end of a range of errors, and the record that set it; NULL where the search ended. */
struct limit {
	int64_t ns;
	const struct user_record *record;
};

struct error_limits {
	struct limit low, high;
};

/* Disjoint, from the highest error down. */
struct error_candidates {
	struct error_limits ranges[MAX_CANDIDATES];
	size_t count;
};

static int64_t allowance_ns(const struct user_record *record)
{
	return SWITCH_ALLOWANCE_NS + (int64_t)record->latency_cycles * SLOWEST_CYCLE_NS;
}

static bool may_be(const struct time_slice *slice, const struct user_record *record)
{
	return slice->tid == record->tid || slice->tid == ANY_TASK || !record->tid;
}

/* The true time of a timestamp with this error, kept from wrapping. */
static uint64_t corrected(uint64_t time_ns, int64_t error_ns)
{
	__int128 true_ns = (__int128)time_ns - error_ns;

	return (uint64_t)MIN(MAX(true_ns, 0), (__int128)UINT64_MAX);
}

static struct error_limits clamped(struct error_limits range, __int128 low_ns, __int128 high_ns,
				   const struct user_record *record)
{
	if (low_ns > range.low.ns)
		range.low = (struct limit){ (int64_t)MIN(low_ns, range.high.ns), record };
	if (high_ns < range.high.ns)
		range.high = (struct limit){ (int64_t)MAX(high_ns, range.low.ns), record };
	return range;
}

/* Beyond the limit the last range grows instead, which can only keep too much. */
static void add_range(struct error_candidates *candidates, struct error_limits range)
{
	struct error_limits *last =
		candidates->count ? &candidates->ranges[candidates->count - 1] : NULL;

	if (!last || (range.high.ns < last->low.ns && candidates->count < MAX_CANDIDATES))
		candidates->ranges[candidates->count++] = range;
	else if (range.low.ns < last->low.ns)
		last->low = range.low;
}

/* Keeps the errors in the range under which the record falls in a time slice of its task. */
static void narrow(struct slice_check *check, const struct slice_search *aux_rec,
		   struct error_limits range, const struct user_record *record,
		   struct error_candidates *kept)
{
	uint64_t time_ns = ticks_to_ns(aux_rec->conv, record->ticks);
	int64_t slack_ns = allowance_ns(record);
	uint64_t latest_ns = corrected(time_ns, range.low.ns - slack_ns);
	size_t first = slices_find(aux_rec->slices, corrected(time_ns, range.high.ns + slack_ns));

	check->spent++;
	for (size_t i = first; i < aux_rec->slices.count; i++) {
		const struct time_slice *slice = &aux_rec->slices.items[i];
		struct error_limits fit =
			clamped(range, (__int128)time_ns - slice->out_ns - slack_ns,
				(__int128)time_ns - slice->in_ns + slack_ns, record);

		if (slice->in_ns > latest_ns)
			break;
		if (i - first == 2 * MAX_CANDIDATES) {
			add_range(kept, (struct error_limits){ range.low, fit.high });
			break;
		}
		check->spent++;
		if (may_be(slice, record))
			add_range(kept, fit);
	}
}

static void observe(struct slice_check *check, const struct slice_search *aux_rec,
		    struct limit limit, bool is_high)
{
	struct observation observation = { .cpu = aux_rec->cpu,
					   .after_ns = OPEN_AFTER,
					   .before_ns = OPEN_BEFORE };

	if (!limit.record)
		return;
	observation.ticks = limit.record->ticks;
	observation.time_ns = ticks_to_ns(aux_rec->conv, observation.ticks);
	*(is_high ? &observation.after_ns : &observation.before_ns) =
		corrected(observation.time_ns, limit.ns);
	timing_limit_run(check->timing, &observation, limit.record->index);
	if (check->limit)
		check->limit(check->context, &observation, limit.record->index);
}

/* Takes records for as long as one error explains them all. Returns how many, and the hull. */
static size_t fit_run(struct slice_check *check, const struct slice_search *aux_rec,
		      const struct user_record *records, size_t count, struct error_limits *hull)
{
	struct error_candidates sets[2], *now = &sets[0], *next = &sets[1];
	size_t taken;

	now->ranges[0] =
		(struct error_limits){ .low.ns = aux_rec->low_ns, .high.ns = aux_rec->high_ns };
	now->count = 1;
	for (taken = 0; taken < count; taken++) {
		struct error_candidates *earlier = now;

		next->count = 0;
		for (size_t i = 0; i < now->count; i++)
			narrow(check, aux_rec, now->ranges[i], &records[taken], next);
		if (!next->count)
			break;
		now = next;
		next = earlier;
	}
	*hull = (struct error_limits){ now->ranges[now->count - 1].low, now->ranges[0].high };
	return taken;
}

/* Returns how many records it has dealt with. */
static size_t search_run(struct slice_check *check, const struct slice_search *aux_rec,
			 const struct user_record *records, size_t count)
{
	struct error_limits hull;
	size_t taken = fit_run(check, aux_rec, records, count, &hull);
	bool high_first;

	check->attribution.foreign += !taken;
	if (taken < MIN_RUN_RECORDS)
		return MAX(taken, 1);
	/* The error has changed, and the first records after that may have fitted by chance. */
	if (taken < count)
		fit_run(check, aux_rec, records, taken / 2, &hull);
	high_first = hull.high.record && hull.low.record && hull.high.record < hull.low.record;
	observe(check, aux_rec, high_first ? hull.high : hull.low, high_first);
	observe(check, aux_rec, high_first ? hull.low : hull.high, !high_first);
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

/* Returns the time slice that the record fits if its time is right, or NULL. */
static const struct time_slice *attribute(struct attribution *attribution,
					  const struct slice_search *aux_rec,
					  const struct user_record *record, uint64_t time_ns)
{
	int64_t slack_ns = allowance_ns(record);
	size_t first = slices_find(aux_rec->slices, corrected(time_ns, slack_ns));
	size_t end = MIN(aux_rec->slices.count, first + MAX_CANDIDATES);
	const struct time_slice *fitting = NULL;
	int32_t running_tid = ANY_TASK;

	for (size_t i = first; i < end; i++) {
		const struct time_slice *slice = &aux_rec->slices.items[i];

		if (slice->in_ns > corrected(time_ns, -slack_ns))
			break;
		if (slice->tid == record->tid)
			return slice;
		if (slice->tid == ANY_TASK || i + 1 == first + MAX_CANDIDATES)
			fitting = slice;
		if (slice->in_ns <= time_ns && time_ns <= slice->out_ns)
			running_tid = slice->tid;
	}
	if (!fitting)
		attribution_add_wrong(attribution, aux_rec->cpu, record->tid, running_tid, time_ns);
	return fitting;
}

static void attribute_all(struct attribution *attribution, const struct slice_search *aux_rec,
			  const struct user_record *records, size_t count)
{
	const struct time_slice *slice = NULL;

	for (size_t i = 0; i < count; i++) {
		uint64_t time_ns = ticks_to_ns(aux_rec->conv, records[i].ticks);

		if (!records[i].tid)
			continue;
		if (!slice || time_ns < slice->in_ns || time_ns > slice->out_ns ||
		    !may_be(slice, &records[i]))
			slice = attribute(attribution, aux_rec, &records[i], time_ns);
		attribution->right += slice && slice->tid == records[i].tid;
	}
}

void slice_check_records(struct slice_check *check, const struct slice_search *aux_rec,
			 const struct user_record *records, size_t count)
{
	size_t group = MIN(MAX(count / GROUPS_PER_AUX, SMALLEST_GROUP), GROUP_RECORDS);

	for (size_t first = 0; first < count; first += group) {
		size_t end = MIN(count, first + group);
		uint64_t wrong = check->attribution.wrong;

		attribute_all(&check->attribution, aux_rec, records + first, end - first);
		check->spent -= (int64_t)(SEARCHES_PER_GROUP * (end - first) / GROUP_RECORDS);
		/* Misfits have a ration of their own, so that a late, small error gets its size. */
		if (check->spent > (check->attribution.wrong > wrong ? 4 : 1) * FREE_SEARCHES)
			continue;
		for (size_t at = first; at < end;)
			at += search_run(check, aux_rec, records + at, end - at);
	}
}
